"""The arguments and options that commands share."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated

import typer

from enose_host import tasks

# Of a node.
Board = Annotated[str, typer.Argument(help="A board file, or a shipped board's name.")]
Models = Annotated[
    list[str] | None, typer.Option("--model", help="A model file, or a shipped model's name. Repeatable.")
]
Node = Annotated[str | None, typer.Option(help="The node's name on the broker. [default: the board's]")]
Broker = Annotated[str | None, typer.Option(metavar="URL", help="mqtt://HOST:PORT or mqtts://HOST:PORT.")]
User = Annotated[
    str | None,
    typer.Option(envvar="ENOSE_MQTT_USER", help="The login at the broker. Set ENOSE_MQTT_PASSWORD too."),
]
NodeBroker = Annotated[
    str | None, typer.Option(metavar="URL", envvar="ENOSE_BROKER", help="The node's broker.")
]
Timeout = Annotated[str, typer.Option(metavar="20s", help="How long to wait for a reply.")]
CaFile = Annotated[str | None, typer.Option(metavar="FILE", help="The CA that signed the broker, in PEM.")]

# Of recordings and models.
ModelFile = Annotated[str, typer.Argument(help="A model file, or a shipped model's name.")]
ModelOutput = Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")]
Data = Annotated[
    list[Path],
    typer.Argument(help="Folders or files of recordings. Each is one sitting: a day, place or device."),
]
Channels = Annotated[
    str | None, typer.Option(metavar="A,B", help="Columns to use. [default: the smell channels]")
]
FitBoard = Annotated[str | None, typer.Option(help="Fit the model to this board's memory.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="The same data and seed give the same model.")]

# Of reading files: each setting's option, its placeholder and its help.
READING = {
    "settings": ("--settings", "FILE", "How to read the data. [default: enose-data.toml beside it]"),
    "label_column": ("--label-column", "NAME", "The column that holds the class, or none."),
    "time_column": ("--time-column", "NAME", "The column that holds the time, or none."),
    "time_unit": ("--time-unit", "UNIT", "The unit of a time in numbers: us, ms, s, min, h or d."),
    "period": ("--period", "1s", "The time between the rows of a file that has no times."),
    "id_column": ("--id-column", "NAME", "The column that tells the exposures in a file apart, or none."),
    "phase_column": ("--phase-column", "NAME", "The column that holds the phase, or none."),
    "sitting_column": ("--sitting-column", "NAME", "The column that names the day or device, or none."),
    "names": ("--names", "A,B", "A name for each column in order, or some as OLD=NEW."),
    "ignore": ("--ignore", "A,B", "Columns to leave out."),
    "sheet": ("--sheet", "NAME", "The one sheet or device to read."),
    "markers": ("--marker", "PHASE=TEXT", "A marker line or a cell that starts a phase. Repeatable."),
    "name_pattern": ("--name-pattern", "REGEX", "Finds the groups `label` and `sitting` in a file's name."),
    "labels_file": ("--labels-file", "FILE", "A table with the label of each file."),
    "rows": ("--rows", "samples|series", "Whether each row is a sample of its own."),
    "window": ("--window", "30min", "Cut long logs into windows of this time or number of rows."),
    "missing": ("--missing", "NUMBER", "A value that means missing, such as -200. Repeatable."),
}
Command = Callable[..., None]


def board_changes(
    node: str | None, broker: str | None, user: str | None, ca_file: str | None
) -> dict[str, str | None]:
    """The keys of a board file that these options set."""
    return {"node": node, "mqtt.broker": broker, "mqtt.user": user, "mqtt.ca_file": ca_file}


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
