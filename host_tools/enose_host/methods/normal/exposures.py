"""Fitting `normal` to separate reference exposures."""

from dataclasses import replace

import numpy as np

from enose.errors import EnoseError
from enose.types import Table
from enose_host.data.recording import Array, Recording
from enose_host.methods.normal.levels import LEAST_SPREAD, gains
from enose_host.tasks.normal import KIND, inputs
from enose_host.training.job import Draft, Job
from enose_host.training.packing import stage_bytes

MARGIN = 1.3  # over the distance that nine in ten held-out references stay within
FEWEST = 3  # references that can show their own spread
GUESSED_SPREAD = 0.1  # of each level, with fewer
MOST_AXES = 32
LEAST_SHRINKAGE = 0.02


def fit(references: list[Recording], tolerance: float, job: Job) -> Draft:
    if not references:
        raise EnoseError("no exposure has a sample row with a value in every channel")
    gain = gains(np.concatenate([one.exposure for one in references]))
    relative = all(len(one.baseline) for one in references)
    levels = np.array([np.arcsinh(one.exposure * gain).mean(axis=0) for one in references])
    if relative:
        levels -= [np.arcsinh(one.baseline * gain).mean(axis=0) for one in references]
    stage = {
        "kind": "unusual_exposure",
        "channels": references[0].channels,
        "gain": gain,
        "relative": relative,
    }
    axes = MOST_AXES
    while axes > 1 and job.budget_bytes and stage_bytes([stage | _spread(levels, axes)]) > job.budget_bytes:
        axes //= 2
    if len(references) < FEWEST:
        job.say(
            f"under {FEWEST} references cannot show how much they vary, so the limit is 10% in all channels"
        )
        stage |= _spread(levels, axes, GUESSED_SPREAD)
        limit = float(np.sqrt(levels.shape[1] / _shrinkage(levels)))
    else:
        stage |= _spread(levels, axes)
        limit = MARGIN * max(_held_out_distance(levels, inputs.folds(references), axes), 1)
    stage["limit"] = tolerance * limit
    about = {"exposures": len(references), "input": None}  # readings far off are unusual, and not refused
    return Draft(
        replace(KIND, follows="exposures"), [stage], needs_baseline=relative, any_period=True, about=about
    )


def _shrinkage(levels: Array) -> float:
    return max(1 / len(levels), LEAST_SHRINKAGE)


def _spread(levels: Array, most_axes: int, least: float = LEAST_SPREAD) -> Table:
    """Return the stage's centre, scale and axes. The correlations are shrunk more when there are few rows."""
    centre, scale = levels.mean(axis=0), np.hypot(levels.std(axis=0), least)
    _, sizes, axes = np.linalg.svd((levels - centre) / scale, full_matrices=False)
    variances, shrinkage = sizes**2 / len(levels), _shrinkage(levels)
    rest = shrinkage + variances[most_axes:].sum() / levels.shape[1]
    weights = np.sqrt(variances / (variances + rest))[:most_axes]
    return {"centre": centre, "scale": scale * np.sqrt(rest), "axes": axes[:most_axes].T * weights}


def _held_out_distance(levels: Array, folds: list[Array], most_axes: int) -> float:
    squares: list[float] = []
    for held in folds:
        spread = _spread(np.delete(levels, held, axis=0), most_axes)
        away = (levels[held] - spread["centre"]) / spread["scale"]
        squares += list(np.sum(away**2, axis=1) - np.sum((away @ spread["axes"]) ** 2, axis=1))
    return float(np.sqrt(np.quantile(squares, 0.9)))
