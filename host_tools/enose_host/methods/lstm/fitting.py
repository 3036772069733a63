"""MOS and IMS exposures as sequences, named by an LSTM network a window at a time."""

import numpy as np

from enose.errors import EnoseError
from enose.types import Table
from enose_host.data.prediction import outputs
from enose_host.data.recording import Recording
from enose_host.methods.lstm import sequences
from enose_host.methods.lstm.settings import Settings
from enose_host.tasks.classifier import KIND
from enose_host.tasks.classifier.labels import with_baselines
from enose_host.training.job import Draft, Job

KNEE = 0.1  # of a channel's usual size: above it the scale is logarithmic


def fit(recordings: list[Recording], settings: Settings, job: Job) -> Draft:
    recordings, relative = with_baselines(recordings, job, settings.levels)
    longest: dict[str | None, int] = {}
    for recording in recordings:
        longest[recording.label] = max(longest.get(recording.label, 0), len(recording.exposure))
    window = min(settings.window_rows, *longest.values())
    if window == 1 and not settings.levels:
        raise EnoseError("a class has only recordings of one row, which show no change: set levels = true")
    lag = max(1, round(settings.lag_rows * window / settings.window_rows))
    changes = _changes_stage(recordings, lag, settings.levels, relative)
    inputs = outputs([changes], recordings)
    jitter = np.zeros(len(changes["scale"]))
    jitter[: len(jitter) - len(changes["knee"])] = settings.drift  # drift moves levels, not changes
    front = Draft(KIND, [changes], needs_baseline=relative)
    has_mean_inputs = settings.pool == "mean" and len(settings.lstm_units) == 1
    return sequences.draft(recordings, front, inputs, window, settings, job, jitter, has_mean_inputs)


def _changes_stage(recordings: list[Recording], lag: int, levels: bool, relative: bool) -> Table:
    size = np.median([np.abs(recording.exposure).mean(axis=0) for recording in recordings], axis=0)
    width = len(size) * (1 + levels)
    spec = {
        "kind": "level_changes",
        "lag": lag,
        "levels": levels,
        "relative": relative,
        "knee": np.where(size > 0, KNEE * size, 1),
        "centre": np.zeros(width),
        "scale": np.ones(width),
    }
    raw = np.sinh(np.vstack(outputs([spec], recordings)))
    centre = np.median(raw, axis=0)
    scale = np.abs(raw - centre).mean(axis=0)
    # Below this, a change is float32's rounding: the channel was constant.
    return spec | {"centre": centre, "scale": np.where(scale > 1e-5, scale, 1)}
