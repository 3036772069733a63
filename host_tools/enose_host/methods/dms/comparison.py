"""The comparison of classifiers on dispersion plots: its splits and its scores."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from enose_host.data.folds import MOST_GROUPS, deal, hold_out
from enose_host.data.recording import Array, Recording
from enose_host.methods.dms import classifiers, cropping, report
from enose_host.tasks.interface import Findings, Trial
from enose_host.training.job import Job
from enose_host.wording import aligned


@dataclass
class Comparison:
    scores: dict[str, dict[str, list[float]]]  # by split, then by classifier: each fold's accuracy
    notes: list[str]

    def table(self) -> list[list[str]]:
        """A header, then a row for each classifier: the mean and deviation of its folds, in percent."""
        names = next(iter(self.scores.values()), {})
        cells = [
            [
                f"{100 * np.mean(split[name]):.1f} ± {100 * np.std(split[name]):.1f}"
                for split in self.scores.values()
            ]
            for name in names
        ]
        return [["Classifier", *self.scores], *([name, *row] for name, row in zip(names, cells, strict=True))]


def analyse(trials: list[Trial], settings: Any, job: Job) -> Findings:
    """The comparison makes its own folds of the training scans."""
    scans = list(dict.fromkeys(scan for trial in trials for scan in trial.training))
    found = compare(scans, settings, job)
    text = "\n".join([aligned(found.table()), *found.notes] if found.scores else found.notes)
    return Findings(
        lambda: report.sections(scans, settings, found.scores, found.table(), found.notes),
        text,
        {"comparison": found.scores},
    )


def compare(scans: list[Recording], settings: Any, job: Job) -> Comparison:
    """By repeated stratified folds and by leaving one group out. Each fold learns its own crop."""
    available = classifiers.available()
    labels = np.array([str(scan.label) for scan in scans])
    splits, notes = _splits(scans, labels, settings, job.seed)
    if splits and len(available) < 6:
        notes.append("The MLP, CNN and LSTM were left out: they need PyTorch, from enose[deep].")
    scores: dict[str, dict[str, list[float]]] = {split: {name: [] for name in available} for split in splits}
    folds = [(split, held) for split, masks in splits.items() for held in masks]
    for done, (split, held) in enumerate(folds):
        job.progress("Comparing classifiers", done, len(folds))
        training, test = ([scans[i] for i in np.flatnonzero(side)] for side in (~held, held))
        fold = classifiers.PlotFold(training, test, settings, job.quiet())
        for name, classify in available.items():
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of classes with one scan
                scores[split][name].append(float(np.mean(fold.labels[classify(fold)] == labels[held])))
    return Comparison(scores, notes)


def _splits(
    scans: list[Recording], labels: Array, settings: Any, seed: int
) -> tuple[dict[str, list[Array]], list[str]]:
    """For each kind of split, masks of the scans to hold out; and notes on a kind that cannot be made."""
    if not settings.repeats:
        return {}, []
    rng = np.random.default_rng(seed)
    dealt = [list(hold_out(labels, deal(labels, settings.folds, rng))) for _ in range(settings.repeats)]
    kind, groups = cropping.days(scans)
    splits = {
        f"{len(dealt[0])} stratified folds x {settings.repeats}": [held for one in dealt for held in one],
        f"Leaving out a {kind}": list(hold_out(labels, groups % MOST_GROUPS)),
    }
    notes = ["No group could be left out: give each day or flow rate as its own DATA, with every class."]
    return {name: masks for name, masks in splits.items() if masks}, [] if all(splits.values()) else notes
