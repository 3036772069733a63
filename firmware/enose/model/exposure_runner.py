"""Running a model that judges one exposure after another."""

from enose.arrays import Array, floats
from enose.model.runner import Runner
from enose.model.stages import Stage
from enose.types import Table, Values

FIRST_CHUNK_ROWS = 64
MOST_GAP_ROWS = 3  # a channel that is missing for longer has failed
NO_BASELINE = "The model needs a baseline, and this exposure had none."
TOO_MANY_FAILED = "Too many sensors have failed."


class ExposureRunner(Runner):
    """A node calls `push` and `end`, and a laptop calls `judge`. Both run the same stages."""

    def __init__(
        self, stages: list[Stage], labels: list[str], needs_baseline: bool, channels: list[str]
    ) -> None:
        self.needs_baseline, self.channels = needs_baseline, channels
        super().__init__(stages, labels)

    def start(self) -> None:
        super().start()
        self.rows = self.gap_rows = 0
        self.skipped: Values = []  # a sample row with gaps that nothing could fill
        self.latest: Values = []
        self.failed: list[int] = []
        self.stages[-1].failed = self.failed
        self.withheld = NO_BASELINE if self.needs_baseline else ""

    def push(self, values: Values, phase: str, uptime_ms: int) -> "Table | None":
        """A missing value is None. Any other phase after `sample` ends the exposure."""
        result = self.end() if phase != "sample" and (self.rows or self.skipped) else None
        if phase not in ("baseline", "sample"):
            return result
        self.gap_rows = self.gap_rows + 1 if None in values else 0
        if self.gap_rows and not (values := self._filled(values, phase)):
            return result
        self.latest = values
        if phase == "baseline":
            self.withheld = ""
            self.baseline(floats([values]))
        elif not self.head.done:
            self.rows += 1
            if self.step(floats([values])) is not None:
                return self._result(self.head.done)
        return result

    def end(self) -> "Table | None":
        if self.skipped and not self.rows:  # the exposure had no complete row
            self.gap_rows = MOST_GAP_ROWS
            self.push(self.skipped, "sample", 0)
        result = None
        if self.rows and not self.head.done:
            self.flush()
            result = self._result(True)
        self.start()
        return result

    def judge(self, rows: Array, baseline: "Array | None" = None, chunk_rows: int = 0) -> "Table | None":
        """The final result of a whole exposure, (rows, channels), which has no missing values.

        It reads `chunk_rows` at a time. By default the chunks double, so that an early decision saves time.
        """
        self.start()
        if baseline is not None and len(baseline):
            self.withheld = ""
            self.baseline(baseline)
        while self.rows < len(rows) and not self.head.done:
            chunk = rows[self.rows : self.rows + (chunk_rows or self.rows + FIRST_CHUNK_ROWS)]
            self.rows += len(chunk)
            self.step(chunk)
        self.flush()
        return self._result(True)

    def replay(self, vector: Table) -> "Table | None":
        baseline = vector["baseline"]
        result = self.judge(floats(vector["rows"]), None if baseline is None else floats(baseline))
        self.start()
        return result

    def _filled(self, values: Values, phase: str) -> Values:
        """The row with its gaps filled by the last values. It is empty if the row must be skipped."""
        is_used = phase == "sample" or self.needs_baseline
        if not (self.head.can_leave_out and is_used) or values.count(None) == len(values):
            return []
        if self.gap_rows > MOST_GAP_ROWS:
            self.failed += [at for at, value in enumerate(values) if value is None and at not in self.failed]
        elif not self.latest:
            self.skipped = values if phase == "sample" else []
            return []
        return [last if now is None else now for now, last in zip(values, self.latest or [0.0] * len(values))]

    def _result(self, final: bool) -> "Table | None":
        too_many = TOO_MANY_FAILED if 2 * len(self.failed) >= len(self.channels) else ""
        result = self.head.result(self.labels, self.withheld or too_many)
        if result:
            if self.failed:
                result["failed"] = [self.channels[at] for at in sorted(self.failed)]
            result["final"] = final
        return result
