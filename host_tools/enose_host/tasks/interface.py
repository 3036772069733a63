"""What the API asks of each kind of model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from enose.errors import EnoseError
from enose.model.compatibility import channel_key
from enose.model.file import Model
from enose.types import Table
from enose_host.data.dataset import Dataset
from enose_host.data.recording import Recording
from enose_host.tasks import kinds
from enose_host.training.job import Job
from enose_host.training.recipes import Recipe
from enose_host.wording import listed

if TYPE_CHECKING:
    from enose_host.tasks.page import Section


@dataclass
class Trial:
    """A model, the recordings that trained it, and those that test it."""

    training: list[Recording]
    test: list[Recording]
    model: Model


@dataclass
class Findings:
    """What an evaluation found, or what a method's `analyse` adds to that."""

    sections: Callable[[], list["Section"]]  # of the report; they are drawn only when asked for
    text: str = ""
    facts: Table = field(default_factory=dict)  # for JSON. `methods` has a row for each recipe and baseline
    title: str = ""


class Task(Protocol):
    """`TASK` in a kind's module `task`. It inherits these defaults. Each `job` is the one from `prepare`."""

    def prepare(self, found: Dataset, job: Job, options: Table) -> Job:
        """Apply the kind's own options. This may change `found.channels`, and sets `found.summary`."""
        found.summary = f"Channels: {listed(found.channels)}"
        return job

    def check(self, recordings: Sequence[Recording], recipe: Recipe) -> None:
        """Refuse recordings that this recipe cannot learn from."""
        return

    def describe(self, model: Model) -> str:
        """A few words, such as "3 classes from 9 recordings"."""

    def evaluate(self, found: Dataset, test: list[Recording], recipes: list[Recipe], job: Any) -> Findings:
        """Split the data, and score the recipes on that one split. The first gets the whole report."""

    def calibrate(self, model: Model, files: list[Recording], job: Job, options: Table) -> tuple[Model, str]:
        """The adapted model, and a sentence on what that gained."""
        raise EnoseError(f"{kinds()[model.kind].title} is not calibrated: train it on the newer data")


def shared_columns(files: Sequence[Recording]) -> list[str]:
    """Return the columns of numbers that every file has, as the first file spells them."""
    keys = [set(map(channel_key, channels)) for channels in {one.channels for one in files}]
    return [name for name in files[0].channels if all(channel_key(name) in own for own in keys)]


def find_task(kind: str) -> Task:
    return import_module(f"enose_host.tasks.{kind}.task").TASK
