"""Folds that hold out whole sittings, logs, stretches of time, or values of the target."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from enose_host.data.folds import group_numbers
from enose_host.data.recording import Array, Recording
from enose_host.tasks.quantity import references
from enose_host.tasks.quantity.job import Shape
from enose_host.training.averages import sample_rows

FOLDS = 4
EARLIER = 0.6  # the share of a single log that trains an evaluation's model

Split = tuple[list[Recording], list[Recording]]


def groups(recordings: Sequence[Recording], shape: Shape) -> Array:
    """Return each recording's group: its sitting if it is an exposure, and otherwise itself."""
    keys = [one.sitting if shape == "exposures" else place for place, one in enumerate(recordings)]
    return group_numbers(keys, len(keys))


def folds(owners: Array, values: Array, shape: Shape) -> Array:
    """Return the fold of each reference value. `owners` has the group of each, and they are in order."""
    numbers, sizes = np.unique(owners, return_inverse=True, return_counts=True)[1:]
    if len(sizes) >= 3 and sizes.max() <= 0.6 * len(owners):
        return numbers % FOLDS
    if shape == "log":
        return np.arange(len(values)) * FOLDS // len(values)
    return by_value(values)


def by_value(values: Array) -> Array:
    """Keep the repeats of one value together, if enough values are left to learn from."""
    ranks = np.unique(values, return_inverse=True)[1]
    return (ranks if ranks.max() + 1 >= FOLDS else np.argsort(np.argsort(values, kind="stable"))) % FOLDS


def for_evaluation(recordings: list[Recording], shape: Shape) -> tuple[str, list[Split]]:
    """Return the split in words, and each of its training and test sets."""
    owners = groups(recordings, shape)
    if owners.max():
        noun = {"log": "logs", "samples": "files", "exposures": "sittings"}[shape]
        return f"whole {noun} held out", _deal(recordings, owners % FOLDS)
    values = np.concatenate([references.answers(one, shape) for one in recordings])
    words = "the repeats of each value held out together, within one sitting"
    first = np.nan_to_num(values[:, 0])
    if shape == "exposures":
        return words, _deal(recordings, by_value(first))
    whole = recordings[0]
    rows = sample_rows(whole)[np.isfinite(values).any(axis=1)]
    if shape == "samples":
        dealt = by_value(first[np.isfinite(values).any(axis=1)])
        return words, [
            ([whole.take(rows[dealt != n])], [whole.take(rows[dealt == n])]) for n in np.unique(dealt)
        ]
    # A sample phase stays with its baseline.
    cut = rows[int(len(rows) * EARLIER)]
    cut = cut if whole.phase is None else max(start for start in whole.starts() if start <= cut) or cut
    return (
        f"trained on the first {EARLIER:.0%} of the reference values, and tested on the later ones",
        [([whole.take(slice(cut))], [whole.take(slice(cut, None))])],
    )


def _deal(recordings: list[Recording], dealt: Array) -> list[Split]:
    return [
        (list(compress(recordings, dealt != fold)), list(compress(recordings, dealt == fold)))
        for fold in np.unique(dealt)
    ]
