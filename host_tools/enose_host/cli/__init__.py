"""The `enose` command line. Each command is a module, which imports what is slow only when it runs."""

import sys
from importlib import import_module
from typing import Annotated

import typer

from enose import __version__
from enose.errors import EnoseError

COMMANDS = [
    "demo",
    "record",
    "cure",
    "train",
    "evaluate",
    "calibrate",
    "predict",
    "inspect",
    "run",
    "doctor",
    "deploy",
    "flash",
    "monitor",
    "send",
    "teach",
]
EXTRAS = {
    "pi": "gpiozero lgpio spidev",
    "host": "amqtt apprise matplotlib mpremote mpy_cross pandas pydantic python_calamine scipy sklearn "
    "starlette tensorly uvicorn",
    "deep": "torch",
}


def _show_version(asked: bool) -> None:
    if asked:
        print(f"enose {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """An electronic nose. Record smells, train a small model, run it on a node, and watch the results.

    Start with `enose demo`, which needs no hardware. `enose COMMAND --help` explains one command.
    """


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for name in [word for word in sys.argv[1:2] if word in COMMANDS] or COMMANDS:
        module = import_module(f"{__name__}.{name}")
        summary = module.command.__doc__.partition(".")[0] + "."
        app.command(name, short_help=summary, epilog=getattr(module, "EPILOG", None))(module.command)
    return app


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        build_app()(prog_name="enose")
    except EnoseError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except MemoryError:
        sys.exit("error: this computer has run out of memory. Use fewer files, rows or channels")
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        for extra, packages in EXTRAS.items():
            if package in packages.split():
                sys.exit(
                    f"error: this needs {package}, from the extra enose[{extra}]. "
                    f'Run: {sys.executable} -m pip install "enose[{extra}]"'
                )
        raise
