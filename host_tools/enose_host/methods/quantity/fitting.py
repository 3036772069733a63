"""From recordings with reference values to the stages of a quantity model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field

from enose.errors import EnoseError
from enose.model.stages.quantities import TRAINED
from enose.types import Table
from enose_host.data.recording import Array, Recording
from enose_host.data.settings import NONE
from enose_host.methods.quantity import features, intervals
from enose_host.methods.quantity.members import SIZES, Candidates, Size
from enose_host.methods.quantity.regressors import short
from enose_host.tasks.quantity import KIND, splits
from enose_host.tasks.quantity.job import QuantityJob
from enose_host.training.averages import usual_row_ms
from enose_host.training.job import Draft
from enose_host.training.packing import stage_bytes
from enose_host.training.recipes import RecipeSettings
from enose_host.wording import counted

FEWEST_VALUES = 4
LEAST_RANGE = 0.01  # of a feature, as a share of its channel's; float32 could not resolve a smaller one


class Settings(RecipeSettings):
    drift: float = Field(ge=0, le=2)
    sharpness: float = Field(ge=0, le=100)
    widening: float = Field(ge=0, le=100)


def fit(recordings: Sequence[Recording], settings: Settings, job: QuantityJob) -> Draft:
    is_log = job.shape != "exposures"
    found = (features.of_logs if is_log else features.of_exposures)(recordings, job)
    for name, values in zip(job.targets, found.values.T, strict=True):
        _check(name, values[np.isfinite(values)])
    middle, gain, inputs = _scaled(found.rows)
    candidates = dict(_compared(found, inputs, _gains(inputs, gain), settings, job))
    fullest = max(candidates.values(), key=lambda one: len(one.values))
    head = _head(recordings[0].channels, job) | intervals.novelty_settings(
        fullest.inputs[:, 0], fullest.folds
    )
    for size in SIZES:
        members = [member for one in candidates.values() for member in one.weights(settings.sharpness, size)]
        blocks = max(member.blocks for member in members)
        head |= {"middle": middle[:blocks].ravel(), "gain": gain[:blocks].ravel()}
        head["targets"] = [_target(name, one, settings, size) for name, one in candidates.items()]
        stages = [_shortened(stage, blocks) for stage in found.stages] + [head]
        if job.budget_bytes is None or stage_bytes(stages) <= job.budget_bytes:
            break
    return Draft(
        replace(KIND, follows="log" if is_log else "exposures", outputs=_outputs(job.targets)),
        stages,
        needs_baseline=any(one["kind"] == "baseline" or one.get("relative") is not None for one in stages),
        any_period=blocks == 1,
        about=_about(recordings, job) | {"references": len(fullest.values)},
    )


def _compared(
    found: features.Features, inputs: Array, gains: Array, settings: Settings, job: QuantityJob
) -> Iterator[tuple[str, Candidates]]:
    """Yield each target with its candidates, once their held-out errors are known."""
    for name, values in zip(job.targets, found.values.T, strict=True):
        rows = np.isfinite(values)
        folds = splits.folds(found.owners[rows], values[rows], job.shape)
        candidates = Candidates(
            inputs[rows], gains, values[rows], folds, found.views, settings.drift, job.seed
        )
        for done, member in enumerate(candidates.members):
            job.progress(f"Comparing models of {name}", done, len(candidates.members))
            candidates.error(member)
        yield name, candidates


def _head(channels: Sequence[str], job: QuantityJob) -> Table:
    if job.shape == "exposures":
        return {"kind": "quantities"}
    return {"kind": "log_quantities", "channels": channels, "sensors": len(channels) - job.climate}


def _about(recordings: Sequence[Recording], job: QuantityJob) -> Table:
    """The dates in a table of samples may be in any order, so they are not read."""
    reading: Table = {"targets": list(job.targets)}
    if job.shape == "samples":
        reading["time_column"] = NONE
    return {"shape": job.shape, "row_ms": usual_row_ms(recordings), "reading": reading}


def _check(name: str, values: Array) -> None:
    if len(values) and not np.ptp(values):
        raise EnoseError(f"'{name}' is always {values[0]:g}, so there is nothing to learn: add other values")
    if len(values) < FEWEST_VALUES:
        raise EnoseError(
            f"'{name}' has {counted(len(values), 'reference value')} with sensor readings, "
            f"and a model needs at least {FEWEST_VALUES}"
        )


def _scaled(rows: Array) -> tuple[Array, Array, Array]:
    """Return each feature's middle and gain, and the inputs that they give, which lie between -1 and 1."""
    low, high = np.quantile(rows, [0.002, 0.998], axis=0)
    ranges = np.maximum(high - low, LEAST_RANGE * (high - low)[0])
    gain = np.divide(2 * TRAINED, ranges, out=np.zeros_like(ranges), where=ranges > 1e-6)
    return (high + low) / 2, gain, np.clip((rows - (high + low) / 2) * gain, -1, 1)


def _gains(inputs: Array, gain: Array) -> Array:
    """Levels get a deviation of 1. A feature that moves less than its level gets less, as it is noisier."""
    deviations = inputs.std(axis=0) + 1e-6
    sizes = deviations / (gain + 1e-30)
    return np.where(gain > 0, np.sqrt(np.minimum(sizes / sizes[0], 1)) / np.maximum(deviations, 0.01), 0)


def _target(name: str, candidates: Candidates, settings: Settings, size: Size) -> Table:
    weights, values = candidates.weights(settings.sharpness, size), candidates.values
    estimates = np.array([candidates.held_out(member, size) for member in weights])
    error = intervals.error_terms(estimates, list(weights.values()), values, candidates.is_count)
    least = values.min() if candidates.is_count else np.median(np.diff(np.unique(values))) + error[0]
    digits = 2 - int(np.floor(np.log10(least)))
    error[0] = short(error[0] + 10.0**-digits)  # so that rounding cannot leave the truth outside
    return {
        "name": name,
        "members": [candidates.spec(member, weight, size) for member, weight in weights.items()],
        "limits": candidates.limits,
        "signed": candidates.is_signed,
        "digits": max(digits, 0),
        "gain": 1,
        "offset": 0,
        "error": error,
        "known": 0,
        "widening": intervals.widening_terms(values, settings.widening, candidates.is_count),
    }


def _shortened(stage: Table, blocks: int) -> Table:
    """Leave out the averages or parts that no member reads."""
    if "spans_ms" in stage:
        return stage | {"spans_ms": stage["spans_ms"][: blocks - 1]}
    return stage | {"parts": stage["parts"][:blocks]} if "parts" in stage else stage


def _outputs(targets: dict[str, str]) -> list[Table]:
    return [
        {"name": name, "type": "number", "unit": unit, "title": name}
        | {"path": ["quantities", name, "value"], "interval": True}
        for name, unit in targets.items()
    ]
