"""Finding the exposures of a rig whose valve cycles, but whose rows have no phase."""

from enose.model.stages import LONGEST_STEP_MS, Stage
from enose.model.stages.log_row import LogRow
from enose.types import Table, Values

SMOOTHING = 1 / 40  # of a cycle
EXPOSED = 0.3  # of the last swing: a row this far over clean air is in an exposure
LEVELLED = 4  # swings a cycle: an exposure that climbs slower than this has settled


class UnmarkedCycle(Stage):
    """Any stretch of `cycle_ms` holds one exposure's end, its highest row, and clean air, its lowest.

    A row's height is its sum with `weights`, which carry each gas sensor's direction. A `live` model,
    which has no smoke to wait out, also takes the rows of an exposure as soon as they level off.
    """

    def __init__(self, spec: Table) -> None:
        self.cycle_ms, self.weights = spec["cycle_ms"], spec["weights"].tolist()
        self.live = spec["live"]
        self.smoothing = SMOOTHING / 3 if self.live else SMOOTHING
        self.span_ms = self.since_tick_ms = 0
        self.ended: Values = []  # the last stretch's highest and lowest
        self.latest: Values = []
        self.smooth: Values = []  # a failed channel keeps its last value here
        self.highest: Values = []  # (height, values)
        self.lowest: Values = []

    def step(self, row: LogRow) -> "LogRow | None":
        if row.phase == "warmup":
            return None
        self.span_ms = min(self.span_ms + row.step_ms, LONGEST_STEP_MS)
        self.since_tick_ms = min(self.since_tick_ms + row.step_ms, LONGEST_STEP_MS)
        tick, before = None, self.latest
        if self.span_ms >= self.cycle_ms and self.highest:
            self.ended, self.span_ms = [self.highest, self.lowest], 0
            tick = self.highest if self.since_tick_ms >= self.cycle_ms else None
            self.highest = self.lowest = []
        self.follow(row.values, min(row.step_ms / self.cycle_ms / self.smoothing, 1) or 1)
        if self.live and self.ended and self.is_level(self.latest[0] - before[0], row.step_ms):
            tick = self.latest
        if tick:
            row.values, row.baseline_values, row.rough = tick[1], self.ended[1][1], False
            row.step_ms, self.since_tick_ms = self.since_tick_ms, 0
        return row if tick else None

    def is_level(self, climb: float, step_ms: int) -> bool:
        """A falling row may be the purge, and one above the last exposure needs no waiting for."""
        high, low, height = self.ended[0][0], self.ended[1][0], self.latest[0]
        slow = climb * self.cycle_ms < LEVELLED * (height - low) * step_ms
        return bool(climb >= 0 and height > low + EXPOSED * (high - low) and (slow or height > high))

    def follow(self, values: Values, share: float) -> None:
        self.smooth = [
            old if new is None else new if old is None else old + share * (new - old)
            for old, new in zip(self.smooth or values, values)
        ]
        height = sum(weight * (value or 0) for weight, value in zip(self.weights, self.smooth))
        self.latest = [
            height,
            [None if new is None else value for new, value in zip(values, self.smooth)],
        ]
        if not self.highest or height > self.highest[0]:
            self.highest = self.latest
        if not self.lowest or height < self.lowest[0]:
            self.lowest = self.latest


STAGE = UnmarkedCycle
