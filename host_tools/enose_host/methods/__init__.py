"""Each folder here is one training method, with its settings and its part of the report.

A recipe's `method` names the folder. Its `__init__` is a `training.recipes.Method`, and may also have:

- `analyse(trials, settings, job)`, which gives `Findings` to add to an evaluation;
- for a classifier, `MIN_CLASSES` where that is not 2, and `calibrate(model, exposures, job, clean_air)`.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def on_first_use(module: str, name: str) -> Callable[..., Any]:
    """A function of a module that is slow to import, such as a report, which training does not need."""
    return lambda *arguments: getattr(import_module(f"{__name__}.{module}"), name)(*arguments)
