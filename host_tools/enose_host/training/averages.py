"""Fitting the stage `moving_averages`, and what it makes of a whole log.

The stage takes one row at a time, which is too slow for training on long logs. A test holds the two equal.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dtbtrs

from enose.model.stages import LONGEST_STEP_MS
from enose.types import Table
from enose_host.data.prediction import elapsed_ms
from enose_host.data.recording import Array, Recording

UNTIMED_ROW_MS = 1000
KNEE = 0.1  # of a channel's usual size; a level is a logarithm above this, and linear below it
LINEAR_KNEE = 100  # this leaves a channel linear, as a climate channel should be


def usual_row_ms(logs: Sequence[Recording]) -> int:
    """Return the usual time between rows. Rows without times count as one second apart."""
    return round(np.median([log.period_ms for log in logs if log.period_ms] or [UNTIMED_ROW_MS]))


def sample_rows(log: Recording) -> Array:
    """Return the numbers of the rows that get an answer."""
    return np.arange(len(log.values)) if log.phase is None else np.flatnonzero(log.phase == "sample")


def fit_stage(
    logs: Sequence[Recording],
    spans_ms: Sequence[float],
    knees: float | Array = KNEE,
    relative: Array | None = None,
) -> Table:
    """Return a stage whose levels have a mean of 0 and a deviation of 1 in these logs.

    `relative` marks the channels that have their baseline subtracted.
    """
    values = np.ma.masked_invalid(np.concatenate([log.values for log in logs]))
    size = np.abs(values).mean(axis=0).filled(0)
    gain = (1 / (knees * np.where(size > 0, size, 1))).astype(np.float32)
    levels = np.ma.arcsinh(values * gain)
    centre, scale = levels.mean(axis=0).filled(0), levels.std(axis=0).filled(0)
    return {
        "kind": "moving_averages",
        "gain": gain,
        "centre": centre.astype(np.float32),
        "scale": np.where(scale > 1e-6 * np.abs(centre), scale, 1).astype(np.float32),
        "relative": None if relative is None else np.asarray(relative, np.float32),
        "spans_ms": [round(span) for span in spans_ms],
    }


def outputs(stage: Table, log: Recording, row_ms: float, wanted: Array | slice = slice(None)) -> Array:
    """Return the stage's `rows` after each sample row, or each `wanted` one: (rows, 1 + spans, channels)."""
    levels = (np.arcsinh(log.values * stage["gain"]) - stage["centre"]) / stage["scale"]
    rows = sample_rows(log)
    level = _held(levels[rows])
    if stage["relative"] is not None and log.phase is not None:
        air = _held(np.where((log.phase == "baseline")[:, None], levels, np.nan))
        level -= air[rows] * stage["relative"]
    steps_ms = np.minimum(np.diff(elapsed_ms(log, row_ms)[rows]), LONGEST_STEP_MS)
    averages = [_average(level, steps_ms / span_ms)[wanted] for span_ms in stage["spans_ms"]]
    return np.stack([level[wanted], *averages], axis=1)


def _held(levels: Array) -> Array:
    """Replace each missing value by the last one before it, or by 0."""
    missing = np.isnan(levels)
    if not missing.any():
        return levels
    last = np.maximum.accumulate(np.where(missing, 0, np.arange(len(levels))[:, None]), axis=0)
    return np.nan_to_num(np.take_along_axis(levels, last, axis=0))


def _average(levels: Array, steps: Array) -> Array:
    """Solve total[i] = total[i - 1] x exp(-step[i]) + level[i], which is a banded linear system."""
    if not len(levels):
        return levels
    bands = np.array([np.ones(len(levels)), np.r_[-np.exp(-steps), 0]])
    totals = dtbtrs(bands, np.c_[levels, bands[0]], uplo="L", diag="U")[0]
    return totals[:, :-1] / totals[:, -1:]
