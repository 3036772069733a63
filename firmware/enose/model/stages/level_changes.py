"""A sequence network's inputs: each channel's level and its recent change."""

from enose.arrays import Array, asinh, np
from enose.model.stages import Stage
from enose.types import Table


class LevelChanges(Stage):
    """Works on asinh(value / `knee`): a logarithm that also takes zero and negative values.

    Gives the change over `lag` rows, after the level if `levels` is set. With `relative`, levels count from
    the baseline's mean. Both are centred, scaled, and passed through asinh again, to tame spikes.
    """

    def __init__(self, spec: Table) -> None:
        self.lag, self.levels, self.relative = spec["lag"], spec["levels"], spec["relative"]
        # Single rows of the right shape and type spare the broadcasting in each step.
        self.knee, self.centre, self.scale = (
            np.array([spec[key].tolist()]) for key in ("knee", "centre", "scale")
        )

    def start(self) -> None:
        self.past: Array = None
        self.clean_total: Array = 0.0
        self.clean_rows = 0

    def baseline(self, rows: Array) -> None:
        if self.relative:
            self.clean_total = self.clean_total + np.sum(asinh(rows / self.knee), axis=0)
            self.clean_rows += len(rows)

    def step(self, rows: Array) -> Array:
        levels = asinh(rows / self.knee)
        if self.clean_rows:
            levels -= self.clean_total / self.clean_rows
        if self.past is None:
            self.past = np.array([levels[0]] * self.lag)
        past = np.concatenate((self.past, levels))
        self.past = past[len(rows) :]
        found = levels - past[: len(rows)]
        if self.levels:
            found = np.concatenate((levels, found), axis=1)
        found -= self.centre
        found /= self.scale
        return asinh(found)


STAGE = LevelChanges
