"""What a model knows of clean air, and how new clean air corrects it."""

import re
from collections.abc import Sequence

import numpy as np

from enose.errors import EnoseError
from enose.model.chain import Chain
from enose.model.file import Model
from enose.types import Table
from enose_host.data.recording import Array, Recording
from enose_host.methods.auto import features

CLEAN = re.compile(
    r"((clean|fresh|zero|room|ambient)[ _-]?)?air|clean|blank|empty|background|baseline|ambient", re.I
)
AIR_LIMIT = 0.2  # the least drift of clean air, as a logarithm, that calls for calibration
STILL = 0.02  # of the response: first rows that move by more are not clean air


def reference(recordings: Sequence[Recording], front: list[Table]) -> Table:
    """The baselines' usual level as logarithms, or None, and how far from it is drift."""
    correction = next((stage for stage in front if stage["kind"] == "air_correction"), None)
    if not correction:
        return {"air": None}
    gain = features.log_gain(front, len(correction["air"]))
    spread = np.arcsinh(features.baselines(recordings, correction["rows"]) * gain).var(axis=0).mean() ** 0.5
    return {"air": np.arcsinh(correction["air"] * gain), "air_limit": round(AIR_LIMIT + 2 * spread, 3)}


def in_training(recordings: Sequence[Recording], front: list[Table]) -> list[float] | None:
    """Clean air as logarithms, for a model without baselines: a class of it, or the exposures' first rows."""
    gain = features.log_gain(front, len(recordings[0].channels))

    def levels(chosen: Sequence[Recording], rows: slice) -> Array:
        return np.arcsinh(np.array([one.exposure[rows].mean(axis=0) for one in chosen]) * gain)

    if air := [one for one in recordings if CLEAN.fullmatch(str(one.label))]:
        return [round(level, 4) for level in np.median(levels(air, slice(None)), axis=0).tolist()]
    if min(len(one.exposure) for one in recordings) < 6:
        return None
    first = levels(recordings, slice(3))
    moved, soon = levels(recordings, slice(None)) - first, levels(recordings, slice(3, 6)) - first
    start_alike = np.mean(moved**2) > 4 * first.var(axis=0).mean()
    chance = 3 * soon.var(axis=0).mean() / len(soon)
    start_still = np.mean(soon.mean(axis=0) ** 2) < STILL**2 * np.mean(moved**2) + chance
    return [round(level, 4) for level in first.mean(axis=0).tolist()] if start_alike and start_still else None


def renewed(model: Model, air: list[Array], alone: bool) -> list[Table]:
    """The stages of a model with baselines, with this clean air as the reference for `calibration_due`.

    Clean air `alone` moves no class. So if it has drifted, drift must still explain a strange smell.
    """
    last = model.stages[-1]
    level = np.arcsinh(_level(model, air) * features.log_gain(model.stages, len(model.channels)))
    has_drifted = last.get("drifted") or np.mean((level - last["air"]) ** 2) > last["air_limit"] ** 2
    return [*model.stages[:-1], last | {"air": level, "drifted": bool(alone and has_drifted)}]


def corrected(model: Model, air: list[Array]) -> list[Table]:
    """The stages of a model without baselines, which now try to undo the change in clean air."""
    if not (start := model.about().get("start")):
        raise EnoseError(
            "this model has never seen clean air, so new clean air tells it nothing. Calibrate with labelled "
            "exposures, or train with baseline phases or a class named 'air'"
        )
    trained = np.sinh(start) / features.log_gain(model.stages, len(start))
    correction = {"air": trained, "today": _level(model, air), "scaled": (trained != 0).tolist()}
    return features.with_correction(model.stages, correction | {"rows": 0, "copies": 3})


def _level(model: Model, air: list[Array]) -> Array:
    """The settled level of some stretches of clean air, after any transfer from another device."""
    transfers = Chain([stage for stage in model.stages if stage["kind"] == "affine"])
    return np.mean([np.median(transfers.run(rows[len(rows) // 2 :]), axis=0) for rows in air], axis=0)
