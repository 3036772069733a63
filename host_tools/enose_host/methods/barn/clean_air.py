"""Baselines that smoke gets into, through a spent filter or a rig that has none."""

import numpy as np

from enose.model.stages import HOUR_MS
from enose.model.stages.conductance import WARY_MS
from enose_host.data.recording import Array
from enose_host.methods.barn.smoothing import floor, smooth

DRIFT_H = 15  # clean air changes no faster than this, but for the climate
SMOKY = 0.03  # of the samples' rise over clean air; less smoke than this in the baselines does little harm
LEAST_CREEP = 0.001  # in log conductance, an hour


def creep(hours: Array, clean: Array, sample: Array, rhythm_h: float) -> float:
    """How fast the baseline may rise, an hour, or 0 for no limit. Levels are corrected for the climate."""
    under = floor(hours, clean, rhythm_h)
    contrast = np.median(floor(hours, sample, rhythm_h) - under)
    plumes = np.mean(clean - under) - np.median(clean - under) / 2
    if plumes < SMOKY * abs(contrast):
        return 0.0
    slopes = np.diff(smooth(hours, under, DRIFT_H)) / np.diff(hours).clip(np.median(np.diff(hours)))
    return LEAST_CREEP + float(np.sqrt(np.mean(slopes**2)))


def envelope(hours: Array, levels: Array, creep: float) -> Array:
    """Each column as the firmware follows it: down at once, and up by at most `creep` an hour."""
    if not creep:
        return levels
    ramp = creep * hours[:, None]
    level = levels - ramp
    level[0] = level[hours <= hours[0] + WARY_MS / HOUR_MS].min(axis=0)  # the log may begin in a plume
    return np.minimum.accumulate(level) + ramp
