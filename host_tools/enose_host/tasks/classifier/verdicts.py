"""What a node would say of a recording."""

from typing import Any

from enose.errors import EnoseError
from enose.model.classifier import Classifier
from enose.model.compatibility import check_period
from enose.model.file import Model
from enose_host.data.recording import Recording


def for_model(recording: Recording, model: Model) -> Recording:
    """The model's channels of a recording, which is refused if it does not fit the model."""
    recording.check_width(model.about().get("unnamed_columns", 0))
    recording = recording.select(model.channels)
    check_period(model, recording.period_ms, recording.source)
    return recording


def judge(runner: Classifier, recording: Recording) -> dict[str, Any]:
    """The final result of one exposure: `status`, `label`, `best` and `confidence`."""
    recording = for_model(recording, runner.model)
    if not len(recording.exposure):
        raise EnoseError(f"{recording.source} has no sample row with a value in each of the model's channels")
    try:
        result = runner.judge(recording.exposure, recording.baseline)
    except EnoseError as error:
        raise EnoseError(f"{recording.source}: {error}") from None
    if result is None:
        raise EnoseError(f"{recording.source} is too short for this model")
    del result["final"]
    return result
