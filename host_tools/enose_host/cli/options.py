"""The arguments and options that commands share."""

import inspect
from collections.abc import Callable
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
User = Annotated[str | None, typer.Option(help="The login at the broker. Set ENOSE_MQTT_PASSWORD too.")]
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
Missing = Annotated[
    list[float] | None, typer.Option(help="A value that means missing, such as -200. Repeatable.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="The same data and seed give the same model.")]


def board_changes(
    node: str | None, broker: str | None, user: str | None, ca_file: str | None
) -> dict[str, str | None]:
    """The keys of a board file that these options set."""
    return {"node": node, "mqtt.broker": broker, "mqtt.user": user, "mqtt.ca_file": ca_file}


def of_kinds(name: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give the command `name`, in place of its `**options`, the options that kinds of model declare."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        *parameters, rest = inspect.signature(command).parameters.values()
        declared = {key: one for kind in tasks.kinds().values() for key, one in kind.options.items()}
        for key, option in declared.items():
            if name in option.commands:
                hint = Annotated[str | None, typer.Option(metavar=option.metavar, help=option.help)]
                parameters.append(inspect.Parameter(key, rest.KEYWORD_ONLY, default=None, annotation=hint))
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return command

    return decorate
