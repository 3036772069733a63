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
    kind: str  # "test", "sitting", "recording" or "device"
    description: str
    folds: list[Fold]
    notes: list[str]


def given(recordings: Sequence[Recording], count: int) -> Split:
    """Train on the first `count` recordings. Test on the rest, but not on copies or on the same logs."""
    copies = originals(recordings)
    logs = {one.log for one in recordings[:count]} - {""}
    test = [i for i in range(count, len(recordings)) if copies[i] >= count and recordings[i].log not in logs]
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
    """Hold out sittings where they share their classes, and otherwise recordings or whole logs.

    Devices that smelled the same air at the same time are parted only where nothing else can be.
    """
    kept = sorted(set(originals(recordings)))
    notes = [f"left out {counted(len(recordings) - len(kept), 'copy', 'copies')} of other recordings"]
    notes = notes if len(kept) < len(recordings) else []
    chosen = [recordings[i] for i in kept]
    labels, places = np.array([str(one.label) for one in chosen]), np.array(kept)

    def parted(groups: Array, whole: bool) -> list[Fold]:
        """A group is held out `whole` where its classes that cannot be tested must not train either."""
        masks = hold_out(labels, groups, min_classes)
        return [(places[groups != groups[m][0] if whole else ~m].tolist(), places[m].tolist()) for m in masks]

    def is_enough(folds: list[Fold]) -> bool:
        return 2 * sum(len(test) for _, test in folds) >= len(kept)

    sittings = [_occasion(one) for one in chosen]
    kind, folds = "sitting", parted(group_numbers(sittings), True)
    description = f"by sitting: each of {len(set(sittings))} held out in turn, in {len(folds)} folds"
    if not is_enough(folds):
        has_logs = any(map(log_of, chosen))
        kind, folds = (
            "recording",
            parted(deal_recordings(chosen, FOLDS, np.random.default_rng(seed)), has_logs),
        )
        description = f"by {'log' if has_logs else 'recording'}, in {len(folds)} folds"
    if not is_enough(folds) and any(one.part_kind == "device" for one in chosen):
        kind, folds = "device", parted(group_numbers([one.part for one in chosen]), True)
        description = f"by device, in {len(folds)} folds"
    if not folds:
        raise EnoseError(_why_no_split(chosen))
    if untested := set(kept).difference(*(test for _, test in folds)):
        names = listed(sorted({str(recordings[i].label) for i in untested}))
        notes.append(
            f"{counted(len(untested), 'recording')} could not be held out, as no other {kind} has {names}"
        )
    return Split(kind, description, folds, notes)


def log_of(recording: Recording) -> str:
    """Return the log that a window or a device's recording is a part of, or an empty string."""
    if recording.part_kind == "device":
        return recording.source.rpartition(f"#{recording.part}")[0]
    return recording.log


def deal_recordings(recordings: Sequence[Recording], count: int, rng: np.random.Generator) -> Array:
    """Return the fold of each recording, as `deal` does. The parts of one log stay in one fold."""
    logs = group_numbers([log_of(one) or place for place, one in enumerate(recordings)], len(recordings))
    firsts = np.unique(logs, return_index=True)[1]
    return deal(np.array([str(recordings[place].label) for place in firsts]), count, rng)[logs]


def _occasion(one: Recording) -> str:
    """Return the sitting without its device."""
    return one.sitting.removesuffix(f"#{one.part}") if one.part_kind == "device" else one.sitting


def _why_no_split(recordings: Sequence[Recording]) -> str:
    if any(one.log for one in recordings):
        return (
            "the windows of one log cannot be on both sides of a split, so a score needs a second log with "
            "the same classes: record more, or give --test DATA"
        )
    advice = "record more, or give --test DATA"
    if all(one.time_s is None and one.phase is None and len(one.values) > 1 for one in recordings):
        advice += ". If each row is a sample of its own, give --rows samples"
    return f"a score needs two classes and a second recording of one: {advice}"


def originals(recordings: Sequence[Recording]) -> list[int]:
    """For each recording, return the first with its label and values. Constant ones never match."""
    first: dict[object, int] = {}
    keys = (
        (one.label, sha256(one.exposure.tobytes()).digest())
        if len(one.exposure) == 1 or np.any(one.exposure[1:] != one.exposure[:-1])
        else (one.source,)
        for one in recordings
    )
    return [first.setdefault(key, index) for index, key in enumerate(keys)]


def deal(labels: Array, count: int, rng: np.random.Generator) -> Array:
    """Return the fold of each item, with every class spread evenly over `count` folds."""
    shuffled = rng.permutation(len(labels))
    return np.argsort(shuffled[np.argsort(labels[shuffled], kind="stable")]) % count


def hold_out(labels: Array, groups: Array, min_classes: int = 2) -> Iterator[Array]:
    """Yield a mask of each group in turn. An item whose class is in no other group is never held out."""
    for group in np.unique(groups):
        known = np.unique(labels[groups != group])
        held = (groups == group) & np.isin(labels, known)
        if held.any() and len(known) >= min_classes:
            yield held


def group_numbers(keys: Sequence[Hashable], most: int = MOST_GROUPS) -> Array:
    """Return the group of each key, numbered as they first appear. Beyond `most` groups, keys share one."""
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    return np.array([numbers[key] % most for key in keys])
