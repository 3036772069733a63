"""The usual course of the channels along a process, and the mixtures of them that show it best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.signal import lfilter

from enose_host.data.recording import Array
from enose_host.methods.stages.designs import Design

SMOOTHING = 0.16  # of the process, for one run. It narrows with the root of the number of runs
PIECED_SHARE = 0.6  # of the scatter around a smooth course: steps and bends must leave less than this
RECENT = 0.08  # of the process: a run's quick changes are measured from its mean over so long
# Few runs say little about how runs differ. These terms stand in for the rest, and fade as runs are added.
OWN_SHARE = 0.1  # of each channel's variance between runs, which no other channel explains
OWN_QUICK_SHARE = 0.03  # as OWN_SHARE, for the quick changes
CHANGE_WORTH = 0.1  # of a score's changes, beside its level, when the scores are chosen


@dataclass(frozen=True)
class Track:
    """One run's ticks."""

    times_ms: Array
    places: Array
    columns: Array  # (ticks, columns), NaN where missing


@dataclass(frozen=True)
class Course:
    weights: Array  # (columns, scores). A score's quick changes have a variance of 1
    scores: Array  # (places, scores)
    spreads: Array  # each score's variance between runs


def fit(runs: Sequence[Track], edges: Array, most_scores: int, design: Design) -> Course:
    """`edges` has each stage's first place, and then the number of places."""
    places = np.concatenate([run.places for run in runs])
    columns = np.concatenate([run.columns for run in runs])
    deviation = np.ma.masked_invalid(columns).std(axis=0).filled(0)
    scale = np.where(deviation > 1e-6, deviation, np.inf)
    usual, residuals = _usual(places, columns / scale, edges, [len(run.places) for run in runs])
    between, quick = _covariances(residuals, RECENT * len(places) / len(runs), design)
    spreads, weights = eigh(between, quick)
    best = np.argsort(-(usual @ weights).var(axis=0) * (1 / spreads + CHANGE_WORTH))[:most_scores]
    return Course(weights[:, best] / scale[:, None], usual @ weights[:, best], spreads[best])


def _usual(places: Array, columns: Array, edges: Array, lengths: list[int]) -> tuple[Array, list[Array]]:
    """Return the columns at each place, and each run's distances from that.

    The course is smooth, unless it fits far better with a step and a bend at each change of stage.
    """
    count, cuts = int(edges[-1]), np.cumsum(lengths)[:-1]
    width = SMOOTHING * count / len(lengths) ** 0.5
    smooth = _smoothed(places, columns, count, width)
    columns = np.where(np.isnan(columns), _between(smooth, places), columns)
    lines = np.linalg.lstsq(_pieces(places, edges), columns, rcond=1e-4)[0]
    rest = columns - _pieces(places, edges) @ lines
    curved = _smoothed(places, rest, count, width)
    plain, pieced = (
        np.split(columns - _between(smooth, places), cuts),
        np.split(rest - _between(curved, places), cuts),
    )
    if _scatter(pieced) < PIECED_SHARE * _scatter(plain):
        return _pieces(np.arange(count) + 0.5, edges) @ lines + curved, pieced
    return smooth, plain


def _pieces(places: Array, edges: Array) -> Array:
    """Return the terms of a straight line in each stage."""
    beyond = places[:, None] - edges[:-1]
    return np.c_[beyond >= 0, np.maximum(beyond, 0) / edges[-1]]


def _scatter(residuals: list[Array]) -> float:
    """Return the geometric mean of the columns' variances within a run."""
    return float(np.exp(np.log(np.mean([one.var(axis=0) for one in residuals], axis=0) + 1e-9).mean()))


def _smoothed(places: Array, columns: Array, count: int, width: float) -> Array:
    """Return each column at the middle of each place, by local linear regression."""
    distance = (places - np.arange(count)[:, None] - 0.5) / width
    nearness = np.exp(-0.5 * distance**2) + 1e-9
    known, values = ~np.isnan(columns), np.nan_to_num(columns)
    total, first, second = (nearness * distance**power @ known for power in range(3))
    second += 1e-3 * total  # keeps the line flat where there are no ticks nearby
    fitted = second * (nearness @ values) - first * (nearness * distance @ values)
    return fitted / np.maximum(total * second - first**2, 1e-30)


def _between(usual: Array, places: Array) -> Array:
    return np.column_stack([np.interp(places, np.arange(len(usual)) + 0.5, column) for column in usual.T])


def _covariances(residuals: list[Array], recent_ticks: float, design: Design) -> tuple[Array, Array]:
    """Return the covariance of the runs' distances from the course, and that of their quick changes."""
    runs, keep = len(residuals), np.exp(-1 / recent_ticks)
    moved = [one - one[0] for one in residuals]
    changes = np.concatenate([one[1:] - lfilter([1 - keep], [1, -keep], one, axis=0)[:-1] for one in moved])
    distances = np.concatenate(residuals)
    # The course was fitted to these runs, so a new run lies further from it.
    between = distances.T @ distances / len(distances) * (runs + 1) / max(runs - 1, 1)
    quick = changes.T @ changes / len(changes)
    between += np.diag(OWN_SHARE * np.diag(between) + design.least_spread) / runs
    quick += np.diag(OWN_QUICK_SHARE * np.diag(quick) / runs + 1e-5)
    return (between, quick) if design.is_mixed else (np.diag(np.diag(between)), np.diag(np.diag(quick)))
