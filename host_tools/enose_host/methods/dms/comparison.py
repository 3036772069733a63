"""The comparison of classifiers on dispersion plots: its splits and its scores."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from enose_host.data.recording import Array, Recording
from enose_host.methods.dms import cropping
from enose_host.training.job import Job

if TYPE_CHECKING:
    from enose_host.tasks.page import Section

MOST_GROUPS = 10  # more groups than this are held out several at a time


@dataclass
class Comparison:
    scans: list[Recording]
    settings: Any
    scores: dict[str, dict[str, list[float]]]  # by split, then by classifier: each fold's accuracy
    notes: list[str]

    def table(self) -> list[list[str]]:
        """A header, then a row a classifier: the mean and deviation of its folds, in percent."""
        names = next(iter(self.scores.values()), {})
        cells = [
            [
                f"{100 * np.mean(split[name]):.1f} ± {100 * np.std(split[name]):.1f}"
                for split in self.scores.values()
            ]
            for name in names
        ]
        return [["Classifier", *self.scores], *([name, *row] for name, row in zip(names, cells, strict=True))]

    def sections(self) -> list["Section"]:
        from enose_host.methods.dms.report import sections

        return sections(self)


def compare(scans: list[Recording], settings: Any, job: Job) -> Comparison:
    """By repeated stratified folds and by leaving one group out. Each fold learns its own crop."""
    from enose_host.methods.dms import classifiers

    available = classifiers.available()
    labels = np.array([str(scan.label) for scan in scans])
    splits, notes = _splits(scans, labels, settings, job.seed)
    if splits and len(available) < 6:
        notes.append("The MLP, CNN and LSTM were left out: they need PyTorch, from enose[deep].")
    scores: dict[str, dict[str, list[float]]] = {split: {name: [] for name in available} for split in splits}
    folds = [(split, held) for split, masks in splits.items() for held in masks]
    quiet = replace(job, progress=Job.progress)
    for done, (split, held) in enumerate(folds):
        job.progress("Comparing classifiers", done, len(folds))
        training, test = ([scans[i] for i in np.flatnonzero(side)] for side in (~held, held))
        fold = classifiers.Fold(training, test, settings, quiet)
        for name, classify in available.items():
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of classes with one scan
                scores[split][name].append(float(np.mean(fold.labels[classify(fold)] == labels[held])))
    return Comparison(scans, settings, scores, notes)


def _splits(
    scans: list[Recording], labels: Array, settings: Any, seed: int
) -> tuple[dict[str, list[Array]], list[str]]:
    """For each kind of split, masks of the scans to hold out; and notes on a kind that cannot be made."""
    if not settings.repeats:
        return {}, []
    rng = np.random.default_rng(seed)
    dealt = [list(_held(_deal(labels, settings.folds, rng), labels)) for _ in range(settings.repeats)]
    kind, groups = cropping.groups(scans)
    splits = {
        f"{len(dealt[0])} stratified folds x {settings.repeats}": [held for one in dealt for held in one],
        f"Leaving out a {kind}": list(_held(groups % MOST_GROUPS, labels)),
    }
    notes = ["No group could be left out: give each day or flow rate as its own DATA, with every class."]
    return {name: masks for name, masks in splits.items() if masks}, [] if all(splits.values()) else notes


def _deal(labels: Array, folds: int, rng: np.random.Generator) -> Array:
    """Stratified, also where a class has fewer scans than there are folds."""
    order = np.lexsort((rng.random(len(labels)), labels))
    return np.argsort(order) % folds


def _held(groups: Array, labels: Array) -> Iterator[Array]:
    """Each group in turn. Scans whose class is in no other group stay to train."""
    for group in np.unique(groups):
        held = (groups == group) & np.isin(labels, labels[groups != group])
        if held.any() and len(set(labels[groups != group])) > 1:
            yield held
