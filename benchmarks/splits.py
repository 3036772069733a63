"""The scoreboard's tasks: how each public set is divided into training and test recordings."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import permutations
from pathlib import Path

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedKFold

import datasets
from enose_host.data.recording import Recording

PLACES = ("kitchen", "office", "outdoors")
FOLDS = 5


@dataclass
class Split:
    training: list[Recording]
    test: list[Recording]
    examples: list[Recording] = field(default_factory=list)  # labelled, from the test's sitting


@dataclass(frozen=True)
class Task:
    """A task's score is the mean over its splits."""

    source: str  # the set that its recordings come from
    splits: Callable[[Path], list[Split]]


def with_examples(split: Split, each: int, seed: int) -> Split:
    """The split with `each` test recordings of every class, at random, as its examples."""
    labels, rng = np.array([one.label for one in split.test]), np.random.default_rng(seed)
    taken = {
        i for label in np.unique(labels) for i in rng.permutation(np.flatnonzero(labels == label))[:each]
    }
    rest = [one for index, one in enumerate(split.test) if index not in taken]
    return Split(split.training, rest, [split.test[index] for index in sorted(taken)])


def with_few_classes(split: Split, count: int, seed: int) -> Split:
    """The split with only `count` classes, at random, left in its training."""
    kept = np.random.default_rng([count, seed]).permutation(sorted({one.label for one in split.training}))[
        :count
    ]
    return Split([one for one in split.training if one.label in kept], split.test)


def _folds(recordings, splitter, groups=None):
    labels = [one.label for one in recordings]
    return [
        Split([recordings[i] for i in training], [recordings[i] for i in test])
        for training, test in splitter.split(labels, labels, groups)
    ]


def _one_folder(recordings):
    """Training is not told the sittings."""
    return [replace(one, sitting="all") for one in recordings]


def _turns(recordings):
    """For each recording, the number of its sitting among those of its class."""
    own = {one.label: sorted({r.sitting for r in recordings if r.label == one.label}) for one in recordings}
    return [own[one.label].index(one.sitting) for one in recordings]


def _by_turn(recordings, is_test):
    parts = {False: [], True: []}
    for one, turn in zip(recordings, _turns(recordings), strict=True):
        parts[is_test(turn)].append(replace(one, sitting=str(turn)))
    return Split(parts[False], parts[True])


def _one_place(data):
    return [Split(datasets.ai_nose(data, a), datasets.ai_nose(data, b)) for a, b in permutations(PLACES, 2)]


def _two_places(data):
    places = {
        place: [replace(one, sitting=place) for one in datasets.ai_nose(data, place)] for place in PLACES
    }
    return [Split([one for a in PLACES if a != b for one in places[a]], places[b]) for b in PLACES]


def _one_batch(data):
    return [Split(datasets.drift(data, 1), datasets.drift(data, batch)) for batch in range(2, 7)]


def _earlier_batches(data):
    return [
        Split([one for old in range(1, new) for one in datasets.drift(data, old)], datasets.drift(data, new))
        for new in range(3, 7)
    ]


def _home(data):
    recordings = datasets.home(data)
    return _folds(_one_folder(recordings), GroupKFold(FOLDS), [one.sitting for one in recordings])


def _gases(data):
    split = _by_turn(datasets.gases(data), lambda turn: turn >= 2)
    return [Split(_one_folder(split.training), split.test)]


def _hops(data):
    """An exposure is a whole cycle, with its purge. The few fourth sittings are tested with the third."""
    cycles = [replace(one.take(one.phase != "baseline"), phase=None) for one in datasets.hops(data)]
    return [_by_turn(cycles, lambda turn, held=held: min(turn, 2) == held) for held in range(3)]


def _smellnet(data, test):
    return [Split(datasets.smellnet(data, "offline_training"), datasets.smellnet(data, test))]


def _coffee(data):
    return _folds(datasets.coffee(data), StratifiedKFold(FOLDS, shuffle=True, random_state=0))


def _alternate(recordings):
    return [Split(recordings[::2], recordings[1::2])]


def _later_days(board):
    later = [one for day in (1, 2, 3) for one in datasets.simulated(board, day, 1)]
    return [Split(datasets.simulated(board, 0, 5), later)]


OTHER_DAYS = {
    "ai-nose, one place to another": Task("ai-nose", _one_place),
    "ai-nose, two places to the third": Task("ai-nose", _two_places),
    "drift, batch 1 to each of 2 to 6": Task("drift", _one_batch),
    "drift, all earlier batches to each of 3 to 6": Task("drift", _earlier_batches),
    "home, five folds by date": Task("home", _home),
    "gases, two dates a class to the rest": Task("gases", _gases),
    "hops, each sitting held out": Task("hops", _hops),
    "smellnet, to the later nuts": Task("smellnet", lambda data: _smellnet(data, "online_nuts")),
}
SAME_DAY = {
    "smellnet": Task("smellnet", lambda data: _smellnet(data, "offline_testing")),
    "coffee": Task("coffee", _coffee),
}
# These test sittings have enough recordings of each class to give some away.
WITH_EXAMPLES = {name: task for name, task in OTHER_DAYS.items() if task.source not in ("home", "smellnet")}
UNTRAINED = {
    "simulated pico-w, later days": Task("simulated", lambda data: _later_days("pico-w")),
    "simulated ims-serial, later days": Task("simulated", lambda data: _later_days("ims-serial")),
    "smellnet": SAME_DAY["smellnet"],
    "drift, within batch 1": Task("drift", lambda data: _alternate(datasets.drift(data, 1))),
    "drift, batch 1 to 2": Task("drift", lambda data: _one_batch(data)[:1]),
    "gases, to later dates": Task("gases", _gases),
    "hops, to another sitting": Task("hops", lambda data: _hops(data)[1:2]),
    "ai-nose, within the office": Task("ai-nose", lambda data: _alternate(datasets.ai_nose(data, "office"))),
}
