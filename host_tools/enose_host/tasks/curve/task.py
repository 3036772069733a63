"""Training and evaluating an odour curve, as the API asks for them."""

from pathlib import Path

from enose.errors import EnoseError
from enose.model.compatibility import channel_key
from enose.model.file import Model
from enose.types import Table
from enose_host.data.dataset import Dataset
from enose_host.data.names import climate_channels
from enose_host.data.recording import Recording
from enose_host.durations import parse_ms
from enose_host.tasks.curve import rig
from enose_host.tasks.curve.job import CurveJob
from enose_host.tasks.interface import Findings, Task
from enose_host.training.job import Job
from enose_host.training.recipes import Recipe
from enose_host.wording import counted, listed, names_in


class CurveTask(Task):
    def prepare(self, found: Dataset, job: Job, options: Table) -> CurveJob:
        """A curve's last channels are its climate."""
        climate = names_in(options.get("climate")) or climate_channels(found.recordings[0].channels)
        if not climate:
            job.say("found no climate column, so the weather will move the curve. Name any with --climate")
        put_climate_last(found, climate)
        gases = found.channels[: len(found.channels) - len(climate)]
        every, notes = options.get("interference_every"), options.get("notes")
        interference_ms = parse_ms(every, "--interference-every") if every else None
        return CurveJob(
            **vars(job),
            climate_columns=len(climate),
            rig=rig.stated(found.recordings[0], gases, job.board),
            interference_ms=interference_ms,
            notes=Path(notes) if notes else None,
        )

    def describe(self, model: Model) -> str:
        return f"an odour curve from {counted(model.about()['recordings'], 'log')}"

    def evaluate(
        self, found: Dataset, test: list[Recording], recipes: list[Recipe], job: CurveJob
    ) -> Findings:
        from enose_host.tasks.curve import findings  # training need not wait for matplotlib

        return findings.gather(found.selected(), [one.select(found.channels) for one in test], recipes, job)


def put_climate_last(found: Dataset, climate: list[str]) -> None:
    """Make these columns the data set's last channels, after the gas sensors."""
    keys = {channel_key(name) for name in climate}
    if len(keys) < len(climate):
        raise EnoseError(f"--climate names a column twice: {listed(climate)}")
    gases = [name for name in found.channels if channel_key(name) not in keys]
    found.channels = gases + climate
    found.summary = f"Channels: {listed(gases)}\nClimate: {listed(climate) or 'none'}"


TASK = CurveTask()
