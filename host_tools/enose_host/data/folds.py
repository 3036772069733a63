"""Dividing recordings so that none, and where possible no sitting, is on both sides."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from enose.errors import EnoseError
from enose_host.data.recording import Recording
from enose_host.wording import counted, listed

FOLDS = 5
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
    sittings = list(dict.fromkeys(recordings[i].sitting for i in kept))
    groups = {i: sittings.index(recordings[i].sitting) % (2 * FOLDS) for i in kept}
    folds = _folds(recordings, groups, min_classes)
    kind, description = (
        "sitting",
        f"by sitting: each of {len(sittings)} held out in turn, in {len(folds)} folds",
    )
    if 2 * sum(len(test) for _, test in folds) < len(kept):
        folds = _folds(recordings, _deal(recordings, kept, seed), min_classes)
        kind, description = "recording", f"by recording, in {len(folds)} folds"
    if not folds:
        raise EnoseError(
            "a score needs two classes and a second recording of one: record more, or give --test DATA"
        )
    if untested := set(kept).difference(*(test for _, test in folds)):
        labels = listed(sorted({str(recordings[i].label) for i in untested}))
        notes.append(
            f"{counted(len(untested), 'recording')} could not be held out, as no other {kind} has {labels}"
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


def _deal(recordings: Sequence[Recording], kept: list[int], seed: int) -> dict[int, int]:
    """Deal each class round the folds. A class's only recording goes to none, and so always trains."""
    counts = Counter(recordings[i].label for i in kept)
    shuffled = sorted(
        np.random.default_rng(seed).permutation(kept).tolist(), key=lambda i: str(recordings[i].label)
    )
    return {i: turn % FOLDS if counts[recordings[i].label] > 1 else -1 for turn, i in enumerate(shuffled)}


def _folds(recordings: Sequence[Recording], groups: dict[int, int], min_classes: int) -> list[Fold]:
    folds = []
    for group in sorted(set(groups.values()) - {-1}):
        training = sorted(i for i in groups if groups[i] != group)
        known = {recordings[i].label for i in training}
        test = sorted(i for i in groups if groups[i] == group and recordings[i].label in known)
        if test and len(known) >= min_classes:
            folds.append((training, test))
    return folds
