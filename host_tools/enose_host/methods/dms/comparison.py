"""The comparison of classifiers on dispersion plots: its splits and its scores."""

import warnings
from itertools import compress

import numpy as np

from enose_host.data.folds import MOST_GROUPS, deal, hold_out
from enose_host.data.recording import Array, Recording
from enose_host.methods.dms import classifiers, cropping, report
from enose_host.methods.dms.report import Scores
from enose_host.tasks.interface import Findings, Trial
from enose_host.training.job import Job
from enose_host.wording import aligned


def analyse(trials: list[Trial], settings: cropping.PlotSettings, job: Job) -> Findings:
    """The comparison makes its own folds of the training scans."""
    scans = list(dict.fromkeys(scan for trial in trials for scan in trial.training))
    scores, notes = compare(scans, settings, job)
    text = "\n".join([aligned(report.table(scores)), *notes] if scores else notes)
    return Findings(lambda: report.sections(scans, settings, scores, notes), text, {"comparison": scores})


def compare(scans: list[Recording], settings: cropping.PlotSettings, job: Job) -> tuple[Scores, list[str]]:
    """Score each classifier by stratified folds and by leaving out a group. Each fold learns its own crop."""
    available, labels = classifiers.available(), np.array([str(scan.label) for scan in scans])
    splits, notes = _splits(scans, labels, settings, job.seed)
    if splits and "LSTM" not in available:
        notes.append("The MLP, CNN and LSTM were left out: they need PyTorch, from enose[deep].")
    scores: Scores = {split: {name: [] for name in available} for split in splits}
    folds = [(split, held) for split, masks in splits.items() for held in masks]
    for done, (split, held) in enumerate(folds):
        job.progress("Comparing classifiers", done, len(folds))
        training, test = (list(compress(scans, side)) for side in (~held, held))
        fold = classifiers.PlotFold(training, test, settings, job.quiet())
        for name, classify in available.items():
            with warnings.catch_warnings(action="ignore"):  # about classes with one scan
                scores[split][name].append(
                    float(np.mean(np.array(fold.labels)[classify(fold)] == labels[held]))
                )
    return scores, notes


def _splits(
    scans: list[Recording], labels: Array, settings: cropping.PlotSettings, seed: int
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
