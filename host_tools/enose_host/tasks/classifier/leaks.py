"""Leak controls: things that cannot smell the sample, and so should not be able to name it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import binom, rankdata
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.tree import DecisionTreeClassifier

from enose_host.data import shapes
from enose_host.data.features import statistics
from enose_host.data.folds import Fold
from enose_host.data.names import CLIMATE, roles
from enose_host.data.recording import Array, Recording
from enose_host.tasks.classifier import near_copies
from enose_host.tasks.classifier.scores import Rate
from enose_host.tasks.interface import shared_columns

FALSE_ALARMS = 0.002  # how often luck alone may flag a control
MARGIN = 0.1  # of the way from chance to perfect: a smaller leak does not matter
TIME_MARGIN = 0.5  # even classes that take turns follow the clock a little
MIN_COPIES = 0.15  # of the tested recordings
GIVEAWAY = 0.95  # one column that scores this is suspect, if the others together score under REST
REST = 0.85
SUSPECTS = 3
ONSET_RISE = 4  # a ramp from the first row only doubles when its time does
MIX = (
    "can tell the classes apart, so the model may be recognising when or where they were recorded. "
    "Record the classes in mixed order, on several days, and give each day as its own DATA."
)


@dataclass
class Control:
    name: str
    rate: Rate | None = None  # None where the recordings do not allow it
    chance: float = 0.0
    leaks: bool = False
    finding: str = ""  # what was measured, where it is more than a score beside chance
    warning: str = ""  # for a leak that mixing the classes does not cure

    def __str__(self) -> str:
        if not self.rate:
            return f"not run: {self.finding or 'the recordings have none'}"
        finding = self.finding or f"{self.rate.share:.0%} right, where chance is {self.chance:.0%}"
        return f"{finding}: {'LEAK' if self.leaks else 'no leak seen'}"


def controls(
    whole: Sequence[Recording], recordings: Sequence[Recording], folds: Sequence[Fold], seed: int
) -> list[Control]:
    """Run every control. `whole` are the `recordings` with all the columns of their files."""
    return [
        climate_alone(whole, folds, seed),
        baseline_alone(recordings, folds, seed),
        time_alone(recordings, folds),
        one_column(recordings, folds, seed),
        copies(recordings, folds),
    ]


def warnings(found: Sequence[Control]) -> list[str]:
    """Return a sentence for each cause of a leak."""
    confounded = " and ".join(one.name for one in found if one.leaks and not one.warning)
    causes = [f"{confounded} {MIX}" if confounded else "", *(one.warning for one in found if one.leaks)]
    return [f"Do not trust this score: {cause}" for cause in causes if cause]


def climate_alone(recordings: Sequence[Recording], folds: Sequence[Fold], seed: int) -> Control:
    """Name the class from each recording's first climate values, before the sample can have changed them."""
    shared = shared_columns(recordings)
    names = [name for name, kind in zip(shared, roles(shared), strict=True) if kind in CLIMATE]
    features = None
    if names:
        columns = (recording.select(names).values for recording in recordings)
        features = np.array([values[np.isnan(values).sum(axis=1).argmin()] for values in columns])
    return _probe("climate alone", features, recordings, folds, seed)


def baseline_alone(recordings: Sequence[Recording], folds: Sequence[Fold], seed: int) -> Control:
    """Name the class from the clean air before it: the baseline phase, or else the flat first rows."""
    features = None
    if all(len(recording.baseline) for recording in recordings):
        features = np.array([recording.baseline.mean(axis=0) for recording in recordings])
    elif rows := _clean_rows(recordings):
        features = np.array([recording.exposure[:rows].mean(axis=0) for recording in recordings])
    return _probe("clean air alone", features, recordings, folds, seed)


def time_alone(recordings: Sequence[Recording], folds: Sequence[Fold]) -> Control:
    """Name the class from the clock, from the time since the file's start, or from the place in the file."""
    name = "time or order alone"
    files = [re.sub(r"(#\d+)?(@\d+)?$", "", one.source) for one in recordings]
    starts = np.array([np.nan if one.time_s is None else np.fmin.reduce(one.time_s) for one in recordings])
    first: dict[str, int] = {}
    firsts = np.array([first.setdefault(file, index) for index, file in enumerate(files)])
    clocks = [starts, starts - starts[firsts]] if not np.isnan(starts).any() else []
    # A table of samples is often sorted by class afterwards. Its order counts only if the readings follow it.
    if not clocks and (not recordings[0].row_is_sample or _follow_their_order(recordings)):
        clocks = [np.arange(len(files)) - firsts]
    clocks = [rankdata(clock, method="dense")[:, None] for clock in clocks if np.ptp(clock)]
    if not clocks:
        return Control(name, finding="the recordings do not show when they were made")
    return max((_by_cuts(name, clock, recordings, folds, TIME_MARGIN) for clock in clocks), key=_share)


def one_column(recordings: Sequence[Recording], folds: Sequence[Fold], seed: int) -> Control:
    """Look for a channel that names the class alone, while the other channels together cannot."""
    name, channels = "one column alone", recordings[0].channels
    if len(channels) < 2:
        return Control(name, finding="there is only one channel")
    means = np.array([one.exposure.mean(axis=0) for one in recordings])
    alone = {
        channels[place]: _by_cuts(name, means[:, [place]], recordings, folds, MARGIN)
        for place in _most_telling(means, _labels(recordings))
    }
    best = max(alone, key=lambda channel: _share(alone[channel]))
    found = replace(alone[best], leaks=False, finding=f"the best, {best}, is {_share(alone[best]):.0%} right")
    suspects = [channel for channel, one in alone.items() if one.leaks and _share(one) >= GIVEAWAY]
    if not suspects or len(suspects) == len(alone):
        return found
    others = [channel for channel in channels if channel not in suspects]
    rest = _share(
        _probe(name, statistics([one.select(others) for one in recordings]), recordings, folds, seed)
    )
    warning = (
        f"{' and '.join(suspects)} alone gives the classes away, and the other channels do not. "
        f"Unless it is a real sensor, leave it out with --ignore {','.join(suspects)}."
    )
    finding = f"{found.finding}, and the others together {rest:.0%}"
    return replace(found, leaks=rest < REST, finding=finding, warning=warning)


def copies(recordings: Sequence[Recording], folds: Sequence[Fold]) -> Control:
    """Count the tested recordings that have a near-copy among the training ones."""
    rate = Rate.of(near_copies.find(recordings, folds))
    return Control(
        "near-duplicates",
        rate,
        leaks=rate.hits > 2 and rate.share >= MIN_COPIES,
        finding=f"{rate.hits} of {rate.count} tested have one in training",
        warning="many tested recordings are near-duplicates of training ones, so the model only has to "
        "remember them. Keep one of each, or give the whole logs and cut them with --window.",
    )


def _follow_their_order(samples: Sequence[Recording]) -> bool:
    return shapes.smoothness(_labels(samples), np.array([one.exposure[0] for one in samples])) > 0


def _most_telling(means: Array, labels: Array) -> list[int]:
    """Return the channels whose order of values differs most between the classes."""
    ranks = rankdata(means, axis=0)
    spread = sum(ranks[labels == label].var(axis=0) * np.sum(labels == label) for label in set(labels))
    return np.argsort(np.where(np.ptp(ranks, axis=0) > 0, spread, np.inf))[:SUSPECTS].tolist()


def _clean_rows(recordings: Sequence[Recording]) -> int:
    """Return how many first rows are surely before the smell, in recordings that are flat and then rise."""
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
        return Control(name)
    trees = ExtraTreesClassifier(100, random_state=seed)
    return _scored(name, trees, np.nan_to_num(features), _labels(recordings), folds, MARGIN)


def _by_cuts(
    name: str, feature: Array, recordings: Sequence[Recording], folds: Sequence[Fold], margin: float
) -> Control:
    """Score one feature that is cut into as many ranges as there are classes."""
    labels = _labels(recordings)
    tree = DecisionTreeClassifier(max_leaf_nodes=max(2, len(set(labels))), random_state=0)
    return _scored(name, tree, feature - np.median(feature), labels, folds, margin)


def _scored(
    name: str,
    model: DecisionTreeClassifier,
    features: Array,
    labels: Array,
    folds: Sequence[Fold],
    margin: float,
) -> Control:
    right, tested = [], []
    for training, test in folds:
        model.fit(features[training], labels[training])
        known = np.array(test)[np.isin(labels[test], model.classes_)]
        right += list(model.predict(features[known]) == labels[known])
        tested += list(labels[known])
    rate, chance = Rate.of(right), _chance(tested)
    is_beyond_luck = binom.sf(rate.hits - 1, rate.count, chance) < FALSE_ALARMS
    return Control(name, rate, chance, bool(is_beyond_luck and rate.share >= chance + margin * (1 - chance)))


def _labels(recordings: Sequence[Recording]) -> Array:
    return np.array([str(recording.label).casefold() for recording in recordings])


def _share(control: Control) -> float:
    return control.rate.share if control.rate else 0.0


def _chance(labels: list[str]) -> float:
    """Return the best score without information, which is to guess the commonest label every time."""
    return max(Counter(labels).values()) / len(labels)
