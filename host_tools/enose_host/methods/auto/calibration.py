"""Calibrating an `auto` model from its file and a few new recordings."""

import re
from collections.abc import Sequence

import numpy as np

from enose.errors import EnoseError
from enose.model.file import Model
from enose.model.stages.prototypes import SCALE, standardise
from enose.types import Table
from enose_host.data.folds import FOLDS, deal
from enose_host.data.prediction import Judge
from enose_host.data.recording import Array, Recording
from enose_host.methods.auto import adaptation, features, validation, views
from enose_host.methods.auto.settings import Limits
from enose_host.tasks.classifier import KIND
from enose_host.training.job import Job
from enose_host.training.train import revise

CLEAN = re.compile(
    r"((clean|fresh|zero|room|ambient)[ _-]?)?air|clean|blank|empty|background|baseline|ambient", re.I
)
LEAST_TO_REWEIGH = 9  # held-out recordings
MOST_HELD_A_FOLD = 100


def calibrate(model: Model, recordings: Sequence[Recording], job: Job, all_air: bool = False) -> Model:
    """`recordings` are exposures in the model's channels. The result's `about` has `calibration`."""
    labelled, classes, air = _sort(model, recordings, all_air, job)
    stages = _with_air(model, air, alone=not labelled, job=job)
    record: Table = {"recordings": len(labelled), "clean_air": len(air), "held_out": 0}
    if labelled:
        stages[-1] = _learn(model, stages, labelled, classes, record, job)
    return revise(model, KIND, stages, labelled or [_as_exposure(model, air[0])], {"calibration": record})


def _sort(
    model: Model, recordings: Sequence[Recording], all_air: bool, job: Job
) -> tuple[list[Recording], Array, list[Array]]:
    """The exposures of the model's classes with their indices, and every stretch of clean air."""
    known = {label.casefold(): index for index, label in enumerate(model.labels)}
    air_class = next((index for index, label in enumerate(model.labels) if CLEAN.fullmatch(label)), None)
    labelled, air, foreign = [], [], set()
    for one in recordings:
        index = None if all_air else known.get(str(one.label).casefold())
        is_air = all_air or not len(one.exposure) or (index is None and CLEAN.fullmatch(str(one.label)))
        rows = one.exposure if is_air and len(one.exposure) else one.baseline
        if is_air and air_class is not None and not model.needs_baseline:
            one, index = _as_exposure(model, rows, model.labels[air_class]), air_class
        elif is_air:
            index = None
        elif index is None:
            foreign.add(str(one.label))
        air += [rows] * bool(len(rows))
        if index is not None:
            labelled.append((one, index))
    _check(model, [one for one, _ in labelled], foreign, job)
    return [one for one, _ in labelled], np.array([index for _, index in labelled]), air


def _check(model: Model, labelled: list[Recording], foreign: set[str], job: Job) -> None:
    names = ", ".join(sorted(foreign)[:8])
    if foreign and not labelled:
        raise EnoseError(
            f"the model does not know {names}: it knows {', '.join(model.labels[:12])}"
            f"{' and more' * (len(model.labels) > 12)}. If these recordings are clean air, add --clean-air"
        )
    if foreign:
        job.say(f"left out {names}, which the model does not know: to add a class, train again")
    if model.needs_baseline and (bare := [one for one in labelled if not len(one.baseline)]):
        raise EnoseError(f"{bare[0].source} has no baseline phase, which this model needs")


def _as_exposure(model: Model, rows: Array, label: str | None = None) -> Recording:
    return Recording("clean air", tuple(model.channels), rows, label)


def _with_air(model: Model, air: list[Array], alone: bool, job: Job) -> list[Table]:
    """The model's stages, with this clean air as their reference."""
    stages = list(model.stages)
    if not air or not (alone or model.needs_baseline):
        return stages
    at = [stage["kind"] for stage in stages].index("signed_log")
    level = np.mean([features.clean_air(rows[len(rows) // 2 :], stages[: at + 1]) for rows in air], axis=0)
    if model.needs_baseline:
        stages[at] = stages[at] | {"air": level}
        if alone:
            job.say(
                "this model measures each exposure from its own baseline, so clean air only renews the "
                "reference for calibration_due. If its verdicts have slipped, use labelled exposures"
            )
    elif start := model.about().get("start"):
        old, new = np.sinh(start), np.sinh(level)
        ratio = np.divide(old, new, out=np.ones_like(new), where=(old * new > 0) & (abs(new) > 1))
        stages[at] = stages[at] | {"gain": stages[at]["gain"] * ratio}
    else:
        raise EnoseError(
            "this model has never seen clean air, so new clean air tells it nothing. Calibrate with labelled "
            "exposures, or train with baseline phases or a class named 'air'"
        )
    return stages


def _learn(
    model: Model, stages: list[Table], labelled: list[Recording], classes: Array, record: Table, job: Job
) -> Table:
    """The new match stage. Scores before and after, each on recordings held out, go into `record`."""
    match, about = stages[-1], model.about()
    points = standardise(features.summarise(labelled, stages[:-1]), *(match[key] for key in SCALE))

    def adapted(chosen: Array) -> Table:
        return adaptation.adapt(
            match, stages[-2], points[0, chosen], classes[chosen], "budget_bytes" not in about
        )

    final, everything = adapted(np.arange(len(classes))), np.arange(len(classes))
    if len(labelled) < 2:
        return final
    dealt = deal(classes, FOLDS, np.random.default_rng(job.seed))
    stride = len(classes) // (FOLDS * MOST_HELD_A_FOLD) + 1
    tests = [np.flatnonzero(dealt == fold)[::stride] for fold in np.unique(dealt)]
    logs = []
    for done, test in enumerate(tests):
        job.progress("Calibrating", done, len(tests))
        logs.append(_log_distances(adapted(np.setdiff1d(everything, test)), points[:, test]))
    tested, judge = np.concatenate(tests), Judge(model)
    held = validation.Held(np.concatenate(logs, axis=2), classes[tested], 1)
    weights = np.array(match["looks"][0]["weights"])
    before = np.mean([judge(labelled[i])["best"] == model.labels[classes[i]] for i in tested])
    record |= {"held_out": len(tested), "before": round(before, 3), "after": round(held.accuracy(weights), 3)}
    # Weights that were fitted to a few of the classes would favour those.
    if len(tested) >= LEAST_TO_REWEIGH and len(set(classes)) >= max(2, len(model.labels) / 2):
        final["looks"] = validation.looks(
            held, Limits(**{key: about["settings"][key] for key in Limits.model_fields}), weights
        )
    return final


def _log_distances(match: Table, points: Array) -> Array:
    """(views, looks, recordings, classes)."""
    return np.array(
        [
            [views.log_distances(view, look[:, view["at"] :], match["classes"]) for look in points]
            for view in match["views"]
        ]
    )
