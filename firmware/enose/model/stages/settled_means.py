"""Averaging the sample rows once they have settled. Each mean is called a tick, and has its baseline."""

from enose.model.stages import HOUR_MS, LONGEST_STEP_MS, Stage
from enose.model.stages.log_row import LogRow
from enose.types import Table, Values

SMOKE_CHECK_MS = 120_000
OVERDUE_MS = 3 * HOUR_MS // 2


class Mean:
    """The mean of each channel's good values."""

    def __init__(self) -> None:
        self.sums: Values = []
        self.counts: list[int] = []

    def add(self, values: Values) -> None:
        if not self.counts:
            self.sums, self.counts = values, [int(value is not None) for value in values]
            return
        self.sums = [a if b is None else b if a is None else a + b for a, b in zip(self.sums, values)]
        self.counts = [count + (value is not None) for count, value in zip(self.counts, values)]

    def pop(self) -> Values:
        sums, counts = self.sums, self.counts
        self.sums, self.counts = [], []
        return [total / count if count else None for total, count in zip(sums, counts)]


class SettledMeans(Stage):
    """Gives a tick every `tick_ms` of an exposure, at its usual end, `exposure_ms`, and when it does end.

    Rows count after `settle_ms` of an exposure and `clean_ms` of a baseline; a phase that ends sooner has
    only its last row. A step of `gap_ms` or more begins the phase anew, as in a log of only sample rows.
    A baseline is fresh for `fresh_ms`, which is 0 for a model that uses none.
    Unsettled rows are ticks too where `risen` says how far the sensors have come, in steps of `rise_step_ms`.
    """

    KEPT = ("clean_row", "baseline_age_ms", "since_tick_ms")

    def __init__(self, spec: Table) -> None:
        self.tick_ms, self.exposure_ms, self.gap_ms = spec["tick_ms"], spec["exposure_ms"], spec["gap_ms"]
        self.waits_ms = {"sample": spec["settle_ms"], "baseline": spec["clean_ms"]}
        self.fresh_ms = spec["fresh_ms"]
        self.risen, self.rise_step_ms = spec["risen"], spec["rise_step_ms"]
        self.clean_row: Values | None = None
        self.baseline_age_ms = self.since_tick_ms = 0
        self.phase = "sample" if spec["continuous"] else ""
        self.in_phase_ms = LONGEST_STEP_MS
        self.span_ms = 0
        self.mean = Mean()
        self.unsettled: Values | None = None  # the latest row, while none has settled

    def step(self, row: LogRow) -> "LogRow | None":
        self.since_tick_ms = min(self.since_tick_ms + row.step_ms, LONGEST_STEP_MS)
        self.baseline_age_ms = min(self.baseline_age_ms + row.step_ms, LONGEST_STEP_MS)
        tick = None
        if row.phase != self.phase or 0 < self.gap_ms <= row.step_ms:
            tick = self.end_phase(not row.answered or self.since_tick_ms > OVERDUE_MS)
            self.phase, self.in_phase_ms = row.phase, 0
        else:
            self.in_phase_ms = min(self.in_phase_ms + row.step_ms, LONGEST_STEP_MS)
        if row.phase in self.waits_ms and self.gather(row) and tick is None:
            tick, self.span_ms = self.mean.pop(), 0
        row.risen = self.early() if tick is None else None
        if row.risen:
            tick = row.values
        row.baseline_values, row.between_ticks = self.clean_row, tick is None
        if tick is None:
            return row if self.smoke_check_due(row) else None
        row.values = tick
        row.rough = self.fresh_ms > 0 and (self.clean_row is None or self.baseline_age_ms > self.fresh_ms)
        row.step_ms, self.since_tick_ms = self.since_tick_ms, 0
        return row

    def early(self) -> "list[float] | None":
        """A peak may be over within the hour, so the last exposure must not stand in for long."""
        if (
            not self.rise_step_ms
            or self.phase != "sample"
            or self.unsettled is None
            or self.clean_row is None
        ):
            return None
        step = (self.in_phase_ms + self.rise_step_ms // 2) // self.rise_step_ms
        shares: list[float] = self.risen[min(step, len(self.risen) - 1)].tolist()
        return shares if shares[0] else None

    def smoke_check_due(self, row: LogRow) -> bool:
        """Smoke should be flagged as it comes, not at the end of an exposure."""
        due = self.since_tick_ms // SMOKE_CHECK_MS != (self.since_tick_ms - row.step_ms) // SMOKE_CHECK_MS
        row.step_ms = 0
        return due and row.phase == "sample" and self.tick_ms > 0 and row.answered

    def gather(self, row: LogRow) -> bool:
        """Take the row; say whether a tick is due."""
        if self.in_phase_ms < self.waits_ms[row.phase]:
            self.unsettled = row.values
            return False
        self.unsettled = None
        self.mean.add(row.values)
        self.span_ms += row.step_ms
        ending = self.in_phase_ms <= self.exposure_ms < self.in_phase_ms + 1.5 * row.step_ms
        due_ms = self.tick_ms // 2 if ending else self.tick_ms
        return row.phase == "sample" and (self.span_ms >= due_ms or not row.answered)

    def end_phase(self, overdue: bool) -> "Values | None":
        """A small part of an exposure would mislead, so it becomes a tick only if one is overdue."""
        whole = self.span_ms > self.tick_ms // 2
        values = self.mean.pop() or self.unsettled
        self.unsettled, self.span_ms = None, 0
        if self.phase == "sample":
            return values if whole or overdue else None
        if values and self.fresh_ms:
            self.clean_row, self.baseline_age_ms = values, 0
        return None


STAGE = SettledMeans
