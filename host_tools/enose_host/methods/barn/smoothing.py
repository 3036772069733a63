"""Smoothing in hindsight, at uneven times, in time that grows only with the length."""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import grey_closing, grey_opening

from enose_host.data.recording import Array

QUIET_DEVIATIONS = 1.5  # a tick this far above the floor keeps 60% of its weight


def smooth(hours: Array, values: Array, scale_h: float, weights: Array | None = None) -> Array:
    """Whittaker's smoother of each column: it follows what lasts a few times `scale_h`. It has no delay."""
    steps = np.diff(hours)
    usual = np.median(steps[steps > 0])
    steps = np.maximum(steps / usual, 0.2)
    before, after = 1 / steps[:-1], 1 / steps[1:]
    bend = [before, -before - after, after]
    stiffness = (scale_h / usual) ** 4 * 2 / (steps[:-1] + steps[1:])
    weights = np.ones(len(hours)) if weights is None else weights
    bands = np.zeros((3, len(hours)))
    bands[0] = weights + 1e-6
    for near in range(3):
        for far in range(near, 3):
            bands[far - near, near : len(hours) - 2 + near] += stiffness * bend[near] * bend[far]
    centre = values.mean(axis=0)
    return centre + solveh_banded(bands, ((values - centre).T * weights).T, lower=True)


def filled(hours: Array, values: Array) -> Array:
    """Each column with its missing values interpolated."""
    known = ~np.isnan(values)
    return np.column_stack(
        [np.interp(hours, hours[ok], v[ok]) for v, ok in zip(values.T, known.T, strict=True)]
    )


def quiet(hours: Array, level: Array, peak_h: float) -> tuple[Array, float]:
    """Weights, with a mean of 1, for the ticks on the floor under peaks of up to `peak_h`; and its noise."""
    above = level - grey_opening(level, _width(hours, peak_h), mode="nearest")
    weights = (above <= np.quantile(above, 0.3)) + 1e-6
    least = 0.2 * (above == 0) + 1e-6  # low points always count, lest the floor lose a whole rise
    for _ in range(6):
        above = level - smooth(hours, level, scale_under(hours, peak_h), weights / weights.mean())
        noise = float(np.sqrt(np.sum(above.clip(max=0) ** 2) / max(np.sum(above < 0), 1))) + 1e-4
        weights = np.exp(-0.5 * (above.clip(min=0) / noise / QUIET_DEVIATIONS) ** 2).clip(min=least)
    return weights / weights.mean(), noise


def untailed(hours: Array, values: Array, decay_h: float) -> Array:
    """Each column less the decaying tails of its earlier peaks. What is steady stays as it is."""
    lag = max(1, round(decay_h / np.median(np.diff(hours))))
    earlier = np.maximum(np.arange(len(hours)) - lag, 0)
    left = np.exp((hours[earlier] - hours) / decay_h).clip(max=0.6)[:, None]
    return (values - left * values[earlier]) / (1 - left)


def scale_under(hours: Array, peak_h: float) -> float:
    """How smooth a floor must be not to follow peaks that come every `peak_h`."""
    return float(max(0.3 * peak_h, 0.75 * np.median(np.diff(hours))))


def floor(hours: Array, level: Array, peak_h: float) -> Array:
    """What lies under the peaks."""
    return smooth(hours, level, scale_under(hours, peak_h), quiet(hours, level, peak_h)[0])


def dips(hours: Array, level: Array, peak_h: float, dip_h: float) -> Array:
    """Which ticks lie in a deep, short hole in the floor."""
    low = grey_opening(level, _width(hours, peak_h), mode="nearest")
    mended = grey_closing(low, _width(hours, dip_h), mode="nearest")
    return mended - level > mended.std()


def despiked(rows: Array) -> Array:
    """The median of each value and its two neighbours, which keeps a step and loses a lone glitch."""
    before, after = np.r_[rows[:1], rows[:-1]], np.r_[rows[1:], rows[-1:]]
    return np.where(np.isnan(before + after), rows, rows.clip(np.fmin(before, after), np.fmax(before, after)))


def skew(values: Array) -> float:
    """Above 0 where peaks stand on a floor."""
    return float(np.mean((values - values.mean()) ** 3) / (values.std() ** 3 + 1e-12))


def _width(hours: Array, span_h: float) -> int:
    return max(3, round(span_h / np.median(np.diff(hours))))
