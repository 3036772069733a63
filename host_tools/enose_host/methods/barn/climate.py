"""How the climate moves each sensor, learned without taking the crop's own smell for it.

The smell follows the barn's humidity over days, so a plain regression would remove it. Only two things
count here: clean air, which has no smell, and changes too quick for the crop, at times without smoke.
"""

from dataclasses import dataclass

import numpy as np

from enose.model.stages.conductance import terms
from enose_host.data.names import roles
from enose_host.data.recording import Array
from enose_host.methods.barn.clean_air import DRIFT_H
from enose_host.methods.barn.smoothing import quiet, scale_under, smooth

EVIDENCE = 0.06  # what an hour's ticks are worth as independent readings, given all that a model misses
LEAST_NOISE = 0.002  # in log conductance
ROUNDS = 8


@dataclass(frozen=True)
class Readings:
    """Log conductances (ticks, sensors), and the climate's terms (ticks, terms)."""

    levels: Array
    terms: Array

    def corrected(self, slopes: Array) -> Array:
        return self.levels - self.terms @ slopes


def bent(names: tuple[str, ...], centre: Array, spread: Array) -> list[int]:
    """Which climate columns are temperature and humidity: by name, or else the first two that vary.

    A single column stands for both.
    """
    kinds = roles(names)[len(names) - len(centre) :]
    if "temperature" in kinds and "humidity" in kinds:
        return [kinds.index("temperature"), kinds.index("humidity")]
    steady = (np.abs(centre) > 100 * spread).tolist()
    return (2 * sorted(range(len(centre)), key=steady.__getitem__))[:2]


def expand(climate: Array, centre: Array, spread: Array, bent: list[int]) -> Array:
    home = centre.tolist(), spread.tolist(), bent
    return np.array([terms(row, *home) for row in climate.tolist()])


def expected(centre: Array, spread: Array, bent: list[int]) -> Array:
    """How large each slope may be. A column that moves by a thousandth, as pressure does, does little."""
    if not bent:
        return np.ones(1)
    linear = np.minimum(0.2, 3 * spread / (np.abs(centre) + spread))
    warm, damp = linear[bent]
    return np.r_[linear, 0.5 * damp, 0.1 * damp, 0.1 * min(warm, damp)]


def slopes(hours: Array, sample: Readings, clean: Readings | None, prior: Array, peak_h: float) -> Array:
    """(terms, sensors), by generalised least squares. `sample` is less `clean`, where there is that."""
    worth = EVIDENCE * min(float(np.median(np.diff(hours))), 1)
    known = np.diag(prior**-2.0), np.zeros((len(prior), sample.levels.shape[1]))
    if clean:
        known = _from_clean_air(hours, clean, known, worth)
    found, scale_h = np.linalg.solve(*known), scale_under(hours, peak_h)
    for _ in range(ROUNDS):
        weights, noise = quiet(hours, sample.corrected(found).mean(axis=1), peak_h)
        precision = worth / (noise + LEAST_NOISE) ** 2
        found = np.linalg.solve(*_with(known, hours, sample, scale_h, weights, precision))
    return found


def _from_clean_air(
    hours: Array, clean: Readings, prior: tuple[Array, Array], worth: float
) -> tuple[Array, Array]:
    """Smoke can leak through the filter, so ticks that fit badly lose their weight."""
    weights, found = np.ones(len(hours)), prior[1]
    for _ in range(ROUNDS):
        left = clean.corrected(found).mean(axis=1)
        left -= smooth(hours, left, DRIFT_H, weights)
        noise = 1.48 * np.median(np.abs(left)) + LEAST_NOISE
        weights = 1 / (1 + (left / noise / 2) ** 2)
        known = _with(prior, hours, clean, DRIFT_H, weights, worth / noise**2)
        found = np.linalg.solve(*known)
    return known


def _with(
    known: tuple[Array, Array], hours: Array, air: Readings, scale_h: float, weights: Array, precision: float
) -> tuple[Array, Array]:
    """The normal equations, with what the air shows beside a free curve as smooth as `scale_h`."""
    quick = (air.terms - smooth(hours, air.terms, scale_h, weights)).T * weights * precision
    return known[0] + quick @ air.terms, known[1] + quick @ air.levels


def unexplained(hours: Array, sample: Readings, found: Array) -> float:
    """The quick change that the correction leaves, over what there was or a tenth of the slow change."""

    def usual(changes: Array) -> float:
        return float(np.median(changes**2)) + 1e-12

    lag = int(np.clip(round(3 / np.median(np.diff(hours))), 1, len(hours) // 4))
    before, after = sample.levels.mean(axis=1), sample.corrected(found).mean(axis=1)
    was, left = (
        usual(level[lag:-lag] - (level[: -2 * lag] + level[2 * lag :]) / 2) for level in (before, after)
    )
    return left / max(was, usual(after - np.median(after)) / 10)
