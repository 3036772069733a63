"""Turning a tick's means into the few scores that show how far a process has come."""

from enose.arrays import Array, asinh, dot, floats, np
from enose.model.stages import Stage
from enose.model.stages.tick_means import TickMeans
from enose.types import Table


class TickScores(Stage):
    """Sets a tick's `scores` to its levels times `weights`, or to None if most channels have failed.

    A level is (asinh(value x gain) - centre) / scale. A missing level moves as the others do: `precision`
    is the inverse of the levels' covariance.
    """

    KEPT = ("levels",)

    def __init__(self, spec: Table) -> None:
        self.gain, self.centre, self.scale = spec["gain"], spec["centre"], spec["scale"]
        self.weights, self.precision = spec["weights"], spec["precision"]
        self.levels = [0.0] * len(self.gain)

    def step(self, tick: TickMeans) -> TickMeans:
        tick.scores = None
        if 2 * len(tick.failed_names) <= len(tick.channels):
            missing = [index for index, value in enumerate(tick.values) if value is None]
            levels = (
                asinh(floats([value or 0.0 for value in tick.values]) * self.gain) - self.centre
            ) / self.scale
            if missing:
                self._fill(levels, missing)
            self.levels, tick.scores = levels.tolist(), dot(levels, self.weights).tolist()
        return tick

    def _fill(self, levels: Array, missing: list[int]) -> None:
        """Give each missing level its likeliest change since the last tick, given the others' changes."""
        change = levels - floats(self.levels)
        for index in missing:
            change[index] = 0
        among = floats([[self.precision[row, column] for column in missing] for row in missing])
        pulls = floats([dot(self.precision[row], change) for row in missing])
        for index, guess in zip(missing, dot(np.linalg.inv(among), pulls)):
            levels[index] = self.levels[index] - guess


STAGE = TickScores
