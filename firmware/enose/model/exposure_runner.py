"""Running a model that judges one exposure after another."""

from enose.arrays import Array, floats
from enose.model.runner import Runner
from enose.types import Table, Values

FIRST_CHUNK_ROWS = 64
NO_BASELINE = "The model needs a baseline, and this exposure had none."


class ExposureRunner(Runner):
    """A node calls `push` and `end`, and a laptop calls `judge`. Both run the same stages."""

    def __init__(self, specs: list[Table], labels: list[str], needs_baseline: bool) -> None:
        self.needs_baseline = needs_baseline
        super().__init__(specs, labels)

    def start(self) -> None:
        super().start()
        self.rows = 0
        self.withheld = NO_BASELINE if self.needs_baseline else ""

    def push(self, values: Values, phase: str, uptime_ms: int) -> "Table | None":
        """A row with a missing value (None) is skipped. Any other phase after `sample` ends the exposure."""
        result = self.end() if phase != "sample" and self.rows else None
        if phase == "warmup" or None in values:
            return result
        if phase == "baseline":
            self.withheld = ""
            self.baseline(floats([values]))
        elif phase == "sample" and not self.head.done:
            self.rows += 1
            if self.step(floats([values])) is not None:
                return self._result(self.head.done)
        return result

    def end(self) -> "Table | None":
        result = None if self.head.done or not self.rows else self._finish()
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
        return self._finish()

    def replay(self, vector: Table) -> "Table | None":
        baseline = vector["baseline"]
        result = self.judge(floats(vector["rows"]), None if baseline is None else floats(baseline))
        self.start()
        return result

    def _finish(self) -> "Table | None":
        self.flush()
        return self._result(True)

    def _result(self, final: bool) -> "Table | None":
        result = self.head.result(self.labels, self.withheld)
        if result:
            result["final"] = final
        return result
