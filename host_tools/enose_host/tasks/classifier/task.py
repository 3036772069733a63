"""Training, evaluating and calibrating a classifier, as the API asks for them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from enose.errors import EnoseError
from enose.model.file import Model
from enose.types import Table
from enose_host.data.dataset import Dataset
from enose_host.data.labels import check_label_column
from enose_host.data.recording import Recording
from enose_host.tasks.interface import Findings, Task
from enose_host.training.job import Job
from enose_host.training.recipes import Recipe, find_method
from enose_host.wording import counted, listed

MAX_CLASSES = 1000  # a fit's memory grows with their square
DATE = re.compile(r"20\d\d[-_]?[01]\d[-_]?[0-3]\d")
ADVICE = (
    "Put each smell in its own folder, as DATA/LABEL/x.csv, or name a column of labels with --label-column"
)


class ClassifierTask(Task):
    def prepare(self, found: Dataset, job: Job, options: Table) -> Job:
        classes = sorted(Counter(str(recording.label) for recording in found.recordings).items())
        counts = listed(f"{label} ({count})" for label, count in classes)
        found.summary = f"Channels: {listed(found.channels)}\nClasses: {counts}"
        return job

    def check(self, recordings: Sequence[Recording], recipe: Recipe) -> None:
        labels = sorted({str(recording.label) for recording in recordings})
        if len(labels) > MAX_CLASSES:
            raise EnoseError(
                f"there are {len(labels):,} classes, such as '{labels[0]}', and the limit is "
                f"{MAX_CLASSES:,}. Give all the recordings of one smell the same label"
            )
        if getattr(recipe.method, "MIN_CLASSES", 2) < 2:
            return
        check_label_column(recordings)
        if len(labels) < 2:
            raise EnoseError(
                f"there is only one class, '{labels[0]}', and {recipe.name} needs two or more. {ADVICE}. "
                "Or use --recipe factor-map to compare with one reference, "
                "or --recipe barn for an odour curve"
            )
        differ_in_digits = len({re.sub(r"\d", "", label) for label in labels}) == 1
        if differ_in_digits and len(labels) == len(recordings) and all(map(DATE.search, labels)):
            raise EnoseError(
                f"each file would be a class named for its date, such as '{labels[0]}'. {ADVICE}, "
                "or list the labels with --labels-file"
            )

    def describe(self, model: Model) -> str:
        recordings = counted(model.about()["recordings"], "recording")
        return f"{counted(len(model.labels), 'class', 'classes')} from {recordings}"

    def evaluate(self, found: Dataset, test: list[Recording], recipes: list[Recipe], job: Job) -> Findings:
        from enose_host.tasks.classifier import findings  # training need not wait for scikit-learn

        return findings.gather(found, test, recipes, job)

    def calibrate(self, model: Model, files: list[Recording], job: Job, options: Table) -> tuple[Model, str]:
        if options["reference"]:
            from enose_host.tasks.classifier.transfer import transfer

            return transfer(model, files + options["reference"])
        adapt = calibrator(model)
        parts = [part for file in files for part in file.exposures() or [file]]
        usable = [one for one in parts if len(one.exposure) or len(one.baseline)]
        if not usable:
            raise EnoseError("these recordings have no baseline or sample row with a value in every channel")
        revised = adapt(model, usable, job, options["clean_air"], options["trust_labels"])
        return revised, _gain(revised.about()["calibration"])


def calibrator(model: Model) -> Callable[..., Model]:
    """The function that adapts this model to new exposures. Raises if its method has none."""
    # Format 1 did not note the method, and only `auto` ended in this stage.
    name = model.about().get("method") or ("auto" if model.stages[-1]["kind"] == "prototypes" else None)
    adapt: Callable[..., Model] | None = getattr(find_method(name), "calibrate", None) if name else None
    if not adapt:
        raise EnoseError(
            f"only a model of the auto recipe can learn from new exposures, and this is "
            f"{model.about()['recipe']}: train it again with the new recordings as another DATA"
        )
    return adapt


def _gain(record: Table) -> str:
    """What a calibration did, and what could be measured of it."""
    lines = [f"Added {listed(record['added'])}."] if record["added"] else []
    if not record["recordings"]:
        return "The model now knows this clean air. Measuring the gain takes labelled exposures."
    tested = counted(record["tested"], "new recording")
    if "after" in record:
        before, after = record["before"], record["after"]
        lines.append(f"On {tested}, each held out in turn: {before:.0%} right before, {after:.0%} after.")
        if after < 0.5:
            lines.append("That is still poor: record about three exposures of each class.")
    elif record["tested"]:
        lines.append(f"On {tested}: {record['before']:.0%} right before.")
        lines.append("Measuring the gain takes two exposures of a class.")
    return " ".join(lines)


TASK = ClassifierTask()
