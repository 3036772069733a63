"""Training and evaluating a model of usual air, as the API asks for them."""

from dataclasses import replace
from pathlib import Path

from enose.model.file import Model
from enose.types import Table
from enose_host.data.dataset import Dataset
from enose_host.data.names import climate_channels, role
from enose_host.data.recording import Recording
from enose_host.tasks.curve.job import CurveJob
from enose_host.tasks.curve.task import put_climate_last
from enose_host.tasks.interface import Findings, Task, shared_columns
from enose_host.training.job import Job
from enose_host.training.recipes import Recipe
from enose_host.wording import counted, names_in


class NormalTask(Task):
    def prepare(self, found: Dataset, job: Job, options: Table) -> CurveJob:
        """The last channels are the climate. Pressure moves gas sensors too little to be needed."""
        shared = shared_columns(found.recordings)
        climate = names_in(options.get("climate"))
        climate = climate or [name for name in climate_channels(shared) if role(name) != "pressure"]
        put_climate_last(found, climate)
        if not found.has_folder:  # files that are named one by one are more likely logs
            found.recordings = [_own_sitting(one) for one in found.recordings]
        return CurveJob(**vars(job), climate_columns=len(climate))

    def describe(self, model: Model) -> str:
        about = model.about()
        if model.follows == "exposures":
            return f"what is usual in {counted(about['exposures'], 'separate exposure')}"
        return f"what is usual in the logs of {counted(about['runs'], 'run')}"

    def evaluate(
        self, found: Dataset, test: list[Recording], recipes: list[Recipe], job: CurveJob
    ) -> Findings:
        from enose_host.tasks.normal import findings  # training need not wait for matplotlib

        return findings.gather(found.selected(), [one.select(found.channels) for one in test], recipes, job)


def _own_sitting(file: Recording) -> Recording:
    return replace(file, sitting=file.source) if Path(file.source).is_file() else file


TASK = NormalTask()
