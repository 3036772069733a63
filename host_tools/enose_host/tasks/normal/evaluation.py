"""What a model of usual air says of runs or exposures that it did not train on."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from enose.errors import EnoseError
from enose.model.file import Model
from enose.types import Table
from enose_host.data.prediction import Judge, follow
from enose_host.data.recording import Array, Recording
from enose_host.tasks.curve.job import CurveJob
from enose_host.tasks.normal import inputs

TRAINED_SHARE = 0.75  # of a single run
Split = tuple[list[Recording], list[Recording]]  # training and test


@dataclass
class Answers:
    """A model's answers for the sample rows of one log, or for separate exposures."""

    name: str
    lines: list[Table]  # each has an answer, and the `label` that the data gives it

    def column(self, key: str) -> Array:
        return np.array([line[key] for line in self.lines])

    def alarms(self) -> list[Table]:
        """Return each stretch of unusual air in a log, with the channels that were named most often."""
        edges = np.flatnonzero(np.diff(np.r_[False, self.column("unusual"), False])).reshape(-1, 2)
        found = []
        for lines in (self.lines[start:end] for start, end in edges):
            named = Counter(tuple(line["channels"]) for line in lines).most_common(1)[0][0]
            hours = {"from_h": lines[0]["hours"], "to_h": lines[-1]["hours"]}
            found.append({"log": self.name, **hours, "channels": list(named)})
        return found


def of_log(model: Model, log: Recording) -> Answers:
    labels = [""] * len(log.values) if log.row_labels is None else log.row_labels.tolist()
    lines = [line | {"label": label} for line, label in zip(follow(model, log), labels, strict=True)]
    if all(line["score"] is None for line in lines):
        raise EnoseError(f"the model has no answer for any row of {log.source}")
    return Answers(log.source, [line for line in lines if line["score"] is not None])


def of_exposures(model: Model, exposures: list[Recording]) -> Answers:
    judge = Judge(model)
    lines = [judge(one) | {"file": one.source, "label": one.label or ""} for one in exposures]
    return Answers("exposures", [line for line in lines if line["score"] is not None])


def log_splits(files: list[Recording], job: CurveJob) -> list[Split]:
    """Return splits that hold out whole runs, or else the end of the only run."""
    runs = inputs.runs(files, job.quiet())
    if len(runs) > 1:
        return _held_out([*runs], np.array_split(np.arange(len(runs)), min(len(runs), inputs.MOST_FOLDS)))
    cut = round(TRAINED_SHARE * len(runs[0].values))
    return [([runs[0].take(slice(cut))], [inputs.rest_of(runs[0], cut)])]


def exposure_splits(exposures: list[Recording]) -> list[Split]:
    if len(exposures) < 2:
        raise EnoseError("one reference cannot be held out: give more, or other exposures with --test")
    return _held_out(exposures, inputs.folds(exposures))


def _held_out(items: list[Recording], folds: list[Array]) -> list[Split]:
    return [
        ([one for i, one in enumerate(items) if i not in held], [items[i] for i in held]) for held in folds
    ]
