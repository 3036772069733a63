"""Calibrating an `auto` model from its file and a few new recordings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from enose.errors import EnoseError
from enose.model.file import Model
from enose.model.stages.prototypes import SCALE, standardise
from enose.types import Table
from enose_host.data.folds import FOLDS, deal, hold_out
from enose_host.data.prediction import Judge
from enose_host.data.recording import Array, Recording
from enose_host.methods.auto import adaptation, clean_air, features, views
from enose_host.methods.auto.clean_air import CLEAN
from enose_host.tasks.classifier import KIND
from enose_host.training.job import Job
from enose_host.training.train import revise
from enose_host.wording import counted, listed

PLAIN = 0.99  # a confidence at which an exposure plainly is the class that it is named as
STEADY = 0.85  # if this share of the other exposures are named right, the sensors have not drifted


def calibrate(
    model: Model, recordings: Sequence[Recording], job: Job, all_air: bool = False, trust_labels: bool = False
) -> Model:
    """`recordings` are exposures in the model's channels. The result's `about` has `calibration`."""
    labelled, air = _sort(model, recordings, all_air)
    labelled = _with_baselines(labelled, job) if model.needs_baseline else labelled
    stages = (
        clean_air.renewed(model, air, not labelled) if air and model.needs_baseline else list(model.stages)
    )
    record: Table = {"recordings": 0, "clean_air": len(air), "added": []}
    if labelled:
        judge = Judge(model)
        said = [judge(one) for one in labelled]
        doubted = [] if trust_labels else _mislabelled(model, labelled, said, job)
        labelled = [one for at, one in enumerate(labelled) if at not in doubted]
        said = [result for at, result in enumerate(said) if at not in doubted]
        record["recordings"] = len(labelled)
        record["added"] = sorted({str(one.label) for one in labelled} - set(model.labels))
        _note_added(labelled, said, record["added"], job)
        stages[-1], scores = _learn(model, labelled, said, model.labels + record["added"], job)
        record |= scores
    elif model.needs_baseline:
        job.say(
            "this model measures each exposure from its own baseline, so clean air only renews the "
            "reference for calibration_due. If its verdicts have slipped, use labelled exposures"
        )
    else:
        stages = clean_air.corrected(model, air)
    examples = labelled or [Recording("clean air", tuple(model.channels), air[0])]
    return revise(model, KIND, stages, examples, {"calibration": record}, model.labels + record["added"])


def _sort(
    model: Model, recordings: Sequence[Recording], all_air: bool
) -> tuple[list[Recording], list[Array]]:
    """The exposures to learn from, labelled in the model's spelling, and each stretch of clean air."""
    spelt = {label.casefold(): label for label in model.labels}
    air_class = next(filter(CLEAN.fullmatch, model.labels), None)
    smells, air, blanks = [], [], []
    for one in recordings:
        name = str(one.label)
        is_air = CLEAN.fullmatch(name) and (not model.needs_baseline or name.casefold() not in spelt)
        if all_air or is_air or not len(one.exposure):
            air.append(one.exposure if len(one.exposure) else one.baseline)
            label = spelt.get(name.casefold(), air_class) if is_air else air_class
            blanks.append(Recording(one.source, one.channels, air[-1], label))
            continue
        if one.label is None:
            raise EnoseError(f"{one.source} has no label. If it is clean air, add --clean-air")
        smells.append(replace(one, label=spelt.setdefault(name.casefold(), name)))
        air += [one.baseline] if len(one.baseline) else []
    # Alone, clean air corrects the sensors. Beside other smells, it is one more class.
    if air_class and not model.needs_baseline and (smells or not model.about().get("start")):
        smells += blanks
    return smells, air


def _with_baselines(labelled: list[Recording], job: Job) -> list[Recording]:
    having = [one for one in labelled if len(one.baseline)]
    if labelled and not having:
        raise EnoseError(f"{labelled[0].source} has no baseline phase, which this model needs")
    if len(having) < len(labelled):
        job.say(f"left out {counted(len(labelled) - len(having), 'recording')} with no baseline")
    return having


def _mislabelled(model: Model, labelled: list[Recording], said: list[Table], job: Job) -> list[int]:
    """The exposures to leave out, which plainly are another class while the rest show no drift.

    One among others may be the model's mistake. All the repeats of a label, or all the data, are refused.
    """
    known = {at: one.label for at, one in enumerate(labelled) if one.label in model.labels}
    right = [at for at in known if said[at]["label"] == known[at]]
    wrong = [
        at for at in known if said[at]["label"] not in (None, known[at]) and said[at]["confidence"] >= PLAIN
    ]
    if len(right) < STEADY * (len(known) - len(wrong)):
        return []
    for at in wrong:
        objection = (
            f"{labelled[at].source} is labelled {known[at]}, but it smells like {said[at]['label']}, and "
            "nothing shows that the sensors have drifted. Correct the label, or add --trust-labels"
        )
        repeats = [other for other in known if known[other] == known[at]]
        if len(wrong) == len(labelled) or (len(repeats) > 1 and set(repeats) <= set(wrong)):
            raise EnoseError(objection)
        job.say(f"left out a recording: {objection}")
    return wrong


def _note_added(labelled: list[Recording], said: list[Table], added: list[str], job: Job) -> None:
    for label in added:
        names = {result["label"] for one, result in zip(labelled, said, strict=True) if one.label == label}
        if None not in names:
            job.say(f"the new class {label} smells like {listed(sorted(names))}: the model may confuse them")


def _learn(
    model: Model, labelled: list[Recording], said: list[Table], labels: list[str], job: Job
) -> tuple[Table, Table]:
    """The new last stage, and the scores before and after it."""
    stage, may_grow = model.stages[-1], "budget_bytes" not in model.about()
    classes = np.array([labels.index(str(one.label)) for one in labelled])
    points, old = _points(model, labelled, classes), classes < len(model.labels)
    was_right = np.array([result["best"] == one.label for one, result in zip(labelled, said, strict=True)])
    scores: Table = {
        "tested": int(old.sum()),
        "before": round(was_right[old].mean(), 3) if old.any() else None,
    }
    # An exposure can be held out only if its class has another, and it teaches nothing about itself.
    groups = np.where(old, deal(classes, FOLDS, np.random.default_rng(job.seed)), -1)
    tests = [held & old for held in hold_out(classes, groups, 1) if (held & old).any()]
    right = []
    for done, held in enumerate(tests):
        job.progress("Calibrating", done, len(tests))
        trial = adaptation.adapt(stage, points[~held], classes[~held], may_grow)
        right += list(_costs(trial, points[held]).argmin(axis=1) == classes[held])
    if right:
        before = was_right[np.any(tests, axis=0)].mean()
        scores = {"tested": len(right), "before": round(before, 3), "after": round(float(np.mean(right)), 3)}
    return adaptation.adapt(stage, points, classes, may_grow), scores


def _points(model: Model, labelled: list[Recording], classes: Array) -> Array:
    """The standardised summaries, each under the correction for clean air that suits its class best."""
    stage = model.stages[-1]
    copies = standardise(
        features.summarise(labelled, model.stages[:-1])[:, 0], *(stage[key] for key in SCALE)
    )
    costs, rows = _costs(stage, copies), np.arange(len(classes))
    with_new = np.concatenate([costs, costs.min(axis=2, keepdims=True)], axis=2)
    return copies[with_new[:, rows, np.minimum(classes, stage["classes"])].argmin(axis=0), rows]


def _costs(stage: Table, points: Array) -> Array:
    logs = [views.log_distances(view, points, stage["classes"]) for view in stage["views"]]
    return np.tensordot(stage["looks"][0]["weights"], logs, 1)
