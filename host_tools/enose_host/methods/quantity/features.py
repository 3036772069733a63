"""The features of a quantity model, at the rows that have a reference value."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from enose.types import Table
from enose_host.data import prediction
from enose_host.data.recording import Array, Recording
from enose_host.tasks.quantity import references, splits
from enose_host.tasks.quantity.job import QuantityJob
from enose_host.training import averages

MOST_ROWS = 4000  # for each target; they are spread evenly over its reference values
MOST_FEATURES = 800
SPANS, SHORT_SPANS = 6, 4
PARTS = ["mean", "opening", "closing", "slope", "spread", "bend"]
BASELINE_ROWS = 5


@dataclass
class Features:
    """`stages` make `rows`, which is (rows, blocks, channels). The first block holds the levels."""

    stages: list[Table]
    rows: Array
    values: Array  # (rows, targets), NaN where a row is not used for a target
    owners: Array  # the group of each row
    views: list[int]  # a member reads one of these numbers of blocks


def of_logs(logs: Sequence[Recording], job: QuantityJob) -> Features:
    count, row_ms = len(logs[0].channels), averages.usual_row_ms(logs)
    spans = _spans_ms(logs, row_ms) if job.shape == "log" and count * (SPANS + 1) <= MOST_FEATURES else []
    is_sensor = np.arange(count) < count - job.climate
    relative = is_sensor if all(len(log.baseline) for log in logs) else None
    stage = averages.fit_stage(logs, spans, _knees(logs, job), relative)
    known = [references.answers(log, job.shape) for log in logs]
    for log, values in zip(logs, known, strict=True):
        values[np.isnan(log.values[averages.sample_rows(log)][:, is_sensor]).mean(axis=1) > 0.5] = np.nan
    values = _thinned(np.concatenate(known))
    used = np.isfinite(values).any(axis=1)
    sizes = [len(one) for one in known]
    wanted = np.split(used, np.cumsum(sizes)[:-1])
    rows = np.concatenate(
        [averages.outputs(stage, log, row_ms, rows) for log, rows in zip(logs, wanted, strict=True)]
    )
    rows[:, 1:] = np.diff(rows, axis=1)
    owners = np.repeat(splits.groups(logs, job.shape), sizes)[used]
    return Features([stage], rows, values[used], owners, [1, 1 + SHORT_SPANS, 1 + SPANS] if spans else [1])


def of_exposures(exposures: Sequence[Recording], job: QuantityJob) -> Features:
    count = len(exposures[0].channels)
    has_shape = min(len(one.exposure) for one in exposures) > 2 and count * len(PARTS) <= MOST_FEATURES
    parts = PARTS if has_shape else PARTS[:1]
    stages: list[Table] = [
        {"kind": "signed_log", "gain": averages.fit_stage(exposures, [], _knees(exposures, job))["gain"]},
        {"kind": "summary", "parts": parts, "looks": [], "copies": 1},
    ]
    if all(len(one.baseline) for one in exposures):
        stages.insert(1, {"kind": "baseline", "rows": BASELINE_ROWS})
    rows = np.concatenate(prediction.outputs(stages, exposures))[:, :-1].reshape(len(exposures), -1, count)
    values = _thinned(np.concatenate([references.answers(one, job.shape) for one in exposures]))
    return Features(stages, rows, values, splits.groups(exposures, job.shape), sorted({1, len(parts)}))


def _spans_ms(logs: Sequence[Recording], row_ms: int) -> list[float]:
    """The longest span must pass many times in training. Otherwise it would only tell the time."""
    lengths = [prediction.elapsed_ms(log, row_ms)[-1] for log in logs]
    longest = min(max(lengths), sum(lengths) / 8, sum(len(log.values) for log in logs) * row_ms / 8)
    return np.geomspace(2 * row_ms, longest, SPANS).tolist() if longest >= 8 * row_ms else []


def _knees(recordings: Sequence[Recording], job: QuantityJob) -> Array:
    """A sensor's level is a logarithm above its lower quartile, so a wide range is compressed the most."""
    sizes = np.abs(np.concatenate([one.exposure[:: len(one.exposure) // 5000 + 1] for one in recordings]))
    knees = np.maximum(np.quantile(sizes, 0.25, axis=0) / (sizes.mean(axis=0) + 1e-30), 0.01)
    return np.where(np.arange(len(knees)) < len(knees) - job.climate, knees, averages.LINEAR_KNEE)


def _thinned(values: Array) -> Array:
    kept = np.full_like(values, np.nan)
    for target, column in enumerate(values.T):
        rows = np.flatnonzero(np.isfinite(column))
        rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), MOST_ROWS)).round().astype(int)]
        kept[rows, target] = column[rows]
    return kept
