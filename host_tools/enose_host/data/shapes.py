"""The shapes that data comes in: a table of separate samples, and a long log cut into windows."""

from dataclasses import replace

import numpy as np

from enose.errors import EnoseError
from enose_host.data.arrays import Array
from enose_host.data.recording import Recording
from enose_host.data.table import run_starts
from enose_host.durations import parse_ms

SAMPLE_ROWS = 5000
MIN_RUN_ROWS = 8  # of an exposure that is known only by its run of one label
MANY_COLUMNS = 48  # so many columns are features of whole exposures, not sensors


def rows_are_samples(labels: Array, values: Array, has_time: bool) -> bool:
    """Say whether each labelled row is a sample of its own, or a run of one label is one exposure."""
    starts = run_starts(labels)
    lengths = np.diff(starts, append=len(labels))[labels[starts] != ""]
    classes = len(set(labels[starts]) - {""})
    if classes < 2:
        return False
    if np.median(lengths) <= 2 and len(lengths) > 2 * classes:
        return bool(2 * lengths.sum() > len(labels)) or not has_time
    if has_time:
        return False
    if values.shape[1] >= MANY_COLUMNS:
        return True
    comes_back = len(lengths) >= 2 * classes and np.median(lengths) >= MIN_RUN_ROWS
    return not comes_back and smoothness(labels[:SAMPLE_ROWS], values[:SAMPLE_ROWS]) < 0.5


def smoothness(labels: Array, values: Array) -> float:
    """Return how closely rows follow the row before, within runs of one label, beyond what chance gives.

    It is 0 or less for independent rows, and near 1 for a smooth log.
    """
    whole = ~np.isnan(values).any(axis=1)
    labels, values = labels[whole], values[whole]
    starts = run_starts(labels)
    if len(labels) == len(starts) or not values.shape[1]:
        return 0.0
    lengths = np.diff(starts, append=len(labels))
    means = np.add.reduceat(values, starts) / lengths[:, None]
    spread = ((values - np.repeat(means, lengths, axis=0)) ** 2).sum(axis=0)
    steps = (np.diff(values, axis=0)[labels[1:] == labels[:-1]] ** 2).sum(axis=0)
    if not steps.any():
        return 1.0
    found = 1 - float(np.median(steps[steps > 0] / (2 * spread[steps > 0])))
    return found if found > 2 / np.sqrt(len(labels) - len(starts)) else 0.0


def windows(exposure: Recording, window: str, log: str) -> list[Recording]:
    """Cut an exposure's sample rows into windows that do not overlap. Each keeps the baseline.

    `window` is a duration or a number of rows. A last window of under half the size is left out.
    """
    is_sample = np.ones(len(exposure.values), bool) if exposure.phase is None else exposure.phase == "sample"
    rows = np.flatnonzero(is_sample)
    baseline = rows[:0] if exposure.phase is None else np.flatnonzero(exposure.phase == "baseline")
    pieces = np.split(rows, run_starts(_window_numbers(exposure, rows, window))[1:])
    if len(pieces) > 1 and 2 * len(pieces[-1]) < len(pieces[0]):
        pieces.pop()
    return [
        replace(exposure.take(np.r_[baseline, piece]), source=f"{exposure.source}@{number}", log=log)
        for number, piece in enumerate(pieces, 1)
    ]


def _window_numbers(exposure: Recording, rows: Array, window: str) -> Array:
    if window.isdecimal():
        return np.arange(len(rows)) // int(window)
    if exposure.time_s is None:
        raise EnoseError(
            f"{exposure.source} has no times, so it cannot be cut every {window}. "
            "Give --window as a number of rows, or give --period"
        )
    steps = np.nan_to_num(np.diff(exposure.time_s[rows], prepend=np.nan))
    steps[np.isnan(exposure.time_s[rows]) | (steps < 0)] = (exposure.period_ms or 0) / 1000
    # Half a period keeps a row in its window when the clock jitters.
    return (1000 * np.cumsum(steps) + (exposure.period_ms or 0) / 2) // parse_ms(window, "the window")
