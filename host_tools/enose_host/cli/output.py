"""Talking to the user. Results go to standard output; notes and progress go to standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from enose_host.network import password_warning


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def check_login(broker: str | None, user: str | None) -> None:
    """Warn of a password that would cross the network without encryption."""
    if warning := password_warning(broker, user):
        note(warning)


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """Yields `report(step, done, total)`: a bar on a terminal, and elsewhere a line for each step."""
    if not sys.stderr.isatty():
        seen: set[str] = set()

        def line(step: str, done: int, total: int) -> None:
            if step not in seen:
                seen.add(step)
                note(f"{step}...")

        yield line
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task("")
        yield lambda step, done, total: bar.update(
            task, description=escape(step), completed=done, total=total
        )
