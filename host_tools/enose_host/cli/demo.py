import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from enose_host.cli.output import note, progress
from enose_host.signals import on_termination


def command(
    serve: Annotated[
        bool | None, typer.Option(help="Keep the page open at the end. [default: yes, in a terminal]")
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The page's port. [default: any free one]")
    ] = 0,
) -> None:
    """Try enose on a simulated farm.

    It trains some models, runs their nodes through its own broker, and shows the results.
    """
    from enose_host.demo import show

    on_termination()
    at_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    with TemporaryDirectory(prefix="enose-demo-") as folder:
        show.run(Path(folder), port, at_terminal if serve is None else serve, note, progress)
