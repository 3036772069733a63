"""Refusing sittings whose channels are in different units, such as volts and kilohms.

Drift and other devices move a reading a few times over. They never turn its response round.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from enose.errors import EnoseError
from enose_host.data.recording import Array, Recording

MAX_EXPOSURES = 200  # of each sitting
OTHER_UNIT = 100  # times another sitting's level
OTHER_LEVEL = 1.5
MIN_RESPONSE = 0.05  # of the level before the smell
MIN_RISING_ROWS = 20
MOST = 0.75  # of the channels, or of the exposures


class Sitting:
    """The usual level of each channel in one sitting, and how it moves with a smell."""

    def __init__(self, name: str, exposures: list[Recording]) -> None:
        self.name, exposures = name, exposures[:: len(exposures) // MAX_EXPOSURES + 1]
        self.means = np.array([one.exposure.mean(axis=0) for one in exposures])
        self.labels = np.array([one.label for one in exposures])
        self.level = np.median(np.abs(self.means), axis=0)
        self.has_baselines = all(len(one.baseline) for one in exposures)
        signs = np.array([_response(one) for one in exposures])
        agreement = signs.sum(axis=0) / np.maximum(np.abs(signs).sum(axis=0), len(signs) / 3)
        self.direction = np.sign(agreement) * (np.abs(agreement) >= MOST)

    def class_means(self, labels: Sequence[str]) -> Array:
        found = np.array([self.means[self.labels == label].mean(axis=0) for label in labels])
        return (found - found.mean(axis=0)) / (found.std(axis=0) + 1e-30)


def check_units(exposures: Sequence[Recording]) -> None:
    """`exposures` have only the model's channels."""
    groups = defaultdict(list)
    for one in exposures:
        groups[one.sitting].append(one)
    if len(groups) < 2:
        return
    first, *others = (Sitting(name, own) for name, own in groups.items())
    for other in others:
        if cause := _difference(first, other):
            place = int(np.argmax(np.abs(_log_ratios(first, other))))
            raise EnoseError(
                f"{first.name} and {other.name} seem to be in different units: {cause}. For example, "
                f"{exposures[0].channels[place]} reads about {first.level[place]:.3g} and "
                f"{other.level[place]:.3g}. Convert one of them, or train on one alone"
            )


def _difference(first: Sitting, other: Sitting) -> str:
    ratios, shared = _log_ratios(first, other), sorted(set(first.labels) & set(other.labels))
    if max(np.mean(ratios > np.log(OTHER_UNIT)), np.mean(ratios < -np.log(OTHER_UNIT))) >= MOST:
        return f"their readings differ by over {OTHER_UNIT} times"
    levels_differ = np.mean(np.abs(ratios) > np.log(OTHER_LEVEL)) >= 0.5
    is_turned = np.mean(first.direction * other.direction < 0) >= MOST
    if is_turned and (levels_differ or shared and first.has_baselines and other.has_baselines):
        return "smells move their channels in opposite directions, as with volts and kilohms"
    if levels_differ and len(shared) > 2 and len(ratios) > 2:
        correlations = np.mean(first.class_means(shared) * other.class_means(shared), axis=0)
        if np.all(correlations < -MOST):
            return "the classes that read high in one read low in the other, as with volts and kilohms"
    return ""


def _log_ratios(first: Sitting, other: Sitting) -> Array:
    known = (first.level > 0) & (other.level > 0)
    return np.log(np.where(known, other.level, 1) / np.where(known, first.level, 1))


def _response(exposure: Recording) -> Array:
    """1 for each channel that the smell raises, -1 where it lowers it, and 0 where that is not clear."""
    rows, before = exposure.exposure, exposure.baseline
    if not len(before):
        before = rows[:2] if len(rows) >= MIN_RISING_ROWS else rows
    change = rows.mean(axis=0) - before.mean(axis=0)
    return np.sign(change) * (np.abs(change) > MIN_RESPONSE * np.abs(before.mean(axis=0)))
