"""A live odour curve under weather and smoke. The method is in docs/methods/barn.md."""

from typing import Any

from enose_host.methods.barn.fitting import Settings, fit

__all__ = ["KIND", "Settings", "evaluate", "fit"]

KIND = "curve"


def evaluate(*arguments: Any) -> None:
    from enose_host.tasks.curve import study  # late, since it imports both recipes

    study.evaluate(*arguments)
