"""The first stage of a model of ordered stages: each channel's mean over a short time, called a tick."""

from enose.arrays import Array
from enose.model.stages import LONGEST_STEP_MS, Stage
from enose.types import Table, Values

PAUSE = 2.5  # a step this many times the last one ends an exposure, as in a log of only sample rows
FIRST_SHARE = 4  # the first tick may be this many times shorter, for an early answer


class TickMeans(Stage):
    """Passes itself down the chain at the end of each tick. Later stages read it and change it.

    `values` has each channel's mean in the sample phase, and then in the baseline if `baselines` is set.
    Values outside `low` to `high` do not count, and a mean of nothing is None. A tick ends between two
    exposures once `tick_ms` have passed, or else after `longest_ms`. If `row_ms` is not 0, it replaces
    the clock.
    """

    KEPT = ("kept", "air", "waited_ms", "span_ms", "is_first")

    def __init__(self, spec: Table) -> None:
        self.channels, self.low, self.high = spec["channels"], spec["low"].tolist(), spec["high"].tolist()
        self.tick_ms, self.longest_ms, self.row_ms = spec["tick_ms"], spec["longest_ms"], spec["row_ms"]
        count = len(self.low)
        self.places = {"sample": 0, "baseline": count} if spec["baselines"] else {"sample": 0}
        self.sums, self.counts = [0.0] * (count * len(self.places)), [0] * (count * len(self.places))
        self.air: Values = [None] * (len(self.sums) - count)  # the latest baseline
        self.waited_ms = self.tick_ms  # since the last tick
        self.span_ms: int | None = None  # since this tick's first sample row
        self.row_step_ms, self.is_first = 0, True
        self.values: Values = []
        self.step_ms = 0  # between the last two ticks
        self.failed_names: list[str] = []
        self.scores: Array = None  # later stages set these two
        self.is_new_run = False

    def step(self, row: "tuple[Values, str, int | None]") -> "TickMeans | None":
        values, phase, step_ms = row
        step_ms = self.row_ms or step_ms or 0
        is_due = self._is_due(phase, step_ms)
        if is_due:
            self._end_tick()
        self.row_step_ms = step_ms
        self.waited_ms = min(self.waited_ms + step_ms, LONGEST_STEP_MS)
        if self.span_ms is not None:
            self.span_ms = min(self.span_ms + step_ms, LONGEST_STEP_MS)
        elif phase == "sample":
            self.span_ms = 0
        if phase in self.places:
            self._add(values, self.places[phase])
        return self if is_due else None

    def _is_due(self, phase: str, step_ms: int) -> bool:
        if self.span_ms is None:
            return False
        span_ms, count = self.span_ms + step_ms, len(self.low)
        if self.is_first and self.air and not any(self.counts[count:]):
            return span_ms >= self.longest_ms  # the log began after a baseline, so wait for the next one
        if phase != "sample" or 0 < PAUSE * self.row_step_ms < step_ms:
            return self.waited_ms + step_ms >= self.tick_ms
        return span_ms >= (self.longest_ms // FIRST_SHARE if self.is_first else self.longest_ms)

    def _add(self, values: Values, place: int) -> None:
        sums, counts = self.sums, self.counts
        for value, low, high in zip(values, self.low, self.high):
            if value is not None and low <= value <= high:
                sums[place] += value
                counts[place] += 1
            place += 1

    def _end_tick(self) -> None:
        means: Values = [total / count if count else None for total, count in zip(self.sums, self.counts)]
        sample, fresh = means[: len(self.low)], means[len(self.low) :]
        self.air = [old if new is None else new for old, new in zip(self.air, fresh)]
        self.values = sample + [None if mean is None else air for mean, air in zip(sample, self.air)]
        self.failed_names = [name for name, mean in zip(self.channels, sample) if mean is None]
        self.sums, self.counts = [0.0] * len(means), [0] * len(means)
        self.step_ms, self.waited_ms, self.span_ms, self.is_first = self.waited_ms, 0, None, False

    @property
    def kept(self) -> Values:
        return [list(self.sums), list(self.counts)]

    @kept.setter
    def kept(self, kept: Values) -> None:
        self.sums, self.counts = list(kept[0]), list(kept[1])


STAGE = TickMeans
