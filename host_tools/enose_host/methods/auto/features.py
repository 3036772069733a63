"""The stages before `prototypes`, and the summaries that they make of recordings."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import median_filter

from enose.types import Table
from enose_host.data.prediction import outputs
from enose_host.data.recording import Array, Recording

PARTS = ["mean", "opening", "closing", "slope", "bend", "twist", "spread", "roughness"]
KNEE_QUANTILE = 0.1  # of the exposures' sizes
NOISE = 2  # times a channel's step from row to row in quiet recordings
CROSSING = 8  # times a channel's reach to the other side of zero
SPIKY = 0.1  # of the recordings: with spikes in more, the model filters them out
LEAST_SPIKY_ROWS = 16  # in fewer, a real peak can be one row wide
MOST_SAMPLED = 200  # recordings that show a channel's noise, sign and spikes


def front(
    recordings: Sequence[Recording], baseline_rows: int, knee: float, parts: list[str], looks: list[int]
) -> list[Table]:
    """The stages up to `summary`."""
    sample = [one.exposure for one in recordings[:: -(-len(recordings) // MOST_SAMPLED)]]
    crossing = _crossing(sample)
    gain = 1 / _knees(recordings, sample, crossing, knee)
    stages: list[Table] = [{"kind": "despike"}] if _spiky(sample, gain) else []
    stages += [
        {"kind": "signed_log", "gain": gain},
        {"kind": "summary", "parts": parts, "looks": looks, "copies": 1},
    ]
    if not baseline_rows:
        return stages
    air = baselines(recordings, baseline_rows)
    scaled = (crossing <= 0) & (air.min(axis=0) * air.max(axis=0) > 0)
    usual = np.median(air, axis=0)
    correction = {"air": usual, "today": usual, "scaled": scaled.tolist(), "rows": baseline_rows, "copies": 2}
    return with_correction(stages, correction)


def with_correction(stages: list[Table], correction: Table) -> list[Table]:
    """The stages with `air_correction` before their logarithm, and with its copies after it."""
    copies, changed = correction["copies"], []
    for stage in stages:
        if stage["kind"] == "signed_log":
            gain = np.tile(stage["gain"][: len(correction["air"])], copies)
            changed += [{"kind": "air_correction"} | correction, stage | {"gain": gain}]
        elif stage["kind"] != "air_correction":
            changed.append(stage | {"copies": copies} if "copies" in stage else stage)
    return changed


def baselines(recordings: Sequence[Recording], rows: int) -> Array:
    """Each recording's clean air: (recordings, channels)."""
    return np.array([np.median(one.baseline[-rows:], axis=0) for one in recordings])


def log_gain(stages: list[Table], channels: int) -> Array:
    """What each channel is multiplied by before its logarithm."""
    return np.asarray(next(one["gain"] for one in stages if one["kind"] == "signed_log")[:channels], float)


def summarise(recordings: Sequence[Recording], stages: list[Table]) -> Array:
    """(copies, looks, recordings, columns), by the firmware's stages. NaN where a recording ends too soon."""
    summary = stages[-1]
    width = len(summary["parts"]) * len(recordings[0].channels)
    found = np.full((summary["copies"], 1 + len(summary["looks"]), len(recordings), width), np.nan)
    for index, rows in enumerate(outputs(stages, recordings)):
        found[np.arange(len(rows)) % summary["copies"], rows[:, -1].astype(int), index] = rows[:, :-1]
    return found


def _knees(recordings: Sequence[Recording], sample: list[Array], crossing: Array, share: float) -> Array:
    """Where each channel's logarithm turns straight: below its weak exposures, but above its noise."""
    sizes = np.array([np.abs(one.exposure).mean(axis=0) for one in recordings])
    weak = share * np.maximum(np.quantile(sizes, KNEE_QUANTILE, axis=0), 0.002 * sizes.mean(axis=0))
    steps = [np.diff(rows, axis=0).std(axis=0) for rows in sample if len(rows) > 2]
    noise = np.quantile(steps, 0.25, axis=0) if steps else 0
    return np.where(weak > 1e-30, np.maximum(weak, np.maximum(NOISE * noise, CROSSING * crossing)), 1)


def _crossing(sample: list[Array]) -> Array:
    """How far a channel goes to its rarer side of zero. Where it does, zero is no floor for a logarithm."""
    rows = np.concatenate([rows[:: 1 + len(rows) // 50] for rows in sample])
    low, high = np.quantile(rows, [0.03, 0.97], axis=0)
    return np.minimum(-low, high)


def _spiky(sample: list[Array], gain: Array) -> bool:
    """Whether many recordings have a single reading far outside all that their channel otherwise does."""
    logs = [np.arcsinh(rows * gain) for rows in sample if len(rows) >= LEAST_SPIKY_ROWS]
    if not logs:
        return False
    smooth = [median_filter(one, (3, 1), mode="mirror") for one in logs]
    ranges = np.array([np.ptp(one, axis=0) for one in smooth])
    jumps = np.array([np.abs(one - even).max(axis=0) for one, even in zip(logs, smooth, strict=True)])
    spiked = (ranges > 0) & (jumps > 2 * ranges + np.median(ranges, axis=0))
    return bool(spiked.any(axis=1).sum() > max(2, SPIKY * len(sample)))
