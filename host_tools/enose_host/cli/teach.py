from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import enose_host
from enose.errors import EnoseError
from enose_host.cli import options
from enose_host.cli.connection import connect
from enose_host.cli.output import note, progress
from enose_host.cli.results import words

if TYPE_CHECKING:
    from enose_host.api.models import TrainedModel
    from enose_host.data.recording import Recording
    from enose_host.remote.client import Remote


def command(
    node: Annotated[str, typer.Argument(help="The node's name.")],
    label: Annotated[str, typer.Option(metavar="NAME", help="The smell. A new name adds a class.")],
    last: Annotated[
        bool, typer.Option("--last", help="Use the exposure that the node has just made.")
    ] = False,
    model: Annotated[
        str | None, typer.Option(metavar="ID", help="Which classifier, if the node runs several.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write the new model to this file.")
    ] = None,
    trust_labels: Annotated[
        bool, typer.Option("--trust-labels", help="Accept an exposure that smells like another class.")
    ] = False,
    broker: options.NodeBroker = None,
    user: options.User = None,
    ca_file: options.CaFile = None,
    timeout: options.Timeout = "20s",
) -> None:
    """Teach a running node one smell: sniff it, calibrate the node's model, and send that back."""
    from enose_host.data.writer import check_label
    from enose_host.model_files import check_target
    from enose_host.remote.client import REPORTS

    label = check_label(label)
    if output:
        check_target(output)
    with closing(connect(node, broker, user, ca_file, timeout, ("reply", "refill", *REPORTS))) as remote:
        old = _classifier(remote, model)
        exposure = replace(_exposure(remote, old, label, last), label=label)
        print(f"Before: {words(vars(old.predict(exposure)[0]), old.outputs)}", flush=True)
        new = enose_host.calibrate(old, exposure, trust_labels=trust_labels, say=note)
        print(f"After:  {words(vars(new.predict(exposure)[0]), new.outputs)}", flush=True)
        if output:
            new.save(output)
        with progress() as bar:
            remote.update(new, bar, replace=old.id)
    print(f"{node} now runs the model {new.id}. To undo that: enose send {node} rollback")


def _classifier(remote: "Remote", wanted: str | None) -> "TrainedModel":
    """The node's classifier, copied from the node. One that cannot learn is refused before any sniff."""
    from enose_host.api.models import TrainedModel
    from enose_host.tasks.classifier.task import calibrator

    if "models" not in remote.status:
        raise EnoseError(f"the firmware of {remote.node} is too old to be taught: deploy or flash it again")
    ids = [one["id"] for one in remote.status["models"] if one["kind"] == "classifier"]
    if not ids:
        raise EnoseError(
            f"{remote.node} runs no classifier. Send it one with `enose send {remote.node} update`"
        )
    if wanted not in ids and (wanted or len(ids) > 1):
        raise EnoseError(f"give --model with one of the classifiers of {remote.node}: {', '.join(ids)}")
    with progress() as bar:
        model = TrainedModel(remote.download(wanted or ids[0], bar), f"the model from {remote.node}")
    calibrator(model)
    return model


def _exposure(remote: "Remote", model: "TrainedModel", label: str, last: bool) -> "Recording":
    from enose_host.recorder.display import ADVICE
    from enose_host.remote.exposures import NodeExposures

    exposures = NodeExposures(
        remote, model, lambda phase: note(f"{phase}: {ADVICE[phase].format(label=label)}")
    )
    quiet = [name.casefold() for name in (model.clean_air or {}).get("quiet", ["air"])] or ["air"]
    return (exposures.last if last else exposures.new)(label.casefold() not in quiet)
