"""Fitting the `binned_course` stage, which brings recordings to one time axis."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.stats import median_abs_deviation

from enose.errors import EnoseError
from enose.model.stages.binned_course import onset
from enose.types import Table
from enose_host.data.prediction import outputs
from enose_host.data.recording import Array, Recording
from enose_host.methods.factor_map.settings import Settings

SHORTEST_SHARE = 0.25  # of the recordings may end before the window does
MIN_BINS_TO_ALIGN = 12
ALIGNED_SCATTER = 0.8  # aligning helps when it leaves less than this share of the scatter
STEADY_ONSET_BINS = 0.5  # onsets this alike are real, and aligning guards against starts not yet seen
HIDDEN_NOISE = 0.02  # in logs, of a channel so coarse that it held still: one day it will tick over
MIN_NOISE = 1e-4  # in logs: far above float32's rounding


@dataclass(frozen=True)
class Traces:
    stage: Table
    logs: Array  # (recordings, bins, channels)

    @property
    def has_baseline(self) -> bool:
        return bool(self.stage["rows"])


def fit_traces(recordings: list[Recording], classes: Array, has_baseline: bool, settings: Settings) -> Traces:
    stage = _plain_stage(recordings, has_baseline, settings)
    plain = Traces(stage, run(stage, recordings))
    if settings.align == "never" or stage["bins"] < MIN_BINS_TO_ALIGN:
        return plain
    noises = noise(plain.logs)
    # No quiet channel sets the onset alone.
    stage = stage | {"weights": 1 / np.maximum(noises, np.median(noises))}
    stage["bins"] = max(2, _usual([len(block) for block in outputs([stage], recordings)]))
    aligned = Traces(stage, run(stage, recordings))
    return aligned if settings.align == "always" or _aligning_helps(plain, aligned, classes) else plain


def _aligning_helps(plain: Traces, aligned: Traces, classes: Array) -> bool:
    weights, bins = aligned.stage["weights"], min(aligned.stage["bins"], plain.stage["bins"])
    if bins < MIN_BINS_TO_ALIGN / 2:
        return False
    if median_abs_deviation([onset(logs, weights) for logs in plain.logs]) <= STEADY_ONSET_BINS:
        return True
    repeated = np.bincount(classes)[classes] > 1
    if not repeated.any():  # nothing to judge by, and the onsets differ
        return True
    before, after = (
        np.median(_gaps(one.logs[:, :bins], classes, weights)[repeated]) for one in (plain, aligned)
    )
    return bool(after < ALIGNED_SCATTER * before)


def run(stage: Table, recordings: list[Recording]) -> Array:
    """What the firmware makes of each recording, with the last bin of a short one held."""
    bins = np.arange(stage["bins"])
    return np.array([block[np.minimum(bins, len(block) - 1)] for block in outputs([stage], recordings)])


def noise(logs: Array) -> Array:
    """Each channel's noise in one bin, from second differences."""
    if logs.shape[1] < 3:
        return np.where(np.ptp(logs, axis=(0, 1)), MIN_NOISE, HIDDEN_NOISE)
    bends = np.median(np.abs(np.diff(logs, 2, axis=1)).mean(axis=1), axis=0)
    return np.where(bends, np.maximum(bends / 2, MIN_NOISE), HIDDEN_NOISE)


def _plain_stage(recordings: list[Recording], has_baseline: bool, settings: Settings) -> Table:
    rows = _usual([len(recording.exposure) for recording in recordings])
    width = ceil(rows / (settings.bins - has_baseline))
    return {
        "kind": "binned_course",
        "rows": settings.baseline_rows if has_baseline else 0,
        "width": width,
        "bins": rows // width + has_baseline,
        "knees": _knees(recordings),
        "weights": None,
    }


def _knees(recordings: list[Recording]) -> Array:
    """Where logs give way to a line: above the noise, which a log would blow up near zero."""
    lows, highs = (np.array([end(one.exposure, axis=0) for one in recordings]) for end in (np.min, np.max))
    befores = [one.baseline for one in recordings]
    if np.ptp(np.vstack([lows, highs, *befores]), axis=0).max() == 0:
        raise EnoseError("every channel is constant over all the recordings, so there is nothing to learn")
    size = np.median(np.maximum(np.abs(lows), np.abs(highs)), axis=0)
    steps = [
        np.abs(np.diff(one.exposure, axis=0)).mean(axis=0) for one in recordings if len(one.exposure) > 1
    ]
    # A channel that crosses zero is no ratio scale, and stays nearly linear.
    knees = size * np.where((lows.min(axis=0) < 0) & (highs.max(axis=0) > 0), 1, 1e-3)
    if steps:
        knees = np.maximum(knees, 4 * np.median(steps, axis=0))
    return np.where(knees > 0, knees, 1).astype(np.float32).astype(float)


def _usual(lengths: list[int]) -> int:
    return int(np.quantile(lengths, SHORTEST_SHARE, method="higher"))


def _gaps(logs: Array, classes: Array, weights: Array) -> Array:
    """How far each response lies from its class's median, once strength is set aside."""
    responses = ((logs - logs[:, :1]) * weights).reshape(len(logs), -1)
    responses /= np.linalg.norm(responses, axis=1, keepdims=True) + MIN_NOISE
    usual = np.array([np.median(responses[classes == one], axis=0) for one in range(classes.max() + 1)])
    return np.sum((responses - usual[classes]) ** 2, axis=1)
