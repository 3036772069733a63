import json
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from enose.errors import EnoseError
from enose.types import Table
from enose_host.cli import options
from enose_host.cli.connection import connect
from enose_host.cli.output import progress

if TYPE_CHECKING:
    from enose.model.file import Model

ACTIONS = {
    "status": "Show the node's health and cycle.",
    "sniff": "Take one exposure as soon as the chamber is clean.",
    "pause": "Stop the pump and shut the valve. Readings go on.",
    "resume": "End a pause.",
    "cycle KEY=VALUE...": "Change the cycle, as in: cycle rest=5min.",
    "restart": "Restart the node, and leave safe mode.",
    "update MODEL": "Send a model.",
    "remove ID": "Stop one of the node's models.",
    "rollback": "Undo the last update or remove.",
}
EPILOG = "\n".join(["\b", "Commands:", *(f"  {name:<20}{text}" for name, text in ACTIONS.items())])


def command(
    node: Annotated[str, typer.Argument(metavar="NODE", help="The node's name.")],
    action: Annotated[str, typer.Argument(metavar="COMMAND", help="A command from the list below.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[VALUE]...", help="What that command takes.")
    ] = None,
    broker: options.NodeBroker = None,
    user: options.User = None,
    ca_file: options.CaFile = None,
    add: Annotated[bool, typer.Option("--add", help="For update: keep the other models too.")] = False,
    replace: Annotated[
        str | None,
        typer.Option(
            metavar="ID", help="For update: the model to replace. [default: the one of the same kind]"
        ),
    ] = None,
    timeout: options.Timeout = "20s",
) -> None:
    """Send a command to a running node, and print its reply."""
    fields = _fields(action, arguments or [])
    if (add or replace) and action != "update" or add and replace:
        raise EnoseError("--add and --replace are for update, which takes only one of them")
    with closing(connect(node, broker, user, ca_file, timeout, ("reply", "status"))) as remote:
        if action == "update":
            model = fields["model"]
            place = {"add": add, "replace": not add and (replace or _same_kind(model, remote.status))}
            with progress() as report:
                reply = remote.update(model, report, **{key: one for key, one in place.items() if one})
        else:
            reply = remote.ask(action, **fields)
    print(json.dumps({name: value for name, value in reply.items() if name not in ("id", "nonce")}, indent=2))


def _fields(action: str, arguments: list[str]) -> Table:
    from enose.control import ACTIONS as KNOWN
    from enose_host import model_files, shipped

    if action not in KNOWN or action == "download":  # that one serves `enose teach`
        raise EnoseError(
            f"'{action}' is not a command{shipped.suggestion(action, list(KNOWN))}: use {', '.join(ACTIONS)}"
        )
    if action == "cycle":
        return {"settings": _cycle(arguments)}
    wanted = {"update": "one model file", "remove": "one model's id"}.get(action)
    if len(arguments) != bool(wanted):
        raise EnoseError(f"{action} takes {wanted or 'no arguments'}")
    return {"model": model_files.load(arguments[0]) if action == "update" else arguments[0]} if wanted else {}


def _same_kind(model: "Model", status: Table) -> str | None:
    """The id of the node's only model of this kind. Without one, a node that has several models asks."""
    ids = [one["id"] for one in status.get("models", []) if one["kind"] == model.kind]
    return ids[0] if len(ids) == 1 else None


def _cycle(arguments: list[str]) -> Table:
    from enose_host import boards

    if not arguments or not all("=" in argument for argument in arguments):
        raise EnoseError(
            "cycle takes settings such as mode=cycle baseline=15min sample=10min purge=15min rest=0s"
        )
    given = dict(argument.split("=", 1) for argument in arguments)
    settings = boards.settings.read(given, boards.CYCLE, "cycle")
    return {key: value for key, value in settings.items() if key.removesuffix("_ms") in given}
