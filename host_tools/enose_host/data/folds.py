"""Dividing recordings so that none, and where possible no sitting, is on both sides."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from enose.errors import EnoseError
from enose_host.data.recording import Array, Recording
from enose_host.wording import counted, listed

FOLDS = 5
MOST_GROUPS = 10
Fold = tuple[list[int], list[int]]  # the indices to train on, and those to test


@dataclass
class Split:
    kind: str  # "test", "sitting" or "recording"
    description: str
    folds: list[Fold]
    notes: list[str]


def given(recordings: Sequence[Recording], count: int) -> Split:
    """The first `count` recordings train, and the rest test, except for copies of training ones."""
    copies = originals(recordings)
    test = [i for i in range(count, len(recordings)) if copies[i] >= count]
    if not test:
        raise EnoseError("every test recording is also in the training data, so a score would mean nothing")
    dropped = len(recordings) - count - len(test)
    notes = [f"left out {counted(dropped, 'test recording')} also in the training data"] if dropped else []
    return Split(
        "test",
        f"trained on {counted(count, 'recording')}, tested on {counted(len(test), 'other')}",
        [(list(range(count)), test)],
        notes,
    )


def choose(recordings: Sequence[Recording], seed: int, min_classes: int = 2) -> Split:
    """By sitting where the sittings share their classes, and otherwise by recording."""
    kept = sorted(set(originals(recordings)))
    notes = [f"left out {counted(len(recordings) - len(kept), 'copy', 'copies')} of other recordings"]
    notes = notes if len(kept) < len(recordings) else []
    labels, places = np.array([str(recordings[i].label) for i in kept]), np.array(kept)
    sittings = [recordings[i].sitting for i in kept]
    groups = group_numbers(sittings)
    masks = list(hold_out(labels, groups, min_classes))
    # A sitting is held out whole, so its classes that cannot be tested do not train either.
    folds = [(places[groups != groups[held][0]].tolist(), places[held].tolist()) for held in masks]
    kind = "sitting"
    description = f"by sitting: each of {len(set(sittings))} held out in turn, in {len(folds)} folds"
    if 2 * sum(len(test) for _, test in folds) < len(kept):
        masks = list(hold_out(labels, deal(labels, FOLDS, np.random.default_rng(seed)), min_classes))
        folds = [(places[~held].tolist(), places[held].tolist()) for held in masks]
        kind, description = "recording", f"by recording, in {len(folds)} folds"
    if not folds:
        raise EnoseError(
            "a score needs two classes and a second recording of one: record more, or give --test DATA"
        )
    if untested := set(kept).difference(*(test for _, test in folds)):
        names = listed(sorted({str(recordings[i].label) for i in untested}))
        notes.append(
            f"{counted(len(untested), 'recording')} could not be held out, as no other {kind} has {names}"
        )
    return Split(kind, description, folds, notes)


def originals(recordings: Sequence[Recording]) -> list[int]:
    """For each recording, the first one with its label and values. Constant ones may match by chance."""
    first: dict[object, int] = {}
    keys = (
        (one.label, sha256(one.exposure.tobytes()).digest())
        if len(one.exposure) == 1 or np.ptp(one.exposure, axis=0).any()
        else (one.source,)
        for one in recordings
    )
    return [first.setdefault(key, index) for index, key in enumerate(keys)]


def deal(labels: Array, count: int, rng: np.random.Generator) -> Array:
    """The fold of each item, with every class spread evenly over `count` folds."""
    shuffled = rng.permutation(len(labels))
    return np.argsort(shuffled[np.argsort(labels[shuffled], kind="stable")]) % count


def hold_out(labels: Array, groups: Array, min_classes: int = 2) -> Iterator[Array]:
    """A mask of each group in turn. An item whose class is in no other group is never held out."""
    for group in np.unique(groups):
        known = np.unique(labels[groups != group])
        held = (groups == group) & np.isin(labels, known)
        if held.any() and len(known) >= min_classes:
            yield held


def group_numbers(keys: Sequence[Hashable], most: int = MOST_GROUPS) -> Array:
    """The group of each key, in the order of first appearance. Beyond `most` groups, keys share one."""
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    return np.array([numbers[key] % most for key in keys])
