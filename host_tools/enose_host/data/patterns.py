"""Telling by their values which columns are no sensors: clocks, counters, switches and set values.

The columns are judged over all the files together, because a short file can show any pattern by chance.
A column is also judged against the others, so that data without any noise keeps its sensors.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from enose_host.data import names
from enose_host.data.arrays import Array
from enose_host.data.recording import Recording
from enose_host.data.roles import Column
from enose_host.data.table import run_starts

MAX_FILES = 400
MAX_CELLS = 1_000_000
MIN_STEPS = 8  # fewer show no pattern
MANY_STEPS = 200  # a real sensor, however coarse, flickers within so many rows


class Rows(NamedTuple):
    """What is known of the pooled rows."""

    labels: Array  # numbered; -1 outside labelled exposures
    time_s: Array
    files: Array
    in_file: Array  # for each step from one row to the next
    in_exposure: Array
    are_samples: bool  # each row is a sample of its own


def judge(files: Sequence[Recording], sensors: Sequence[str]) -> dict[str, Column]:
    """Return another role for each of the `sensors` whose values show that it is none."""
    if len(sensors) < 2 or "usv" in sensors:
        return {}
    files = files[:: len(files) // MAX_FILES + 1]
    most = max(MAX_CELLS // len(sensors) // len(files), 50)
    files = [file.take(slice(most)).select(sensors) for file in files]
    rows = _rows(files)
    columns = dict(zip(sensors, np.concatenate([file.values for file in files]).T.copy(), strict=True))
    first = sensors[0] if files[0].unnamed_columns else None
    counters = {name: _as_counter(values, rows) for name, values in columns.items()}
    found = {
        name: counters[name]
        or _as_clock(values, rows, name == first)
        or _as_set_value(name, values, rows)
        or _as_course(values, rows)
        for name, values in columns.items()
    }
    if not any(_is_noisy(columns[name], rows) for name in sensors if not found[name]):
        straight = sum(_is_straight(values, rows) for values in columns.values())
        found = counters if 2 * straight <= len(sensors) else {}
    return {name: column for name, column in found.items() if column}


def _rows(files: Sequence[Recording]) -> Rows:
    labels, exposures, time_s = [], [], []
    for file in files:
        count = len(file.values)
        own = np.full(count, file.label or "", object) if file.row_labels is None else file.row_labels
        labels.append(own if file.phase is None else np.where(file.phase == "sample", own, ""))
        exposures.append(np.isin(np.arange(count), [0] if file.row_is_sample else file.starts()))
        time_s.append(np.full(count, np.nan) if file.time_s is None else file.time_s)
    texts = np.concatenate(labels).astype(str)
    numbers = np.where(texts == "", -1, np.unique(texts, return_inverse=True)[1])
    owners = np.repeat(np.arange(len(files)), [len(file.values) for file in files])
    in_file, goes_on = np.diff(owners) == 0, ~np.concatenate(exposures)[1:]
    if not in_file.any():  # each file is one row, so they form one table
        owners, in_file, goes_on = np.zeros_like(owners), ~in_file, ~goes_on
    return Rows(
        numbers,
        np.concatenate(time_s),
        owners,
        in_file,
        goes_on & (np.diff(numbers) == 0),
        files[0].row_is_sample,
    )


def _steps(values: Array, chosen: Array) -> Array:
    steps = np.diff(values)[chosen]
    return steps[~np.isnan(steps)]


def _is_noisy(values: Array, rows: Rows) -> bool:
    steps = _steps(values, rows.in_exposure)
    turns = int(np.count_nonzero(np.diff(np.sign(steps[steps != 0]))))
    return turns >= max(2, len(steps) / 20)


def _is_straight(values: Array, rows: Rows) -> bool:
    """Say whether a column is a sloping line in each exposure, apart from rounding."""
    steps = np.diff(values)
    inner = rows.in_exposure[1:] & rows.in_exposure[:-1]
    bends = np.abs(np.diff(steps))[inner] > 0.02 * np.abs(steps[1:][inner])
    return bool(np.any(steps[rows.in_exposure])) and 10 * int(bends.sum()) <= len(bends)


def _one_way_steps(values: Array, rows: Rows) -> Array | None:
    """Return the steps within the files, if there are enough and most go the same way."""
    steps = _steps(values, rows.in_file)
    up, down = np.sum(steps > 0), np.sum(steps < 0)
    return steps if len(steps) >= MIN_STEPS and max(up, down) > 2 * min(up, down) else None


def _as_counter(values: Array, rows: Rows) -> Column | None:
    """Judge a column that changes by the same step in every file. It may have gaps, or start again."""
    steps = _one_way_steps(values, rows)
    if steps is None or not (step := float(np.median(steps))):
        return None
    exact = np.abs(steps - step) <= 1e-3 * abs(step)
    if np.mean(exact) >= 0.9 or (np.mean(exact) > 0.6 and np.all(steps[~exact] / step <= -2)):
        return Column("counter", f"it changes by {step:g} in each row")
    return None


def _as_clock(values: Array, rows: Rows, is_first_unnamed: bool) -> Column | None:
    """Judge a column that rises evenly, apart from jitter or rounding."""
    if (steps := _one_way_steps(values, rows)) is None:
        return None
    step = float(np.median(steps))
    # A sensor may rise almost as evenly, but not by hundreds of counts a row, nor onward from file to file.
    is_likely = (step >= 100 and np.all(steps % 1 == 0)) or _goes_on(values, rows)
    jitter = 0.25 if is_likely else 0.1 if is_first_unnamed else 0.01
    is_even = step > 0 and np.mean(np.abs(steps - step) <= jitter * step) >= 0.9
    if (is_even and _has_one_pace(values, rows, np.median)) or (
        _is_rounded_line(values, rows) and _has_one_pace(values, rows, _slope)
    ):
        return Column("counter", "it rises evenly, as a clock does")
    with np.errstate(divide="ignore", invalid="ignore"):
        rates = (np.diff(values) / np.diff(rows.time_s))[rows.in_file]
    rates = rates[np.isfinite(rates)]
    if len(rates) >= MIN_STEPS and np.mean(np.abs(rates - np.median(rates)) < 1e-3 * np.median(rates)) >= 0.9:
        return Column("counter", "it rises with the time")
    return None


def _by_file(values: Array, rows: Rows) -> list[Array]:
    parts = (part[~np.isnan(part)] for part in np.split(values, run_starts(rows.files)[1:]))
    return [part for part in parts if len(part) > 4]


def _goes_on(values: Array, rows: Rows) -> bool:
    """Say whether each of several files covers a range of its own."""
    ends = np.array(sorted((part[0], part[-1]) for part in _by_file(values, rows)))
    return len(ends) > 3 and bool(np.all(ends[1:, 0] >= ends[:-1, 1] - np.diff(ends[:-1]).ravel() / 10))


def _slope(steps: Array) -> float:
    return float(np.polyfit(np.arange(len(steps)), np.cumsum(steps), 1)[0])


def _has_one_pace(values: Array, rows: Rows, pace_of: Callable[[Array], float]) -> bool:
    """Say whether a column rises as fast in each file, and as fast late in a file as early."""
    parts = [np.diff(part) for part in _by_file(values, rows)]
    if not parts:
        return False
    paces = np.array([pace_of(steps) for steps in parts])
    early, late = np.mean([[pace_of(half) for half in np.array_split(steps, 2)] for steps in parts], axis=0)
    return bool(np.abs(paces / np.median(paces) - 1).max() <= 0.08 and abs(late / early - 1) <= 0.04)


def _is_rounded_line(values: Array, rows: Rows) -> bool:
    """Say whether each file has a rounded rising line, such as whole seconds at four rows a second."""
    parts = _by_file(values, rows)
    for part in parts:
        sizes = np.unique(np.diff(part).round(9))
        if len(sizes) != 2 or sizes[0] < 0 or part[-1] - part[0] < 10 * np.ptp(sizes):
            return False
        places = np.arange(len(part))
        if np.ptp(part - np.polyval(np.polyfit(places, part, 1), places)) > 1.1 * np.ptp(sizes):
            return False
    return bool(parts)


def _as_set_value(name: str, values: Array, rows: Rows) -> Column | None:
    """Judge a column that holds its value for many rows, and never flickers."""
    steps = _steps(values, rows.in_exposure)
    known = values[~np.isnan(values)]
    is_named = names.LIKELY_TARGET.fullmatch(names.spaced(name)) is not None
    levels = np.unique(known)
    if is_named and rows.are_samples and 1 < len(levels) <= len(known) / 4 and not _creeps(levels):
        return Column("target", "by its name, and it has only a few values")
    if len(steps) < 4 or 2 * np.count_nonzero(steps) > len(steps) or not np.ptp(known):
        return None
    if len(levels) == 2 and levels[0] in (0, 1) and levels[1] >= 100:
        return Column("status", f"it is only ever {levels[0]:g} or {levels[1]:g}")
    inner = rows.in_exposure[1:] & rows.in_exposure[:-1]
    moves = np.abs(np.diff(values)) > 0
    if np.any(inner & moves[1:] & moves[:-1]):
        return None
    if _steps_with_label(values, rows, steps):
        return Column("target", "it has no noise, and steps with the label")
    is_steady = 10 * np.count_nonzero(steps) <= len(steps) >= 4 * MIN_STEPS
    if is_steady and levels.tolist() == [0, 1] and len(steps) >= MANY_STEPS / 4:
        return Column("status", "it is only ever 0 or 1")
    if is_named and is_steady and 20 * np.count_nonzero(steps) <= len(steps) and not _creeps(known):
        comes_back = levels[0] == 0 or 3 * len(levels) <= 2 * len(run_starts(known))
        if comes_back or not steps.any():
            return Column("target", "by its name, and it has no noise")
    return None


def _as_course(values: Array, rows: Rows) -> Column | None:
    """Judge a column that runs one way through a log without any noise, and whose level gives the label."""
    steps, chosen = _steps(values, rows.in_file), (rows.labels >= 0) & ~np.isnan(values)
    changes_in_file = np.any(rows.in_file & (np.diff(rows.labels) != 0) & chosen[1:] & chosen[:-1])
    if not changes_in_file or len(steps) < 2 * MIN_STEPS or steps.min() < 0 < steps.max():
        return None
    digit, bends = _last_digit(values[chosen]), np.diff(steps)
    turns = np.count_nonzero(np.diff(np.sign(bends[np.abs(bends) > 2.1 * digit])))
    if np.median(np.abs(steps)) < 3 * digit or turns > len(steps) / 8:
        return None
    labels = rows.labels[chosen]
    means = {label: values[chosen][labels == label].mean() for label in set(labels.tolist())}
    expected = np.array(sorted(labels.tolist(), key=means.__getitem__))
    if np.mean(labels[np.argsort(values[chosen])] == expected) < 0.8:
        return None
    return Column("target", "it has no noise, and its level gives the label")


def _last_digit(known: Array) -> float:
    """Return the value of the last digit that a column was written with, or a tiny one."""
    return next((10.0**-power for power in range(7) if np.allclose(known, known.round(power), rtol=0)), 1e-9)


def _creeps(known: Array) -> bool:
    """A coarse sensor moves by its last digit, where a set value jumps."""
    jumps = np.abs(np.diff(known))
    return bool(np.median(jumps[jumps > 0]) < max(1.5 * _last_digit(known), np.ptp(known) / 50))


def _steps_with_label(values: Array, rows: Rows, steps: Array) -> bool:
    chosen = (rows.labels >= 0) & ~np.isnan(values)
    pairs = np.unique(np.c_[values[chosen], rows.labels[chosen]], axis=0)
    levels, classes = len(np.unique(pairs[:, 0])), len(np.unique(pairs[:, 1]))
    if classes < 2 or levels < 2:
        return False
    if len(pairs) == classes:  # each class has one value
        return len(steps) >= MIN_STEPS
    if len(pairs) > levels:  # a value occurs in two classes
        return False
    changes_in_file = np.any(rows.in_file & (np.diff(rows.labels) != 0) & chosen[1:] & chosen[:-1])
    if _creeps(values[chosen]) and len(steps) < MANY_STEPS:
        return False
    return bool(not steps.any() or (changes_in_file and 4 * np.count_nonzero(steps) <= len(steps)))
