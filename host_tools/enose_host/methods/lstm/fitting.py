"""MOS and IMS exposures as sequences, named by an LSTM network a window at a time."""

from typing import Any

import numpy as np
from pydantic import Field

from enose.errors import EnoseError
from enose.model.stages import build
from enose_host.data.recording import Array, Recording
from enose_host.methods.lstm import sequences
from enose_host.training.job import Draft, Job

KNEE = 0.1  # of a channel's usual size: above it the scale is logarithmic


class Settings(sequences.NetworkSettings):
    window_rows: int = Field(ge=1, le=10_000)
    lag_rows: int = Field(ge=1, le=1000)
    levels: bool
    drift: float = Field(ge=0)


def fit(recordings: list[Recording], settings: Settings, job: Job) -> Draft:
    longest: dict[str | None, int] = {}
    for recording in recordings:
        longest[recording.label] = max(longest.get(recording.label, 0), len(recording.exposure))
    window = min(settings.window_rows, *longest.values())
    if window == 1 and not settings.levels:
        raise EnoseError("a class has only recordings of one row, which show no change: set levels = true")
    lag = max(1, round(settings.lag_rows * window / settings.window_rows))
    trend = _trend_stage(recordings, lag, settings.levels)
    inputs = [trends(trend, recording) for recording in recordings]
    jitter = np.zeros(len(trend["scale"]))
    jitter[: len(jitter) - len(trend["knee"])] = settings.drift  # drift moves levels, not changes
    front = Draft([trend], needs_baseline=trend["relative"])
    return sequences.draft(recordings, front, inputs, window, settings, job, jitter)


def trends(spec: dict[str, Any], recording: Recording) -> Array:
    stage = build(spec)
    stage.start()
    if len(recording.baseline):
        stage.baseline(recording.baseline)
    return stage.step(recording.exposure)


def _trend_stage(recordings: list[Recording], lag: int, levels: bool) -> dict[str, Any]:
    size = np.median([np.abs(recording.exposure).mean(axis=0) for recording in recordings], axis=0)
    width = len(size) * (1 + levels)
    spec = {
        "kind": "trend",
        "lag": lag,
        "levels": levels,
        "relative": levels and all(len(recording.baseline) for recording in recordings),
        "knee": np.where(size > 0, KNEE * size, 1),
        "centre": np.zeros(width),
        "scale": np.ones(width),
    }
    raw = np.sinh(np.vstack([trends(spec, recording) for recording in recordings]))
    centre = np.median(raw, axis=0)
    scale = np.abs(raw - centre).mean(axis=0)
    # Below this, a change is float32's rounding: the channel was constant.
    return spec | {"centre": centre, "scale": np.where(scale > 1e-5, scale, 1)}
