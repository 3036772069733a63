"""The online KNN scent classifier of Müller et al."""

from itertools import compress

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from enose.errors import EnoseError
from enose.types import Table
from enose_host.data import folds
from enose_host.data.prediction import Judge
from enose_host.data.recording import Array, Recording
from enose_host.methods.paper_knn.neighbours import knn_stage, prototypes, table_scale
from enose_host.tasks.classifier import KIND
from enose_host.tasks.classifier.labels import classes_of, with_baselines
from enose_host.training.job import Draft, Job
from enose_host.training.packing import pack, stage_bytes
from enose_host.training.recipes import RecipeSettings


class Settings(RecipeSettings):
    baseline_rows: NonNegativeInt
    smoothing_rows: PositiveInt
    block_rows: PositiveInt
    variance: float = Field(gt=0, le=1)
    k: PositiveInt
    min_blocks: PositiveInt
    threshold: float = Field(gt=0, le=1)


def fit(recordings: list[Recording], settings: Settings, job: Job) -> Draft:
    recordings, relative = with_baselines(recordings, job, settings.baseline_rows > 0)
    draft = _fit(recordings, relative, settings, job)
    if "prototypes" in draft.about:
        cost = _cost(recordings, relative, settings, job)
        job.say(f"cut to {draft.about['prototypes']} prototypes a class: {cost}")
    return draft


def _fit(recordings: list[Recording], relative: bool, settings: Settings, job: Job) -> Draft:
    labels, indices = classes_of(recordings)
    blocks = [_blocks(recording, relative, settings) for recording in recordings]
    classes = np.repeat(indices, [len(block) for block in blocks])
    centre, matrix = _components(np.concatenate(blocks), settings.variance)
    points = (np.concatenate(blocks) - centre) @ matrix
    scale = table_scale(points)
    stages: list[Table] = [
        *([{"kind": "baseline", "rows": settings.baseline_rows}] if relative else []),
        {"kind": "blocks", "rows": settings.block_rows},
        {"kind": "affine", "centre": centre, "matrix": matrix * scale},
        knn_stage(points * scale, classes, settings.k),
        {"kind": "vote", "min_blocks": settings.min_blocks, "threshold": settings.threshold},
    ]
    draft = Draft(KIND, stages, labels, relative)
    if job.budget_bytes and (excess := stage_bytes(stages) - job.budget_bytes) > 0:
        rows = len(points) - excess / (2 * points.shape[1] + 1)  # a row is its coordinates and its class
        draft.about["prototypes"] = most = max(1, int(rows / len(labels)))
        points, classes = prototypes(points, classes, most, job.seed)
        stages[-2] = knn_stage(points * scale, classes, 1)  # a prototype already stands for many rows
    return draft


def _blocks(recording: Recording, use_baseline: bool, settings: Settings) -> Array:
    """Block means of the smoothed exposure. The centred average shortens at both ends."""
    rows = recording.exposure
    if use_baseline:
        rows = rows - recording.baseline[-settings.baseline_rows :].mean(axis=0)
    first = np.arange(len(rows)) - settings.smoothing_rows // 2
    first, last = np.maximum(first, 0), np.minimum(first + settings.smoothing_rows, len(rows))
    sums = np.concatenate([np.zeros_like(rows[:1]), np.cumsum(rows - rows[0], axis=0)])
    smooth = rows[0] + (sums[last] - sums[first]) / (last - first)[:, None]
    size = min(settings.block_rows, len(rows))
    return smooth[: len(rows) // size * size].reshape(-1, size, rows.shape[1]).mean(axis=1)


def _components(rows: Array, variance: float) -> tuple[Array, Array]:
    """The centre, and the matrix that standardises and then projects on the leading principal components."""
    centre, spread = rows.mean(axis=0).astype(np.float32), rows.std(axis=0)
    varies = spread > 1e-7 * np.abs(centre)
    if not varies.any():
        raise EnoseError("every channel is constant over all the recordings, so there is nothing to learn")
    gain = varies / np.where(varies, spread, 1)
    _, singular, axes = np.linalg.svd((rows - centre) * gain, full_matrices=False)
    held = np.cumsum(singular**2) / np.sum(singular**2)
    return centre, gain[:, None] * axes[: np.searchsorted(held, variance - 1e-12) + 1].T


def _cost(recordings: list[Recording], relative: bool, settings: Settings, job: Job) -> str:
    """What the cut costs, with a third of each class held out."""
    classes = classes_of(recordings)[1]
    mask = next(folds.hold_out(classes, folds.deal(classes, 3, np.random.default_rng(job.seed))), None)
    if mask is None:
        return "there are too few recordings to measure what that costs"
    rest, held = (list(compress(recordings, side)) for side in (~mask, mask))
    scores = []
    for each in (Job(seed=job.seed), job):
        judge = Judge(pack(_fit(rest, relative, settings, each), held[0].channels))
        scores.append(np.mean([judge(one)["best"] == one.label for one in held]))
    return f"on {len(held)} held-out recordings, accuracy goes from {scores[0]:.0%} to {scores[1]:.0%}"
