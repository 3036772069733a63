"""What the smoke does, measured on the training log in hindsight."""

import numpy as np

from enose.model.stages import HOUR_MS
from enose.model.stages.curve import Curve
from enose.model.stages.smoke_filter import SmokeFilter
from enose.types import Table
from enose_host.data.recording import Array
from enose_host.methods.barn.smoothing import floor, quiet, skew, smooth

USUAL_POWER = 1.25  # a sensor's conductance grows more slowly than the gas
POWERS = np.linspace(0.2, 1.6, 8)
SLOPE_SCALE_H = 3  # quicker wiggles in the floor are more likely smoke than crop
FEWEST_FALLS = 10
TRIED = {"wander": (1, 4, 16, 64), "decay_h": (1, 1.4, 2)}  # times the first estimates
MOST_TICKS = 1000  # on which they are tried
FEWEST_PEAKS = 4
LEAST_PEAKS = 0.75  # their spread, as a share of the floor's
LEAST_SKEW = 0.5  # noise and waves have none


def smoke_filter_stage(hours: Array, level: Array, rhythm_ms: int) -> Table:
    steps_h, rhythm_h = np.diff(hours).clip(np.median(np.diff(hours))), rhythm_ms / HOUR_MS
    odour = floor(hours, level, rhythm_h)
    smoke, spread = level - odour, float(odour.std())
    scatter = np.sqrt(np.average(smoke**2, weights=quiet(hours, level, rhythm_h)[0]))
    scatter = max(float(scatter), 0.04 * spread)  # a floor can pass through the few ticks that lie on it
    feeds = np.diff(smoke)[np.diff(smoke) > 4 * scatter]
    slope = float(np.mean((np.diff(smooth(hours, odour, SLOPE_SCALE_H)) / steps_h) ** 2))
    stage: Table = {
        "kind": "smoke_filter",
        "rhythm_ms": rhythm_ms,
        "usual": float(odour.mean()),
        "spread": spread,
        "wander": 0.2 * slope,
        "slope": 0.7 * slope,
        "noise": 0.3 * scatter,  # the rest of the scatter is smoke's tails, which the tracker models
        "feed": max(float(np.sqrt(np.sum(feeds**2) / max(len(feeds), 1))), spread),
        "feeds_an_hour": max(len(feeds) / (len(hours) * float(np.median(steps_h))), 1 / rhythm_h),
        "decay_h": decay_h(hours, level, rhythm_h),
        "flag": max(spread / 2, 3 * scatter),
    }
    # A floor is too smooth to show a quick odour, and the steep falls do not show a long tail.
    for key, factors in TRIED.items():
        tried = (stage | {key: stage[key] * factor} for factor in factors)
        stage = max(tried, key=lambda one: _likelihood(one, hours[:MOST_TICKS], level[:MOST_TICKS]))
    return stage


def _likelihood(stage: Table, hours: Array, level: Array) -> float:
    """How well the firmware's filter foretells each tick, as a sum of logarithms."""
    tracker, curve, total = SmokeFilter(stage), Curve({"channels": []}), 0.0
    for step_h, odour in zip(np.diff(hours, prepend=hours[0]).tolist(), level.tolist(), strict=True):
        curve.odour, curve.age_ms = odour, round(step_h * HOUR_MS)
        tracker.step(curve)
        total += tracker.likelihood
    return total


def peaks_every_h(hours: Array, level: Array, peak_h: float) -> int:
    """The usual time between peaks of up to `peak_h`, if they hide what lies under them. Otherwise 0."""
    under = floor(hours, level, peak_h)
    above = level - under
    starts_h = hours[1:][np.diff((above > above.mean()).astype(int)) > 0]
    if skew(level) <= LEAST_SKEW or above.std() < LEAST_PEAKS * under.std() or len(starts_h) < FEWEST_PEAKS:
        return 0
    return max(1, round(float(np.median(np.diff(starts_h)))))


def decay_h(hours: Array, level: Array, rhythm_h: float) -> float:
    """The smoke's time constant, from how one fall compares with the next, which no floor enters."""
    falls = _falls(hours, level, rhythm_h)
    if falls.shape[1] < FEWEST_FALLS:
        return rhythm_h / 8
    lag_h = np.median(hours[falls[1]] - hours[falls[0]])
    return float(min(-lag_h / np.clip(np.median(_fading(level[falls])), -4, -0.1), rhythm_h / 2))


def power(hours: Array, level: Array, rhythm_h: float) -> float:
    """The power of conductance that is in proportion to the gas, given the log conductance `level`.

    Smoke decays alike whether there is much or little, and only the right power shows that. The estimate is
    rough, so it goes half way from the usual power.
    """
    falls = level[_falls(hours, level, rhythm_h)] - level.mean()
    sizes = falls[0] - falls[2]
    if len(set(sizes)) < FEWEST_FALLS:
        return USUAL_POWER
    large = sizes > np.median(sizes)
    fading = np.array([_fading(np.exp(each * falls)) for each in POWERS])
    unlike = np.abs(np.median(fading[:, large], axis=1) - np.median(fading[:, ~large], axis=1))
    return float(POWERS[unlike.argmin()] + USUAL_POWER) / 2


def _falls(hours: Array, level: Array, rhythm_h: float) -> Array:
    """(3, falls): evenly spaced ticks over which the level falls steeply, and then falls again."""
    step_h = float(np.median(np.diff(hours)))
    lag = int(np.clip(round(rhythm_h / 6 / step_h), 1, len(hours) // 4))
    ticks = np.arange(len(hours) - 2 * lag) + lag * np.arange(3)[:, None]
    first, second = -np.diff(level[ticks], axis=0)
    unbroken = hours[ticks[2]] - hours[ticks[0]] < 3 * lag * step_h
    return ticks[:, (first > max(np.quantile(first, 0.65), 0)) & (second > 0) & unbroken]


def _fading(falls: Array) -> Array:
    """The log of each second fall over the first."""
    first, second = -np.diff(falls, axis=0)
    return np.log((second + 1e-12) / (first + 1e-12))
