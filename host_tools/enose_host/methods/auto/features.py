"""The stages before `match`, and the summaries that they make of recordings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from enose.model.chain import Chain
from enose.model.stages.prototypes import standardise
from enose.types import Table
from enose_host.data.prediction import outputs
from enose_host.data.recording import Array, Recording
from enose_host.methods.auto.settings import Plan

LEVELS = ("mean", "pattern", "difference", "direction", "first", "last", "low", "high")
KNEE = 0.1  # of a channel's usual size
NOISE = 2  # times its step from row to row in quiet recordings
WEAK = 0.5  # of its size in the weakest class
CROSSING = 8  # times its reach to the other side of zero
STILL = 0.02  # of the response: first rows that move by more are not clean air
SPIKY = 0.1  # of the recordings: with spikes in more, the model filters them out
LEAST_SPIKY_ROWS = 16  # in fewer, a real peak can be one row wide
FAINT = 0.05  # of the usual response
AIR_LIMIT = 0.25  # the least drift of clean air, as a logarithm, that calls for calibration
STRAIGHT = 1 / 64  # levels are logarithms already: this keeps them where asinh is a line
LARGEST_RIDGE = 10.0
LEAST_SPREAD = 1e-5  # a smaller variation in a logarithm is float32's rounding


def front(recordings: Sequence[Recording], baseline_rows: int) -> list[Table]:
    """The stages before `summary`."""
    gain = 1 / _knees(recordings)
    logs = {"kind": "signed_log", "gain": gain, "air": None, "air_limit": AIR_LIMIT}
    stages: list[Table] = [logs, {"kind": "despike"}] if _spiky(recordings, logs) else [logs]
    if not baseline_rows:
        return stages
    air = np.array([clean_air(one.baseline[-baseline_rows:], [logs]) for one in recordings])
    logs |= {"air": air.mean(axis=0), "air_limit": AIR_LIMIT + 2 * float(np.sqrt(air.var(axis=0).mean()))}
    return [*stages, {"kind": "baseline", "rows": baseline_rows}]


def _spiky(recordings: Sequence[Recording], logs: Table) -> bool:
    """Whether many recordings have a single reading far outside all that their channel otherwise does."""
    rows = [Chain([logs]).run(one.exposure) for one in recordings if len(one.exposure) >= LEAST_SPIKY_ROWS]
    if not rows:
        return False
    smooth = [median_filter(one, (3, 1), mode="mirror") for one in rows]
    ranges = np.array([np.ptp(one, axis=0) for one in smooth])
    jumps = np.array([np.abs(one - even).max(axis=0) for one, even in zip(rows, smooth, strict=True)])
    spiked = (ranges > 0) & (jumps > 2 * ranges + np.median(ranges, axis=0))
    return bool(spiked.any(axis=1).sum() > max(2, SPIKY * len(recordings)))


def _knees(recordings: Sequence[Recording]) -> Array:
    """Where a logarithm turns straight: below its usual size and weakest class, above its noise."""
    sizes = np.array([np.abs(one.exposure).mean(axis=0) for one in recordings])
    labels = np.array([one.label for one in recordings])
    weakest = np.min([sizes[labels == label].mean(axis=0) for label in set(labels)], axis=0)
    usual = np.maximum(np.median(sizes, axis=0), 0.01 * sizes.mean(axis=0))
    knees = np.clip(WEAK * weakest, KNEE * usual / 50, KNEE * usual)
    steps = [np.diff(one.exposure, axis=0).std(axis=0) for one in recordings if len(one.exposure) > 2]
    noise = np.quantile(steps, 0.25, axis=0) if steps else 0
    least = np.maximum(NOISE * noise, CROSSING * _crossing(recordings))
    return np.where(usual > 1e-30, np.maximum(knees, least), 1)


def _crossing(recordings: Sequence[Recording]) -> Array:
    """How far a channel goes to its rarer side of zero. Where it does, zero is no floor for a logarithm."""
    ends = [np.quantile(one.exposure, [0.05, 0.95], axis=0) for one in recordings]
    low, high = np.quantile(np.concatenate(ends), [0.05, 0.95], axis=0)
    return np.minimum(-low, high)


def clean_air(rows: Array, specs: list[Table]) -> Array:
    """The level of some rows, after the stages up to `logs`."""
    return np.median(Chain(specs).run(rows), axis=0)


def common_start(recordings: Sequence[Recording], logs: Table) -> list[float] | None:
    """The level of the first rows, where exposures start alike and still, and then move off: clean air."""
    first = np.array([clean_air(one.exposure[:3], [logs]) for one in recordings])
    moved = np.array([clean_air(one.exposure, [logs]) for one in recordings]) - first
    soon = np.array([clean_air(one.exposure[:6][-3:], [logs]) for one in recordings]) - first
    alike = np.mean(moved**2) > 4 * first.var(axis=0).mean()
    chance = 3 * soon.var(axis=0).mean() / len(soon)
    still = np.mean(soon.mean(axis=0) ** 2) < STILL**2 * np.mean(moved**2) + chance
    return first.mean(axis=0).round(4).tolist() if alike and still else None


def summary(
    recordings: Sequence[Recording], before: list[Table], parts: list[str], looks: list[int]
) -> Table:
    relative = before[-1]["kind"] == "baseline"
    spec = {"kind": "summary", "parts": ["mean"], "looks": [], "relative": relative, "faint": 0.0}
    means = summarise(recordings, [*before, spec])[0]
    usual = float(np.median(np.linalg.norm(means if relative else np.sinh(means), axis=1)))
    return spec | {"parts": parts, "looks": looks, "faint": FAINT * usual + 1e-9}


def summarise(recordings: Sequence[Recording], specs: list[Table]) -> Array:
    """(looks, recordings, columns), by the firmware's stages. NaN where a recording ends before a look."""
    width = len(specs[-1]["parts"]) * len(recordings[0].channels)
    found = np.full((1 + len(specs[-1]["looks"]), len(recordings), width), np.nan)
    for index, rows in enumerate(outputs(specs, recordings)):
        found[rows[:, -1].astype(int), index] = rows[:, :-1]
    return found


@dataclass
class Summaries:
    """The training recordings' summaries, with every part once."""

    parts: list[str]
    rows: Array  # (looks, recordings, columns)
    classes: Array

    def scaling(self, plan: Plan) -> tuple[Table, float]:
        """What `standardise` needs for a view's columns, and the view's ridge in the units that it gives."""
        rows = self._columns(plan)[0]
        level = np.repeat([part in LEVELS for part in plan.parts], rows.shape[1] // len(plan.parts))
        # Sizes and shapes grow with concentration, so they get a logarithm too.
        knee = 0.25 * np.median(np.abs(rows), axis=0) + 0.02 * np.abs(rows).mean(axis=0) + LEAST_SPREAD
        squash = np.where(level, STRAIGHT, 1 / knee)
        squashed, varies = np.arcsinh(rows * squash), rows.std(axis=0) > LEAST_SPREAD
        spread, ridge = squashed.std(axis=0), plan.ridge
        if plan.unit == "gain" and varies.any():
            spread = np.sqrt(np.mean(spread[varies] ** 2))
            ridge = min(ridge * (STRAIGHT / spread) ** 2, LARGEST_RIDGE)
        gain = varies / np.where(varies, spread, 1)
        return {"squash": squash, "centre": squashed.mean(axis=0), "gain": gain}, float(f"{ridge:.4g}")

    def points(self, plan: Plan) -> tuple[Array, Plan]:
        """A view's standardised summaries, and its plan in their units."""
        scale, ridge = self.scaling(plan)
        return standardise(self._columns(plan), **scale), plan.model_copy(update={"ridge": ridge})

    def _columns(self, plan: Plan) -> Array:
        blocks = np.split(self.rows, len(self.parts), axis=2)
        return np.concatenate([blocks[self.parts.index(part)] for part in plan.parts], axis=2)
