"""Test vectors: short inputs, with the answers that a node must give."""

from collections.abc import Sequence

import numpy as np

from enose.errors import EnoseError
from enose.model.runner import Runner, agrees
from enose.types import Table
from enose_host.data.recording import Array, Recording
from enose_host.training.kind import Kind

VECTORS = 3
VECTOR_VALUES = 24  # in one vector, where the model can answer from so little
HEADER_BYTES = 150  # of one vector
TRIES = 24
JITTER = 3e-6  # about twenty times float32's rounding


def answered(runner: Runner, kind: Kind, given: Table) -> Table | None:
    """The vector for these `rows` and this `baseline`, or None if the model has no answer for them."""
    try:
        result = runner.replay(given)
    except EnoseError:
        return None
    return result and given | {
        "expect": {key: result[key] for key in kind.tested},
        "tolerance": kind.tolerance,
    }


def of_exposures(runner: Runner, kind: Kind, recordings: Sequence[Recording]) -> list[Table]:
    """Vectors with different answers, where possible. Only answers that survive float32 are taken."""
    rng = np.random.default_rng(0)
    found: dict[str, Table] = {}
    for index in rng.permutation(len(recordings))[:TRIES]:
        vector = _shortest(runner, kind, recordings[index])
        if vector and _is_stable(runner, vector, rng):
            found.setdefault(str(vector["expect"][kind.tested[0]]), vector)
        if len(found) == VECTORS or sum(one["rows"].size for one in found.values()) > 20 * VECTOR_VALUES:
            break
    if not found:
        raise EnoseError(
            "the recordings are too similar to tell apart: in these channels they differ by less than "
            "0.01% of the readings"
        )
    return list(found.values())


def of_log(runner: Runner, kind: Kind, log: Recording, step_ms: int) -> list[Table]:
    """One vector, since a replay changes the state. It has a few rows spread over the log."""
    if not len(log.exposure):
        raise EnoseError(f"{log.source} has no sample row with a value in every channel")
    count = max(2, VECTOR_VALUES // len(log.channels))

    def few(rows: Array) -> Array:
        return _single(rows[np.linspace(0, len(rows) - 1, count + 2).astype(int)[1:-1]])

    baseline = few(log.baseline) if len(log.baseline) else None
    vector = answered(runner, kind, {"baseline": baseline, "rows": few(log.exposure), "step_ms": step_ms})
    if vector is None:
        raise EnoseError(f"the model has no answer for the rows of {log.source}")
    return [vector]


def usual_bytes(recording: Recording) -> int:
    """What short vectors of such recordings add to a file."""
    values = min(recording.exposure.size, max(VECTOR_VALUES, 2 * len(recording.channels)))
    return VECTORS * (4 * (values + recording.baseline[:1].size) + HEADER_BYTES)


def _shortest(runner: Runner, kind: Kind, recording: Recording) -> Table | None:
    """A few rows spread over the exposure, or all of it for a model that needs it whole."""
    exposure, clean = recording.exposure, recording.baseline[-5:]
    baseline = _single(clean.mean(axis=0, keepdims=True)) if len(clean) else None
    few = np.linspace(0, len(exposure) - 1, max(2, VECTOR_VALUES // exposure.shape[1])).astype(int)
    tries = (exposure[np.unique(few)], exposure)
    vectors = (answered(runner, kind, {"baseline": baseline, "rows": _single(rows)}) for rows in tries)
    return next(filter(None, vectors), None)


def _single(rows: Array) -> Array:
    return rows.astype(np.float32).astype(float)


def _is_stable(runner: Runner, vector: Table, rng: np.random.Generator) -> bool:
    shaken = vector["rows"] * (1 + JITTER * rng.standard_normal((3, *vector["rows"].shape)))
    results = (runner.replay(vector | {"rows": rows}) for rows in shaken)
    return all(agrees(result, vector["expect"], vector["tolerance"] / 2) for result in results)
