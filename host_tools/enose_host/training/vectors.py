"""A classifier's test vectors: short exposures, with the answers that a node must give."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from enose.errors import EnoseError
from enose.model.classifier import CONFIDENCE_TOLERANCE, Classifier
from enose_host.data.recording import Array, Recording

VECTORS = 3
VECTOR_VALUES = 24  # in one vector, where the model can answer from so little
TRIES = 24
JITTER = 3e-6  # some twenty times float32's rounding


def make(runner: Classifier, recordings: Sequence[Recording]) -> list[dict[str, Any]]:
    """Prefers vectors of different classes, and takes only those whose answer survives float32."""
    rng = np.random.default_rng(0)
    by_class: dict[int, dict[str, Any]] = {}
    for index in rng.permutation(len(recordings))[:TRIES]:
        vector = _shortest(runner, recordings[index])
        if vector and _is_stable(runner, vector, rng):
            by_class.setdefault(vector["best"], vector)
        if len(by_class) == VECTORS or sum(v["rows"].size for v in by_class.values()) > 20 * VECTOR_VALUES:
            break
    if not by_class:
        raise EnoseError(
            "this model's answers hang on rounding: its classes do not differ in these channels, "
            "or only by under 0.01% of the readings"
        )
    return list(by_class.values())


def most_bytes(recordings: Sequence[Recording]) -> int:
    """What short vectors add to a file, with their baselines and their part of the header."""
    values = max(
        min(one.exposure.size, max(VECTOR_VALUES, 2 * len(one.channels))) + one.baseline[:1].size
        for one in recordings
    )
    return VECTORS * (4 * values + 120)


def _shortest(runner: Classifier, recording: Recording) -> dict[str, Any] | None:
    exposure = recording.exposure
    baseline = None
    if runner.model.needs_baseline and len(recording.baseline):
        baseline = _single(recording.baseline[-5:].mean(axis=0, keepdims=True))
    count = max(2, VECTOR_VALUES // exposure.shape[1])
    # A few rows spread over the exposure, or all of it for a model that needs it whole.
    for rows in (exposure[np.unique(np.linspace(0, len(exposure) - 1, count).astype(int))], exposure):
        try:
            result = runner.judge(_single(rows), baseline)
        except EnoseError:
            continue
        if result:
            best = runner.model.labels.index(result["best"])
            return {
                "baseline": baseline,
                "rows": _single(rows),
                "best": best,
                "confidence": result["confidence"],
            }
    return None


def _single(rows: Array) -> Array:
    return rows.astype(np.float32).astype(float)


def _is_stable(runner: Classifier, vector: dict[str, Any], rng: np.random.Generator) -> bool:
    for _ in range(3):
        rows = vector["rows"] * (1 + JITTER * rng.standard_normal(vector["rows"].shape))
        result = runner.judge(rows, vector["baseline"])
        if not result or result["best"] != runner.model.labels[vector["best"]]:
            return False
        if abs(result["confidence"] - vector["confidence"]) > CONFIDENCE_TOLERANCE / 2:
            return False
    return True
