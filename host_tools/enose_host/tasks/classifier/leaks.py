"""Leak controls: things that cannot smell the sample, and so should not be able to name it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import binom
from sklearn.ensemble import ExtraTreesClassifier

from enose_host.data.folds import Fold
from enose_host.data.names import CLIMATE, roles
from enose_host.data.recording import Array, Recording
from enose_host.tasks.classifier import scores
from enose_host.tasks.classifier.scores import Rate
from enose_host.training.job import Job
from enose_host.training.recipes import Recipe

FALSE_ALARMS = 0.002  # how often luck alone may flag a control
MARGIN = 0.1  # of the way from chance to perfect: a smaller leak does not matter
SHUFFLED_TESTS = 30
ONSET_RISE = 4  # a ramp from the first row only doubles when its time does


@dataclass
class Control:
    name: str
    rate: Rate | None  # None where the recordings do not allow it
    chance: float = 0.0

    @property
    def leaks(self) -> bool:
        if not self.rate or self.rate.share < self.chance + MARGIN * (1 - self.chance):
            return False
        return bool(binom.sf(self.rate.hits - 1, self.rate.count, self.chance) < FALSE_ALARMS)

    def __str__(self) -> str:
        if not self.rate:
            return "not run: the recordings have none"
        finding = "LEAK" if self.leaks else "no leak seen"
        return f"{self.rate.share:.0%} right, where chance is {self.chance:.0%}: {finding}"


def climate_alone(recordings: Sequence[Recording], folds: Sequence[Fold], seed: int) -> Control:
    """From each recording's first climate values, before the sample can have changed them."""
    shared = [
        n for n in recordings[0].channels if all(n.lower() in map(str.lower, r.channels) for r in recordings)
    ]
    names = [name for name, kind in zip(shared, roles(shared), strict=True) if kind in CLIMATE]
    features = None
    if names:
        columns = (recording.select(names).values for recording in recordings)
        features = np.array([values[np.isnan(values).sum(axis=1).argmin()] for values in columns])
    return _probe("climate alone", features, recordings, folds, seed)


def baseline_alone(recordings: Sequence[Recording], folds: Sequence[Fold], seed: int) -> Control:
    """From the clean air before each exposure: its baseline phase, or else its flat first rows."""
    features = None
    if all(len(recording.baseline) for recording in recordings):
        features = np.array([recording.baseline.mean(axis=0) for recording in recordings])
    elif rows := _clean_rows(recordings):
        features = np.array([recording.exposure[:rows].mean(axis=0) for recording in recordings])
    return _probe("clean air alone", features, recordings, folds, seed)


def shuffled_labels(
    recordings: Sequence[Recording], folds: Sequence[Fold], recipe: Recipe, job: Job
) -> Control:
    """The recipe itself, trained on shuffled labels, on as few folds as give a useful count."""
    rng = np.random.default_rng(job.seed)
    outcomes: list[scores.Outcome] = []
    for training, test in folds:
        if len(outcomes) >= SHUFFLED_TESTS:
            break
        mixed = list(recordings)
        # Shuffling the test side too makes the luck of each recording independent of the others'.
        for side in (training, test):
            for index, other in zip(side, rng.permutation(side), strict=True):
                mixed[index] = replace(recordings[index], label=recordings[other].label)
        outcomes += scores.run(mixed, [(training, test)], recipe, job, "Control: shuffled labels")
    labels = [str(outcome.recording.label) for outcome in outcomes if outcome.trained]
    return Control("shuffled labels", scores.accuracy(outcomes), _chance(labels))


def _clean_rows(recordings: Sequence[Recording]) -> int:
    """How many first rows are surely before the smell, where the recordings are flat and then take off."""
    length = int(np.median([len(recording.exposure) for recording in recordings]))
    if length < 12:
        return 0
    starts = [
        one.exposure[:length] - one.exposure[:3].mean(axis=0)
        for one in recordings
        if len(one.exposure) >= length
    ]
    moved = np.median(np.abs(starts), axis=0)
    moved = (moved / np.maximum(moved.max(axis=0), 1e-30)).mean(axis=1)
    flat = [n for n in range(4, length // 2) if moved[2 * n] > ONSET_RISE * moved[: n + 1].max() > 0]
    return max(flat, default=0) // 2


def _probe(
    name: str, features: Array | None, recordings: Sequence[Recording], folds: Sequence[Fold], seed: int
) -> Control:
    if features is None:
        return Control(name, None)
    features = np.nan_to_num(features)
    labels = np.array([str(recording.label).casefold() for recording in recordings])
    right, tested = [], []
    for training, test in folds:
        trees = ExtraTreesClassifier(100, random_state=seed).fit(features[training], labels[training])
        known = np.array(test)[np.isin(labels[test], trees.classes_)]
        right += list(trees.predict(features[known]) == labels[known])
        tested += list(labels[known])
    return Control(name, Rate.of(right), _chance(tested))


def _chance(labels: list[str]) -> float:
    """The best score without information: always guess the commonest label."""
    return max(Counter(labels).values()) / len(labels)
