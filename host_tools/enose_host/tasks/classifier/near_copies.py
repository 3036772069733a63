"""Finding test recordings that are nearly copies of training ones."""

from collections.abc import Sequence

import numpy as np

from enose_host.data.folds import Fold
from enose_host.data.recording import Array, Recording

PARTS = 4  # an exposure is compared by the means of this many parts
MAX_TESTED = 300
MAX_CHANNELS = 64
GAP = 4  # copies are this many times nearer than any other recording
SHARED_NOISE = 0.5  # two recordings with noise of their own give 1.4
RUN_ROWS = 4
MIN_LOSS = 0.25  # of all the tested, the share that only a close neighbour names right


def find(recordings: Sequence[Recording], folds: Sequence[Fold]) -> list[bool]:
    """Say for each tested recording whether a near-copy in training gives its label.

    A copy shares the recording's noise or a run of its rows. Very close neighbours count as copies too,
    but only where the label cannot be told without them.
    """
    labels = np.array([str(one.label).casefold() for one in recordings])
    blocks = [one.exposure[:, :: len(one.channels) // MAX_CHANNELS + 1] for one in recordings]
    points = np.array([_part_means(block) for block in blocks])
    points /= np.maximum(points.std(axis=0), 1e-30)
    runs = [_runs(block) for block in blocks]
    copies, close, lost = [], [], []
    for training, test in folds:
        others, seen = np.array(training), set().union(*(runs[index] for index in training))
        for index in test[:: len(test) * len(folds) // MAX_TESTED + 1]:
            distances = np.linalg.norm(points[others] - points[index], axis=1)
            order = others[np.argsort(distances, kind="stable")]
            shares_rows = 3 * len(runs[index] & seen) > max(len(blocks[index]) - RUN_ROWS, 3)
            copies.append(shares_rows or _shares_noise(blocks[index], blocks[order[0]]))
            count = _close_count(np.sort(distances), labels[order] == labels[index])
            close.append(count > 0)
            lost.append(count > 0 and labels[order[count]] != labels[index])
    depends = np.mean(lost) >= MIN_LOSS and np.mean(close) >= 2 * MIN_LOSS
    return [is_copy or (is_close and bool(depends)) for is_copy, is_close in zip(copies, close, strict=True)]


def _part_means(block: Array) -> Array:
    if len(block) < PARTS:
        return np.concatenate([block.mean(axis=0)] * PARTS)
    return np.concatenate([part.mean(axis=0) for part in np.array_split(block, PARTS)])


def _runs(block: Array) -> set[int]:
    """Return a hash of each run of rows in which most values keep going up and down, as only noise does."""
    if len(block) < RUN_ROWS:
        return set()
    block = block[:2000]
    steps = np.diff(block, axis=0)
    turns = np.mean(steps[1:] * steps[:-1] < 0, axis=1)
    starts = np.flatnonzero((turns[1:] + turns[:-1] > 0.8) & (block.shape[1] > 1))
    return {hash(block[start : start + RUN_ROWS].tobytes()) for start in starts}


def _shares_noise(block: Array, other: Array) -> bool:
    if block.shape != other.shape or len(block) < 2 * PARTS:
        return False
    bends, other_bends = np.diff(block, 2, axis=0), np.diff(other, 2, axis=0)
    is_noisy = np.mean(bends[1:] * bends[:-1] < 0, axis=0) > 0.5
    if 2 * is_noisy.sum() < len(is_noisy):
        return False
    own, between = (np.median(np.abs(one[:, is_noisy]), axis=0) for one in (bends, bends - other_bends))
    return bool(np.median(between / own) < SHARED_NOISE)


def _close_count(distances: Array, is_same_class: Array) -> int:
    """Return how many nearest neighbours lie before a wide gap, if they are only a part of their class."""
    most = min(int(np.argmin(is_same_class)), 2 * int(is_same_class.sum()) // 3)
    gaps = np.flatnonzero(distances[1 : most + 1] > GAP * distances[:most])
    return int(gaps[-1]) + 1 if len(gaps) else 0
