"""One model at work on a node."""

from enose.types import Table, Values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.interfaces import RowSource
    from enose.model.file import Model


class RunningModel:
    """A model that fits the rig. `saved` is its state from before a restart.

    If it starts `late`, in the middle of an exposure, it does not judge that exposure.
    """

    def __init__(self, model: "Model", source: "RowSource", owner: str, saved: Table, late: bool) -> None:
        from enose.model import compatibility  # a board unloads this and `Model`, so neither is kept

        self.id, self.follows, self.needs_baseline = model.id, model.follows, model.needs_baseline
        self.period_ms, self.exposure_rows = model.period_ms, model.exposure_rows
        self.clean_air = model.clean_air
        self.cycle = source.cycle.settings if hasattr(source, "cycle") else {}
        self.status = {"id": model.id, "kind": model.kind, "labels": model.labels, "outputs": model.outputs}
        self.columns = compatibility.columns(model.channels, source.channels, owner)
        compatibility.check_period(model, source.period_ms, owner)
        if self.cycle:
            compatibility.check_cycle(model, self.cycle, owner)
        self.runner = model.live_runner()
        self.saved_unix_ms = saved.get("time")  # None once the clock has shown that the state is fresh
        if saved:
            self.runner.restore(saved["kept"])
        self.skipping = late and source.phase == "sample" and model.follows == "exposures"

    def push(self, values: Values, phase: str, uptime_ms: int, ended: bool) -> list[Table]:
        """The results for one row of the rig. `ended` marks the last row of an exposure."""
        if self.clean_air and self.cycle.get("mode") == "continuous":
            self.skipping = ended = False  # the model finds its own exposures
        if self.skipping:
            self.skipping = phase == "sample" and not ended
            return []
        latest = self.runner.push([values[column] for column in self.columns], phase, uptime_ms)
        return [result for result in (latest, self.runner.end() if ended else None) if result]
