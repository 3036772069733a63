"""A kind of model, as the command line and the model file see it. This module imports nothing slow."""

from dataclasses import dataclass, field
from typing import Literal

from enose.types import Table


@dataclass(frozen=True)
class Option:
    """An option that only one kind of model takes. It becomes a keyword of the API and a `--flag`."""

    metavar: str
    help: str
    commands: tuple[str, ...] = ("train", "evaluate")
    recipe: str | None = None  # the default recipe when this option is given
    setting: str | None = None  # the reading setting that also gets its value


@dataclass(frozen=True)
class Kind:
    """A kind whose data decides `follows` or `outputs` declares "log" here, so that it is given whole files.

    Its method then puts `dataclasses.replace(KIND, follows=..., outputs=...)` in the draft.
    """

    name: str  # its folder in `tasks`
    title: str  # for messages, such as "a classifier"
    follows: Literal["exposures", "log"]
    outputs: list[Table]  # see docs/formats.md
    tested: tuple[str, ...]  # the fields of a result that test vectors pin
    tolerance: float  # of those that are numbers, as a share of 1 plus their size
    options: dict[str, Option] = field(default_factory=dict)
