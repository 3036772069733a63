"""The densities behind the odds: how a class's maps scatter, and where `unknown` begins."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from scipy.stats import median_abs_deviation
from scipy.stats import t as student

from enose.model.stages.posterior_odds import TAIL, whitened
from enose.model.stages.signed_log import knee_log
from enose.types import Table
from enose_host.data.recording import Array

KNEE_MEDIANS = 2  # a loading beyond this many times its median size counts by its log
MIN_KNEE = 1e-3
REWEIGHTINGS = 3
DRIFT_LOG_PRIOR = -5.0  # that the levels have moved as far as the training levels spread
PULL = 0.5  # a stored map lies this far from its class's mean map towards one recording's
MAX_MAPS = 1024  # stored for all classes together, unless there are more classes
USUAL_SPREAD = 0.2  # of the cube roots in `prior`, as a share of their median
USUAL_SPREAD_WEIGHT = 20  # in recordings: a few cannot measure their own spread
WIDEST = 1.5  # times the limit, where the classes lie far apart: this leaves room for another day
UNTESTED_DEVIATIONS = 2.5  # where `unknown` begins when too few recordings can be held out
UNTESTED_TEMPER = 0.5


@dataclass(frozen=True)
class Loadings:
    """The output of the firmware's `loadings` for each recording: the map's columns, then any levels."""

    values: Array  # (recordings, columns)
    spread: Array  # of each column, as it would be guessed from one recording's noise and size
    levels: int


def fit_distance(found: Loadings, rows: Array, classes: Array, shrinkage: float, repeats: int) -> Table:
    """A window's arrays for the recordings in `rows`. A `shrinkage` of 1 takes columns as independent."""
    values, spread = found.values[rows].copy(), found.spread.copy()
    shapes = values.shape[1] - found.levels
    sizes = np.median(np.abs(values[:, :shapes]), axis=0)
    knees = np.maximum(KNEE_MEDIANS * sizes, MIN_KNEE)
    values[:, :shapes] = knee_log(values[:, :shapes], knees)
    spread[:shapes] /= knees + sizes
    centre = np.median(values, axis=0).astype(np.float32)
    means, whiten = _scatter(values - centre, classes, spread, shrinkage)
    window = _window(centre, whiten, _maps(values - centre, classes, means, repeats), len(means))
    # A lone reference gets no excuse: any difference from it is the answer.
    if shapes and found.levels and len(means) > 1:
        window |= _drift(values[:, shapes:], whiten)
    return window | {"knees": knees if shapes else None}


def fit_signed_mean(found: Loadings, rows: Array, classes: Array) -> Table:
    """The paper's statistic: the columns are summed, signs and all, before maps are compared."""
    values = found.values[rows]
    centre = np.median(values, axis=0).astype(np.float32)
    sums = (values - centre).sum(axis=1, keepdims=True)
    means, whiten = _scatter(sums, classes, np.linalg.norm([found.spread], axis=1), 1)
    return _window(centre, whiten, means, len(means)) | {"whiten": np.full((len(centre), 1), whiten[0])}


def _window(centre: Array, whiten: Array, maps: Array, classes: int) -> Table:
    maps = whitened(maps, whiten)
    step = max(float(np.abs(maps).max()), 1) / np.iinfo(np.int16).max
    stored = {"maps": np.round(maps / step).astype(np.int16), "step": step, "repeats": len(maps) // classes}
    return stored | {"knees": None, "centre": centre, "whiten": whiten, "drift": None, "prior": 0.0}


def _maps(values: Array, classes: Array, means: Array, repeats: int) -> Array:
    """One map of every class, then a second, and so on. Together they keep each class's own scatter."""
    members = [values[classes == one] for one in np.unique(classes)]
    repeats = min(repeats, max(map(len, members)), MAX_MAPS // len(means))
    if repeats < 2:
        return means
    taken = np.stack([own[np.arange(repeats) * len(own) // repeats] for own in members], axis=1)
    return (means + PULL * (taken - means)).reshape(-1, values.shape[1])


def _scatter(values: Array, classes: Array, spread: Array, shrinkage: float) -> tuple[Array, Array]:
    """Class means, and what whitens their shared covariance. Odd recordings weigh less, as under a t."""
    members = classes == np.unique(classes)[:, None]
    count, columns = values.shape
    freedom = count - len(members)
    shrinkage = max(shrinkage, 4 / (4 + freedom))
    weights = np.ones(count)
    for _ in range(REWEIGHTINGS):
        means = (members * weights) @ values / (members @ weights)[:, None]
        gaps = values - members.T @ means
        weighted = gaps * np.sqrt(weights / (freedom + 1))[:, None]
        # The guessed spread counts as one more recording, which is all that a class of one has.
        variances = np.sum(weighted**2, axis=0) + spread**2 / (freedom + 1)
        whiten = variances**-0.5
        if shrinkage < 1:
            covariance = (1 - shrinkage) * (weighted.T @ weighted) * whiten * whiten[:, None]
            np.fill_diagonal(covariance, 1)
            whiten = whiten[:, None] * _whitener(covariance)
        distances = np.sum(whitened(gaps, whiten) ** 2, axis=1)
        if not distances.any():
            break
        weights = 1 / (TAIL + columns * distances / np.median(distances[distances > 0]))
        weights = np.minimum(weights / np.median(weights[distances > 0]), 2)
    return means, whiten


def _drift(levels: Array, whiten: Array) -> Table:
    """How far each axis widens when the levels move.

    Whitening is triangular and the levels come last, so the first axes are the map's alone, and the last
    are the levels given the map.
    """
    count = levels.shape[1]
    widening = np.ones(len(whiten))
    if whiten.ndim == 1:
        widening[-count:] += levels.var(axis=0) * whiten[-count:] ** 2
    else:
        widening[-count:] += levels.var(axis=0) @ whiten[-count:, -count:] ** 2
    return {"drift": 1 / widening, "drift_prior": DRIFT_LOG_PRIOR - np.log(widening).sum() / 2}


def _whitener(covariance: Array) -> Array:
    """The upper triangular W for which rows @ W have unit covariance."""
    return solve_triangular(cholesky(covariance), np.eye(len(covariance)))


def prior(densities: Array, axes: int, false_alarms: float) -> float:
    """The log of the paper's alpha: odds are 1 at the prediction limit of held-out recordings.

    Minus a log density is a sum of positive terms, so its cube root is close to normal.
    """
    if len(densities) < 3:
        untested = axes * (TAIL + 1) / 2 * np.log1p(UNTESTED_DEVIATIONS**2 / TAIL)
        return float(max([untested, *(-1.5 * densities.max(axis=1))]))
    roots = np.sort(np.cbrt(-densities), axis=1)
    limit = _limit(roots[:, 0], axes, false_alarms)
    if roots.shape[1] > 1:  # the second-best class shows how near another smell comes
        rival = np.quantile(roots[:, 1], false_alarms, method="lower")
        limit = np.clip((limit + rival) / 2, limit, WIDEST * limit)
    return float(limit**3)


def _limit(roots: Array, axes: int, beyond: float) -> float:
    """The value that the next recording exceeds with the chance `beyond`."""
    count, middle = len(roots), max(np.median(roots), np.cbrt(axes / 4))
    # One odd recording blows up the standard deviation, and a handful make the median one erratic.
    spread = np.sqrt(roots.std(ddof=1) * median_abs_deviation(roots, scale="normal")) / middle
    share = count / (count + USUAL_SPREAD_WEIGHT)
    spread = max(spread, USUAL_SPREAD / 4) ** share * USUAL_SPREAD ** (1 - share)
    reach = student.isf(beyond, count - 1 + USUAL_SPREAD_WEIGHT) * np.sqrt(1 + 1 / count)
    return float(middle * (1 + reach * spread))


def temper(densities: Array, classes: Array) -> tuple[float, float]:
    """The factor on log odds that gives held-out recordings the lowest Brier score, and that score."""
    if densities.shape[1] < 2 or not len(classes):
        return UNTESTED_TEMPER, 0.0
    truth = np.eye(densities.shape[1])[classes]

    def brier(factor: float) -> float:
        return float(np.sum((softmax(factor * densities, axis=1) - truth) ** 2) / len(classes))

    found = minimize_scalar(brier, bounds=(0.02, 1), options={"xatol": 0.01})
    return float(found.x), float(found.fun)
