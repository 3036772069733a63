"""Training and evaluating a model of stages, as the API asks for them."""

from pathlib import Path

from enose.model.compatibility import channel_key
from enose.model.file import Model
from enose.types import Table
from enose_host.data import names
from enose_host.data.dataset import Dataset
from enose_host.data.recording import Recording
from enose_host.tasks.interface import Findings, Task, shared_columns
from enose_host.tasks.stages import logs, order
from enose_host.tasks.stages.job import StagesJob
from enose_host.training.job import Job
from enose_host.training.recipes import Recipe
from enose_host.wording import counted, listed, names_in


class StagesTask(Task):
    def prepare(self, found: Dataset, job: Job, options: Table) -> StagesJob:
        """Add the climate to the channels, and turn the files into labelled runs of the process."""
        taken = set(map(channel_key, found.channels))
        climate = [name for name in _climate(found, options) if channel_key(name) not in taken]
        found.channels = found.channels + climate
        notes = _paths(options.get("notes"))
        labelled = logs.labelled(found.selected(), notes, job.say)
        stages = order.stages_of(labelled)
        found.recordings = [run for log in labelled for run in order.runs_in(log, stages)]
        found.summary = f"Channels: {listed(found.channels)}\nStages, in order: {listed(stages)}"
        return StagesJob(**vars(job), notes=notes)

    def describe(self, model: Model) -> str:
        return f"{len(model.labels)} stages from {counted(model.about()['recordings'], 'run')}"

    def evaluate(
        self, found: Dataset, test: list[Recording], recipes: list[Recipe], job: StagesJob
    ) -> Findings:
        from enose_host.tasks.stages import findings  # training need not wait for scikit-learn

        if test:
            notes = job.notes if len(job.notes) == 1 else ()
            test = logs.labelled([one.select(found.channels) for one in test], notes, job.say)
        return findings.gather(found.recordings, test, recipes, job)


def _climate(found: Dataset, options: Table) -> list[str]:
    """By default, the temperatures and humidities that every log has. Pressure follows only the weather."""
    if named := names_in(options.get("climate")):
        return [] if named == ["none"] else named
    columns = shared_columns(found.recordings)
    roles = zip(columns, names.roles(columns), strict=True)
    return [name for name, role in roles if role in ("temperature", "humidity")]


def _paths(given: str | Path | list[str | Path] | None) -> tuple[Path, ...]:
    if isinstance(given, (str, Path)):
        return (Path(given),) if Path(given).exists() else tuple(map(Path, names_in(str(given)) or ()))
    return tuple(map(Path, given or ()))


TASK = StagesTask()
