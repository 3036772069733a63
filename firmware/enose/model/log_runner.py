"""Running a model that follows a log, one row at a time."""

from enose.errors import EnoseError
from enose.model.runner import Runner
from enose.model.stages import LONGEST_STEP_MS
from enose.types import Table, Values

NO_SAMPLE = "This row is not in the sample phase."


class LogRunner(Runner):
    """Each sample row has a result. The first row after a restart has a step of None: its gap is unknown."""

    uptime_ms: "int | None" = None
    first_step_ms: "int | None" = 0

    def push(self, values: Values, phase: str, uptime_ms: int) -> "Table | None":
        step_ms = self.first_step_ms
        if self.uptime_ms is not None:
            step_ms = min(uptime_ms - self.uptime_ms, LONGEST_STEP_MS)
            if step_ms < 0:
                raise EnoseError(f"time runs backwards, by {-step_ms / 1000:g} s")
        self.uptime_ms = uptime_ms
        self.step((values, phase, step_ms))
        return self.head.result(self.labels, "") if phase == "sample" else None

    def idle(self) -> "Table | None":
        """The fields of a result, for a row that has none."""
        return self.head.result(self.labels, NO_SAMPLE)

    def state(self) -> list[Values]:
        """Stages replace their lists and never change them in place, so this is a snapshot."""
        return [[getattr(stage, name) for name in stage.KEPT] for stage in self.stages]

    def restore(self, state: list[Values]) -> None:
        if [len(kept) for kept in state] != [len(stage.KEPT) for stage in self.stages]:
            return  # it is from firmware whose stages kept something else
        for stage, kept in zip(self.stages, state):
            for name, value in zip(stage.KEPT, kept):
                setattr(stage, name, value)
        self.uptime_ms = self.first_step_ms = None

    def replay(self, vector: Table) -> "Table | None":
        """Each row is one exposure, `step_ms` after the last. This changes the state, so a model has one."""
        for index in range(len(vector["rows"])):
            row, at_ms = vector["rows"][index].tolist(), index * vector["step_ms"]
            if vector["baseline"] is not None:
                self.push(vector["baseline"][index].tolist(), "baseline", at_ms)
            self.push(row, "sample", at_ms)
            self.push(row, "rest", at_ms)
        return self.head.result(self.labels, "")
