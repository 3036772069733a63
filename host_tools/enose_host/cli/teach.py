from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from enose_host.cli import options
from enose_host.cli.connection import connect
from enose_host.cli.output import note, progress
from enose_host.cli.results import words


def command(
    node: Annotated[str, typer.Argument(metavar="NODE", help="The node's name.")],
    label: Annotated[str, typer.Option(metavar="NAME", help="The smell. A new name adds a class.")],
    last: Annotated[
        bool, typer.Option("--last", help="Use the exposure that the node has just made.")
    ] = False,
    model: Annotated[
        str | None, typer.Option(metavar="ID", help="Which classifier, if the node runs several.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="MODEL", help="Also write the new model to this file."),
    ] = None,
    trust_labels: Annotated[
        bool, typer.Option("--trust-labels", help="Accept an exposure that smells like another class.")
    ] = False,
    broker: options.NodeBroker = None,
    user: options.User = None,
    ca_file: options.CaFile = None,
    timeout: options.Timeout = "20s",
) -> None:
    """Teach a running node one smell.

    The node smells it once. This command then calibrates the node's model, and sends that back.
    """
    from enose_host.data.writer import check_label
    from enose_host.model_files import check_target
    from enose_host.remote import teaching
    from enose_host.remote.client import REPORTS

    label = check_label(label)
    if output:
        check_target(output)
    with closing(connect(node, broker, user, ca_file, timeout, ("reply", "refill", *REPORTS))) as remote:
        with progress() as bar:
            old = teaching.download(remote, model, bar)
        exposures = teaching.exposures(remote, old, label, note)
        exposure = exposures.last() if last else exposures.new()
        new, before, after = teaching.learn(old, exposure, label, trust_labels, note)
        print(f"Before: {words(before, old.outputs)}\nAfter:  {words(after, new.outputs)}", flush=True)
        if output:
            new.save(output)
        with progress() as bar:
            remote.update(new, bar, replace=old.id)
    print(f"{node} now runs the model {new.id}. To undo that: enose send {node} rollback")
