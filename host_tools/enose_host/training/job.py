"""What a training method is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

from enose.types import Table
from enose_host.data.dataset import Progress
from enose_host.training.kind import Kind


@dataclass(frozen=True)
class Job:
    """The user's choices other than the recipe, and the way to tell the user of notes and progress."""

    board: Table | None = None  # the model must fit its memory
    budget_bytes: int | None = None  # what the stages may take there; `train` works this out
    seed: int = 0
    say: Callable[[str], None] = lambda text: None
    progress: Progress = lambda step, done, total: None

    def quiet(self, step: str = "") -> Self:
        """The job for one of many fits. It gives no notes, and shows progress only under the name `step`."""

        def progress(_: str, done: int, total: int) -> None:
            if step:
                self.progress(step, done, total)

        return replace(self, say=lambda text: None, progress=progress)


@dataclass
class Draft:
    """A fitted model, before it is packed.

    A stage is a dict of `kind`, JSON values, and 1-D or 2-D arrays of floats or of 8 or 16-bit integers.
    """

    kind: Kind
    stages: list[Table]
    labels: list[str] = field(default_factory=list)
    needs_baseline: bool = False
    any_period: bool = False  # the stages work at any sample period
    exposure_rows: int = 0  # `train` measures these two: see docs/formats.md
    clean_air: Table | None = None
    about: Table = field(default_factory=dict)  # provenance; a model that follows a log needs `row_ms`
    vectors: list[Table] = field(default_factory=list)  # by default `train` makes them
