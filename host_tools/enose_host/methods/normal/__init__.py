"""What good runs smell like, learned without labels. See docs/methods/normal.md."""

from pydantic import PositiveFloat

from enose.errors import EnoseError
from enose_host.data.recording import Recording
from enose_host.methods.normal import exposures, logs
from enose_host.tasks.curve.job import CurveJob
from enose_host.tasks.normal import KIND, inputs
from enose_host.training.job import Draft
from enose_host.training.recipes import RecipeSettings

__all__ = ["KIND", "Settings", "fit"]


class Settings(RecipeSettings):
    follows: inputs.Follows
    tolerance: PositiveFloat


def fit(recordings: list[Recording], settings: Settings, job: CurveJob) -> Draft:
    if len(recordings[0].channels) == job.climate_columns:
        raise EnoseError("there is no gas channel, only the climate: name some with --channels")
    if inputs.are_exposures(recordings, settings.follows):
        return exposures.fit(inputs.exposures(recordings), settings.tolerance, job)
    return logs.fit(recordings, settings.tolerance, job)
