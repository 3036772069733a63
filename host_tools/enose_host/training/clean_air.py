"""What a node needs to track clean air, measured on the training exposures and their baselines."""

from collections.abc import Sequence

import numpy as np

from enose.types import Table
from enose_host.data.recording import Array, Recording

MAX_CHANNELS = 64  # the node does this work in Python, for every row
MAX_EXPOSURES = 300
LEAST_ROWS = 10  # a shorter exposure has no rise to follow
BASELINE_ROWS = 10
KNEE = 0.1  # of a channel's size: above it the scale is logarithmic
QUIET = 0.15  # of a usual response: a class with less is clean air
LEAST_SHARE = 0.3  # of the weakest class's response
NOISE_MULTIPLE = 3


def describe(recordings: Sequence[Recording], earlier: Table | None = None) -> Table | None:
    """The model's `clean_air`, or None if the exposures do not stand clear of their baselines.

    With an `earlier` one, as in a calibration, only the level of clean air and the classes are renewed.
    """
    usable = [one for one in recordings if len(one.baseline) and len(one.exposure) >= LEAST_ROWS]
    usable = usable[:: len(usable) // MAX_EXPOSURES + 1]
    if not usable or len(usable[0].channels) > MAX_CHANNELS:
        return earlier
    sizes = np.median([np.abs(np.r_[one.baseline, one.exposure]).mean(axis=0) for one in usable], axis=0)
    gains = earlier["table"][0] if earlier else 1 / (KNEE * np.where(sizes > 0, sizes, 1))
    baselines = [np.arcsinh(one.baseline[-BASELINE_ROWS:] * gains) for one in usable]
    clean = np.array([np.median(rows, axis=0) for rows in baselines])
    noise = np.median([rows.std(axis=0) for rows in baselines], axis=0)
    courses = [np.arcsinh(one.exposure * gains) - level for one, level in zip(usable, clean, strict=True)]
    ends = np.array([np.median(course[-len(course) // 4 :], axis=0) for course in courses])
    usual = np.maximum(np.sqrt(np.mean(ends**2, axis=0)), 5 * noise + 1e-3) * np.sqrt(len(gains))
    weights = earlier["table"][1] if earlier else 1 / usual
    labels, floor = np.array([one.label for one in usable]), NOISE_MULTIPLE * np.linalg.norm(noise * weights)
    responses = {str(label): np.median(ends[labels == label], axis=0) * weights for label in set(labels)}
    smells = {label: one for label, one in responses.items() if np.linalg.norm(one) > max(QUIET, floor)}
    least = round(float(max(LEAST_SHARE * min(map(np.linalg.norm, smells.values()), default=1), floor)), 4)
    table, quiet = [gains, weights, np.median(clean, axis=0) * weights], responses.keys() - smells.keys()
    if earlier:
        renewed = {"table": np.array([*table, *earlier["table"][3:]]), "least": min(least, earlier["least"])}
        return earlier | renewed | {"quiet": sorted(quiet.union(earlier["quiet"]) - smells.keys())}
    if not smells:
        return None
    rows = int(np.median([len(course) for course in courses]))
    table += [_direction(smells), _lingers(courses, ends)]
    return {"table": np.array(table), "least": least, "rows": rows, "quiet": sorted(quiet)}


def _direction(smells: dict[str, Array]) -> Array:
    """The way in which every smell moves the sensors, or zero if they do not agree."""
    units = np.array([smells[label] / np.linalg.norm(smells[label]) for label in sorted(smells)])
    return units.mean(axis=0) * ((units @ units.mean(axis=0)).min() > 0)


def _lingers(courses: list[Array], ends: Array) -> Array:
    """The share of each channel's way to a new level that is left after one row."""
    behind = np.array([np.sum(end - course, axis=0) for course, end in zip(courses, ends, strict=True)])
    lag_rows = np.maximum(np.sum(behind * ends, axis=0) / (np.sum(ends**2, axis=0) + 1e-12), 0)
    return lag_rows / (lag_rows + 1)
