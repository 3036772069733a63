"""The arguments and options that commands share."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated

import typer

from enose_host import shipped, tasks

# Of a node.
Board = Annotated[
    str, typer.Argument(metavar="BOARD", help=f"A board file, or one of {', '.join(shipped.names('board'))}.")
]
Models = Annotated[
    list[str] | None,
    typer.Option("--model", metavar="MODEL", help="A model to run. Repeat this for up to four models."),
]
Node = Annotated[str | None, typer.Option(metavar="NAME", help="The node's name. [default: from the board]")]
Broker = Annotated[
    str | None, typer.Option(metavar="URL", help="The MQTT broker, such as mqtt://office.local.")
]
User = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        envvar="ENOSE_MQTT_USER",
        help="The login at the broker. Put its password in ENOSE_MQTT_PASSWORD.",
    ),
]
NodeBroker = Annotated[
    str | None, typer.Option(metavar="URL", envvar="ENOSE_BROKER", help="The node's broker.")
]
Timeout = Annotated[str, typer.Option(metavar="20s", help="How long to wait for a reply.")]
CaFile = Annotated[
    str | None, typer.Option(metavar="FILE", help="The certificate to trust for mqtts://, as PEM.")
]

# Of the monitor. These URLs often hold a secret, which is safer in the environment.
Notify = Annotated[
    list[str] | None,
    typer.Option(
        metavar="URL",
        envvar="ENOSE_NOTIFY",
        help="Send alerts here, such as ntfys://ntfy.sh/TOPIC. You can give several.",
    ),
]
Webhook = Annotated[
    str | None, typer.Option(metavar="URL", envvar="ENOSE_WEBHOOK", help="Post alerts here as JSON.")
]
Heartbeat = Annotated[
    str | None,
    typer.Option(
        metavar="URL", envvar="ENOSE_HEARTBEAT", help="Call this each minute while the monitor works."
    ),
]

# Of recordings and models.
ModelFile = Annotated[str, typer.Argument(metavar="MODEL", help="A model file, or a shipped model's name.")]
ModelOutput = Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The file to write.")]
Data = Annotated[
    list[Path],
    typer.Argument(
        metavar="DATA...", help="Recordings. Give each day, place or device as its own folder or file."
    ),
]
Channels = Annotated[
    str | None, typer.Option(metavar="A,B", help="The columns to use. [default: the gas sensors]")
]
FitBoard = Annotated[
    str | None, typer.Option("--board", metavar="BOARD", help="Make the model small enough for this board.")
]
Seed = Annotated[
    int, typer.Option(min=0, max=2**31, metavar="N", help="The same data and seed give the same model.")
]

# Of reading files: each setting's option, its placeholder and its help.
READING = {
    "settings": ("--settings", "FILE", "Take the options below from this file. [default: enose-data.toml]"),
    "label_column": ("--label-column", "NAME", "The column that holds the class, or none."),
    "time_column": ("--time-column", "NAME", "The column that holds the time, or none."),
    "time_unit": ("--time-unit", "UNIT", "The unit of the time column: us, ms, s, min, h or d."),
    "period": ("--period", "1s", "The time between the rows of a file that has no times."),
    "id_column": ("--id-column", "NAME", "The column that numbers the exposures, or none."),
    "phase_column": ("--phase-column", "NAME", "The column that holds the phase, or none."),
    "sitting_column": ("--sitting-column", "NAME", "The column that names the day or device, or none."),
    "names": ("--names", "A,B", "Name all the columns in order, or rename some with OLD=NEW."),
    "ignore": ("--ignore", "A,B", "Leave these columns out."),
    "sheet": ("--sheet", "NAME", "Read only this sheet or device."),
    "markers": ("--marker", "PHASE=TEXT", "This text starts this phase. Repeat it for each phase."),
    "name_pattern": ("--name-pattern", "REGEX", "Take the groups `label` and `sitting` from a file's name."),
    "labels_file": ("--labels-file", "FILE", "A table with the label of each file."),
    "rows": ("--rows", "samples|series", "Say whether the rows are separate samples or one log."),
    "window": ("--window", "30min", "Cut long logs into windows of this time or number of rows."),
    "missing": ("--missing", "NUMBER", "A code for no reading, such as -200. You can give several."),
}
Command = Callable[..., None]


def board_changes(
    node: str | None, broker: str | None, user: str | None, ca_file: str | None
) -> dict[str, str | None]:
    """The keys of a board file that these options set."""
    return {"node": node, "mqtt.broker": broker, "mqtt.user": user, "mqtt.ca_file": ca_file}


def recipe_list() -> str:
    """Return the shipped recipes for a help page. The first line of each file says what it does."""
    paths = [shipped.PLACES["recipe"][0] / f"{name}.toml" for name in shipped.names("recipe")]
    lines = [f"  {path.stem:<16}{path.read_text('utf-8').splitlines()[0].lstrip('# ')}" for path in paths]
    return "\n".join(["\b", "Recipes:", *lines])  # `\b` keeps the lines as they are


def of_kinds(name: str) -> Callable[[Command], Command]:
    """Give the command `name` the options that kinds of model declare."""
    declared = {key: one for kind in tasks.kinds().values() for key, one in kind.options.items()}
    return _adding(
        {
            key: Annotated[str | None, typer.Option(metavar=option.metavar, help=option.help)]
            for key, option in declared.items()
            if name in option.commands
        }
    )


def of_reading(*without: str) -> Callable[[Command], Command]:
    """Give a command the options that say how files are read."""
    kinds = {"markers": list[str] | None, "missing": list[float] | None}
    return _adding(
        {
            key: Annotated[kinds.get(key, str | None), typer.Option(flag, metavar=metavar, help=text)]
            for key, (flag, metavar, text) in READING.items()
            if key not in without
        }
    )


def _adding(hints: Mapping[str, object]) -> Callable[[Command], Command]:
    """Show these options to typer, in place of the `**options` that the command takes them in."""

    def decorate(command: Command) -> Command:
        own = [one for one in inspect.signature(command).parameters.values() if one.kind != one.VAR_KEYWORD]
        more = [
            inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)
            for key, hint in hints.items()
        ]
        command.__signature__ = inspect.Signature(own + more)  # type: ignore[attr-defined]
        return command

    return decorate
