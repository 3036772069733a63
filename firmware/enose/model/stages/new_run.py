"""Noticing that a process has begun again, as when a barn is filled with fresh leaves."""

from enose.model.stages import Stage
from enose.model.stages.tick_means import TickMeans
from enose.types import Table


class NewRun(Stage):
    """Sets a tick's `is_new_run` after a gap of `gap_ms`, or once the air has been fresh for `hold_ms`.

    The scores times `axis`, plus `offset`, are a ripeness: 0 at a usual start, and 1 in the last stage.
    The air is fresh when that is below `below`, and has fallen by `fall` from its highest lasting value.
    """

    KEPT = ("lasting", "highest", "fresh_ms")

    def __init__(self, spec: Table) -> None:
        self.axis, self.offset = spec["axis"].tolist(), spec["offset"]
        self.below, self.fall = spec["below"], spec["fall"]
        self.hold_ms, self.gap_ms = spec["hold_ms"], spec["gap_ms"]
        self.lasting: float | None = None
        self.highest, self.fresh_ms = 0.0, 0

    def step(self, tick: TickMeans) -> TickMeans:
        if tick.scores is not None:
            ripeness = self.offset + sum(score * weight for score, weight in zip(tick.scores, self.axis))
            if self.lasting is None:
                self.lasting = self.highest = ripeness
            step_ms = min(tick.step_ms, self.hold_ms // 2)  # one tick is never enough
            is_fresh = ripeness < min(self.below, self.highest - self.fall)
            self.fresh_ms = self.fresh_ms + step_ms if is_fresh else 0
            self.lasting += (ripeness - self.lasting) * step_ms / self.hold_ms
            self.highest = max(self.highest, self.lasting)
        tick.is_new_run = self.fresh_ms >= self.hold_ms or tick.step_ms >= self.gap_ms
        if tick.is_new_run:
            self.lasting, self.fresh_ms = None, 0
        return tick


STAGE = NewRun
