"""The online KNN scent classifier of Müller et al."""

from typing import Any

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from enose.errors import EnoseError
from enose_host.data.recording import Array, Recording
from enose_host.methods.paper_knn.neighbours import knn_stage, prototypes, table_scale
from enose_host.tasks.classifier.verdicts import judge
from enose_host.training.job import Draft, Job, RecipeSettings
from enose_host.training.packing import pack

SPARE_BYTES = 1800  # of a board's budget, for provenance, test vectors and the tree


class Settings(RecipeSettings):
    baseline_rows: NonNegativeInt
    smoothing_rows: PositiveInt
    block_rows: PositiveInt
    variance: float = Field(gt=0, le=1)
    k: PositiveInt
    min_blocks: PositiveInt
    threshold: float = Field(gt=0, le=1)


def fit(recordings: list[Recording], settings: Settings, job: Job) -> Draft:
    draft = _fit(recordings, settings, job)
    if "prototypes" in draft.about:
        job.say(f"cut to {draft.about['prototypes']} prototypes a class: {_cost(recordings, settings, job)}")
    return draft


def _fit(recordings: list[Recording], settings: Settings, job: Job) -> Draft:
    labels, indices = np.unique([str(recording.label) for recording in recordings], return_inverse=True)
    front = _front(recordings, settings, job)
    blocks = [_blocks(recording, len(front) == 2, settings) for recording in recordings]
    classes = np.repeat(indices, [len(block) for block in blocks])
    centre, matrix = _components(np.concatenate(blocks), settings.variance)
    points = (np.concatenate(blocks) - centre) @ matrix
    scale = table_scale(points)
    vote = {"kind": "vote", "min_blocks": settings.min_blocks, "threshold": settings.threshold}
    stages = [*front, {"kind": "affine", "centre": centre, "matrix": matrix * scale}, vote]
    draft = Draft(stages, labels.tolist(), needs_baseline=len(front) == 2)
    k = settings.k
    if job.budget_bytes:
        spare = SPARE_BYTES + 16 * len(centre) + len(pack(draft, recordings[0].channels).data)
        rows = int((job.budget_bytes - spare) / (2 * points.shape[1] + 1.2))
        if rows < len(points):
            draft.about["prototypes"] = most = max(1, rows // len(labels))
            points, classes = prototypes(points, classes, most, job.seed)
            k = 1  # a prototype already stands for many rows
    stages.insert(-1, knn_stage(points * scale, classes, k))
    return draft


def _front(recordings: list[Recording], settings: Settings, job: Job) -> list[dict[str, Any]]:
    blocks = {"kind": "blocks", "rows": settings.block_rows}
    having = sum(len(recording.baseline) > 0 for recording in recordings) if settings.baseline_rows else 0
    if having == len(recordings):
        return [{"kind": "baseline", "rows": settings.baseline_rows}, blocks]
    if having:  # changes from clean air and absolute levels cannot share one table
        job.say(f"only {having} of {len(recordings)} recordings have a baseline, so none is subtracted")
    return [blocks]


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


def _cost(recordings: list[Recording], settings: Settings, job: Job) -> str:
    """What the cut costs on every third recording of each class, held out."""
    ordered = sorted(recordings, key=lambda recording: str(recording.label))
    held = [b for a, b in zip(ordered[1::3], ordered[2::3], strict=False) if a.label == b.label]
    if not held:
        return "there are too few recordings to measure what that costs"
    rest = [recording for recording in recordings if recording not in held]
    scores = []
    for budget in (None, job.budget_bytes):
        runner = pack(
            _fit(rest, settings, Job(budget_bytes=budget, seed=job.seed)), held[0].channels
        ).runner()
        scores.append(np.mean([judge(runner, one)["best"] == one.label for one in held]))
    return f"on {len(held)} held-out recordings, accuracy goes from {scores[0]:.0%} to {scores[1]:.0%}"
