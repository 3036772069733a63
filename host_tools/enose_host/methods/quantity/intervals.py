"""The width of an interval: from held-out errors, and from how unlike the training's air a row is."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from enose.model.stages.quantities import blend
from enose.types import Table
from enose_host.data.recording import Array
from enose_host.methods.quantity.regressors import short

COVERAGE = 0.9
MARGIN = 1.1  # held-out rows lie between training rows, and later ones do not
MOST_DIRECTIONS = 8
NOISE = 0.05  # a direction with less variance than this hardly counts as one in which the levels move


def error_terms(estimates: Array, weights: list[float], values: Array, is_count: bool) -> list[float]:
    """Return half the interval as a constant, a share of the value, and a share of the members' spread.

    `estimates` is (members, values), and each comes from a fit that did not see that value.
    A count's error is in proportion to its value, so its constant is small.
    """
    found, spread = np.array([blend(row, weights) for row in estimates.T.tolist()]).T
    parts = np.c_[np.ones(len(found)), np.abs(found), spread]
    means = parts.mean(axis=0)
    means[1:] += 1e-6 * np.abs(values).mean()
    terms = np.array([values.min() / means[1] if is_count else 1, 1, 2]) / means
    share = min(COVERAGE * (len(values) + 1) / len(values), 1)
    size = MARGIN * np.quantile(np.abs(found - values) / (parts @ terms), share)
    return [short(term * size) for term in terms]


def widening_terms(values: Array, widening: float, is_count: bool) -> list[float]:
    """Return what one unit of novelty adds to half the interval: a constant, and a share of the value."""
    if is_count:
        return [0, short(widening * np.log(values).std())]
    usual = np.clip(values, *np.quantile(values, [0.01, 0.99]))  # a wild value must not widen every interval
    return [short(widening * (usual.std() or values.std())), 0]


def novelty_settings(levels: Array, folds: Array) -> Table:
    """Return what the stage needs for its `distance`. `levels` are its first inputs: (rows, channels)."""
    size = 1 / np.maximum(levels.std(axis=0), 0.01)
    standard = (levels - levels.mean(axis=0)) * size
    distances = np.zeros(len(levels))
    for fold in np.unique(folds):
        held, others = standard[folds == fold], standard[folds != fold]
        held, directions = held - others.mean(axis=0), _directions(others - others.mean(axis=0)) / 127
        distances[folds == fold] = np.sqrt(np.mean((held - held @ directions @ directions.T) ** 2, axis=1))
    return {
        "size": size,
        "shift": -levels.mean(axis=0) * size,
        "directions": _directions(standard),
        "usual": short(np.median(distances)),
    }


def _directions(centred: Array) -> Array:
    """Return the principal directions in 127ths. Those with little variance are shortened."""
    _, sizes, directions = randomized_svd(centred, min(MOST_DIRECTIONS, *centred.shape), random_state=0)
    variances = sizes**2 / len(centred)
    return np.round(127 * directions.T * np.sqrt(1 - np.sqrt(NOISE / (variances + NOISE)))).astype(np.int8)
