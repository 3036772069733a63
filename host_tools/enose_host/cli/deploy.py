from typing import Annotated

import typer

from enose.errors import EnoseError
from enose_host.cli import options
from enose_host.cli.output import note


def command(
    board: options.Board,
    models: options.Models = None,
    host: Annotated[
        str | None, typer.Option(metavar="USER@HOST", help="Install there, over ssh. [default: here]")
    ] = None,
    ssh_option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Given to ssh as -o. Repeatable.")
    ] = None,
    node: options.Node = None,
    broker: options.Broker = None,
    user: options.User = None,
    ca_file: options.CaFile = None,
    simulate: Annotated[bool, typer.Option("--simulate", help="Run the node on simulated chips.")] = False,
    root: Annotated[
        str, typer.Option(metavar="DIR", help="Install under this folder as if it were /, and start nothing.")
    ] = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the files, and change nothing.")] = False,
) -> None:
    """Set up a Pi to run a node, here or over ssh."""
    from enose_host.deployment import installer, logins, pi
    from enose_host.deployment.target import prepare

    changes = options.board_changes(node, broker, user, ca_file)
    target = prepare(board, "linux", models or [], changes)
    if misfit := target.misfit():
        raise EnoseError(misfit)
    files = pi.plan(target, root.rstrip("/"), simulate)
    name, place = target.config["node"], host or "this computer"
    if not target.config["mqtt"]["broker"]:
        note("note: there is no --broker, so the node's results go only to its journal")
    if target.config["log"]["folder"]:
        note(f"note: the node keeps its log in {root}/var/lib/enose/log")
    if dry_run:
        for path, data in files.items():
            print(f"==> {path} <==\n{f'{len(data):,} bytes' if path.endswith('.enose') else data.decode()}\n")
        note(f"Nothing was changed. These files, enose itself and the secrets would go to {place}.")
        return
    installer.install(files, logins.gather(target.config), host, ssh_option or [])
    if root:
        print(f"Installed the node {name} under {root} on {place}. It was not started.")
    else:
        print(f"The node {name} is running on {place}. To follow it there: journalctl -fu enose")
