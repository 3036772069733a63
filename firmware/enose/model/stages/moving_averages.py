"""The first stage of a model that follows a log: each channel's level, and its moving averages."""

from math import exp

from enose.arrays import Array, asinh, floats, np
from enose.model.stages import LONGEST_STEP_MS, Stage
from enose.types import Table, Values


class MovingAverages(Stage):
    """Passes itself down the chain after each sample row. Later stages read `rows`, `missing` and `step_ms`.

    A level is (asinh(value x gain) - centre) / scale. Where `relative` is 1, the latest baseline row's level
    is subtracted. A missing value keeps its last level, which is 0 at first. `rows` has the levels, and then
    their average over each of `spans_ms`. An average starts as a plain mean, and forgets during a gap.
    """

    KEPT = ("kept", "waited_ms")

    def __init__(self, spec: Table) -> None:
        self.gain, self.centre, self.scale = (floats(spec[key]) for key in ("gain", "centre", "scale"))
        self.relative = spec["relative"]
        self.spans_ms = spec["spans_ms"]
        self.rows = np.zeros((1 + len(self.spans_ms), len(self.gain)))
        self.level = np.zeros(len(self.gain))
        self.air = np.zeros(len(self.gain))
        self.weights = [0.0] * len(self.spans_ms)  # how many rows each average holds
        self.missing: list[int] = []  # the channels that the latest sample row lacks
        self.step_ms = 0  # between the last two sample rows
        self.waited_ms = 0  # since the last one

    def step(self, row: "tuple[Values, str, int | None]") -> "MovingAverages | None":
        values, phase, step_ms = row
        self.waited_ms = min(self.waited_ms + (step_ms or 0), LONGEST_STEP_MS)
        if phase == "baseline" and self.relative is not None:
            self.air = self._level(values, self.air)[0]
        if phase != "sample":
            return None
        self.step_ms, self.waited_ms = self.waited_ms, 0
        self.level, self.missing = self._level(values, self.level)
        level = self.level if self.relative is None else self.level - self.air * self.relative
        self.rows[0] = level
        for index, span_ms in enumerate(self.spans_ms):
            self.weights[index] = weight = self.weights[index] * exp(-self.step_ms / span_ms) + 1
            average = self.rows[index + 1]
            average += (level - average) / weight
        return self

    def _level(self, values: Values, last: Array) -> "tuple[Array, list[int]]":
        missing = [index for index, value in enumerate(values) if value is None or value != value]
        if missing:
            values = [0.0 if index in missing else value for index, value in enumerate(values)]
        level = (asinh(floats(values) * self.gain) - self.centre) / self.scale
        for index in missing:
            level[index] = last[index]
        return level, missing

    @property
    def kept(self) -> Values:
        return [self.rows.tolist(), self.level.tolist(), self.air.tolist(), list(self.weights)]

    @kept.setter
    def kept(self, kept: Values) -> None:
        self.rows, self.level, self.air = floats(kept[0]), floats(kept[1]), floats(kept[2])
        self.weights = list(kept[3])


STAGE = MovingAverages
