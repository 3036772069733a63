"""Teaching a running node's classifier from one exposure."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from enose.errors import EnoseError
from enose.types import Table
from enose_host.api.fitting import calibrate
from enose_host.api.models import TrainedModel
from enose_host.data.recording import Recording
from enose_host.remote.client import Remote
from enose_host.remote.exposures import NodeExposures
from enose_host.tasks.classifier.task import calibrator
from enose_host.wording import ADVICE


class Lesson(NamedTuple):
    """A calibrated model, and what was said of the exposure `before` and `after`."""

    model: TrainedModel
    before: Table
    after: Table


def classifiers(remote: Remote) -> list[str]:
    if "models" not in remote.status:
        raise EnoseError(f"the firmware of {remote.node} is too old to be taught: deploy or flash it again")
    return [one["id"] for one in remote.status["models"] if one["kind"] == "classifier"]


def download(remote: Remote, wanted: str | None, progress: Callable[[str, int, int], None]) -> TrainedModel:
    """Copy the node's classifier. One that cannot learn is refused before any sniff."""
    if not (ids := classifiers(remote)):
        raise EnoseError(
            f"{remote.node} runs no classifier. Send it one with `enose send {remote.node} update`"
        )
    if wanted not in ids and (wanted or len(ids) > 1):
        raise EnoseError(f"give --model with one of the classifiers of {remote.node}: {', '.join(ids)}")
    model = TrainedModel(remote.download(wanted or ids[0], progress), f"the model from {remote.node}")
    calibrator(model)
    return model


def exposures(remote: Remote, model: TrainedModel, label: str, say: Callable[[str], None]) -> NodeExposures:
    """`say` tells the person what to do in each phase."""
    quiet = [name.casefold() for name in (model.clean_air or {}).get("quiet", ["air"])] or ["air"]

    def prompt(phase: str) -> None:
        say(f"{phase}: {ADVICE[phase].format(label=label)}")

    return NodeExposures(remote, model, prompt, label.casefold() not in quiet)


def learn(
    model: TrainedModel, exposure: Recording, label: str, trust: bool, say: Callable[[str], None]
) -> Lesson:
    exposure = replace(exposure, label=label)
    new = calibrate(model, exposure, trust_labels=trust, say=say)
    return Lesson(new, *(vars(one.predict(exposure)[0]) for one in (model, new)))
