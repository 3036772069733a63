"""Correcting a quantity model with a straight line, from a few new reference values."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from enose.errors import EnoseError
from enose.model.file import Model
from enose.types import Table
from enose_host.data.recording import Array, Recording
from enose_host.tasks.quantity import KIND, estimates, references
from enose_host.training.train import revise
from enose_host.wording import counted

DEVIATIONS = 1.645  # in half of a 90% interval
GAIN_CHANGE = 0.3  # the usual change of gain from drift
OLD_VALUES = 2  # the old interval counts as this many new errors
MOST_FOLDS = 8


def calibrate(model: Model, files: list[Recording]) -> tuple[Model, str]:
    """A target without new values keeps its estimates and its interval."""
    shape, head = model.about()["shape"], model.stages[-1]
    files = references.attach(files, [one["name"] for one in head["targets"]], need_all=False)
    recordings = references.cut(files, shape, model.channels)
    rows = [
        [
            (value, one.value, one.error, one.widening, max(stage.distance - head["usual"], 0))
            for value, one in zip(known, stage.targets, strict=True)
        ]
        for known, stage in estimates.heads(model, recordings)
        if stage.distance is not None
    ]
    if not rows:
        raise EnoseError("no reference value has sensor readings in its row")
    targets, lines = [], []
    for target, table in zip(head["targets"], np.transpose(rows, (1, 0, 2)), strict=True):
        table = table[np.isfinite(table[:, 0])]
        target, line = _corrected(target, *table.T) if len(table) else (target, "no new values, so no change")
        targets.append(target)
        lines.append(f"{target['name']}: {line}.")
    kind = replace(KIND, follows="log" if model.follows == "log" else "exposures", outputs=model.outputs)
    stages = [*model.stages[:-1], head | {"targets": targets}]
    return revise(model, kind, stages, recordings, {}), "\n".join(lines)


def _corrected(
    target: Table, truth: Array, found: Array, errors: Array, widening: Array, novelty: Array
) -> tuple[Table, str]:
    """Return the target's new settings, and what they gained on values that were held out."""
    count, noise = len(truth), errors.mean() / DEVIATIONS
    old = np.hypot(errors, widening * np.maximum(novelty - target["known"], 0)).mean()
    folds, held_out = np.arange(count) * min(count, MOST_FOLDS) // count, found.copy()
    for fold in np.unique(folds) if count > 1 else []:
        gain, offset = _line(found[folds != fold], truth[folds != fold], noise, old)
        held_out[folds == fold] = found[folds == fold] * gain + offset
    gain, offset = _line(found, truth, noise, old)
    squares = np.sum((held_out - truth) ** 2) + OLD_VALUES * (old / DEVIATIONS) ** 2
    half = stdtrit(count + OLD_VALUES, 0.95) * np.sqrt(squares / (count + OLD_VALUES))
    changes = {
        "gain": target["gain"] * gain,
        "offset": target["offset"] * gain + offset,
        "error": [term * max(half / errors.mean(), 1) for term in target["error"]],
        "known": float(np.median(novelty)),
    }
    before, after = np.abs(found - truth).mean(), np.abs(held_out - truth).mean()
    gained = f", and is {after:.3g} on values that were held out" if count > 1 else ""
    return target | changes, f"from {counted(count, 'value')}. The mean error was {before:.3g}{gained}"


def _line(found: Array, truth: Array, noise: float, old: float) -> tuple[float, float]:
    """Return the gain and offset of a Bayesian line, which stays near no change when the values are few.

    The offset may be as large as the old interval, or as the mean error that the new values show.
    """
    changes = np.array([GAIN_CHANGE, max(old, abs(np.mean(truth - found)))])
    inputs = np.c_[found, np.ones(len(found))] * changes / noise
    gain, offset = changes * np.linalg.solve(
        inputs.T @ inputs + np.eye(2), inputs.T @ (truth - found) / noise
    )
    if gain < -0.8:  # a few noisy values must not flatten the model or turn it round
        return 0.2, float(np.mean(truth - 0.2 * found))
    return float(1 + gain), float(offset)
