"""From recordings to the stages of an `auto` model."""

from dataclasses import replace

import numpy as np

from enose.errors import EnoseError
from enose.model.stages.prototypes import standardise
from enose.types import Table
from enose_host.data.recording import Array, Recording
from enose_host.methods.auto import budget, clean_air, features, validation, views
from enose_host.methods.auto.columns import LEAST_SPREAD, Columns
from enose_host.methods.auto.settings import Settings, ViewName
from enose_host.methods.auto.study import Study
from enose_host.methods.auto.views import Plan
from enose_host.tasks.classifier import alike
from enose_host.tasks.classifier.labels import classes_of, with_baselines
from enose_host.training.job import Draft, Job

VIEWS: tuple[ViewName, ...] = ("level", "course", "drift")
LEAST_SHAPED_ROWS = 4  # a shorter exposure has a level, but no shape
LEAST_LOOK_ROWS = 5
NOISE_ROOM = 8  # times a column's noise: all that is known of a class's scatter without repeats
CLOSE = 9  # a squared distance between class means: plausible drift swaps one exposure in fifteen


def fit(recordings: list[Recording], settings: Settings, job: Job) -> Draft:
    job.progress("Summarising the exposures", 0, 1)
    recordings, relative = with_baselines(recordings, job, settings.baseline_rows > 0)
    labels, classes = classes_of(recordings)
    folds, by_sitting = validation.choose_folds(recordings, classes, job.seed)
    rows = int(np.median([len(one.exposure) for one in recordings]))
    parts = features.PARTS if rows >= LEAST_SHAPED_ROWS else ["mean"]
    looks = sorted(
        {round(share * rows) for share in settings.looks if folds and share * rows >= LEAST_LOOK_ROWS}
    )
    front = features.front(recordings, settings.baseline_rows if relative else 0, settings.knee, parts, looks)
    air = clean_air.reference(recordings, front)
    columns = _columns(recordings, classes, front, air["air"], has_repeats=bool(folds))
    study = Study(labels, classes, front, air, columns, folds, settings)
    names = [name for name in VIEWS if name in settings.weights]
    if len(parts) == 1:  # the views then differ only in their drift
        names = names[:1] + [name for name in names[1:] if name == "drift"]
        study.settings = _merged_weights(settings, names)
    plans = [Plan(name, settings.prototypes) for name in names]
    for done, plan in enumerate(plans):
        job.progress("Validating each view", done, len(plans))
        study.held([plan])
    draft = study.draft(plans)
    job.say(_validated(draft.about["validation"], by_sitting))
    draft = budget.cut(study, plans, job) if job.budget_bytes else draft
    alike.report(job, labels, draft.stages[-1]["alike"], _close_pairs(study))
    if not relative and (start := clean_air.in_training(recordings, front)):
        draft.about["start"] = start
    return draft


def _merged_weights(settings: Settings, names: list[ViewName]) -> Settings:
    """The first view takes the weights of those that are left out."""
    weights = {name: settings.weights[name] for name in names}
    weights[names[0]] += sum(settings.weights.values()) - sum(weights.values())
    return settings.model_copy(update={"weights": weights})


def _columns(
    recordings: list[Recording], classes: Array, front: list[Table], air: Array | None, has_repeats: bool
) -> Columns:
    copies = features.summarise(recordings, front)
    if copies[0, 0].std(axis=0).max() <= LEAST_SPREAD:
        raise EnoseError(
            "the recordings differ by no more than a node's rounding in any channel, so there is nothing to "
            "learn. If the readings are large and steady, as a quartz sensor's are, log their change instead"
        )
    # The correction for a gain or for an offset: whichever keeps each class's levels closer together.
    levels = copies[:, 0, :, : len(recordings[0].channels)]
    within = sum(levels[:, classes == label].var(axis=1).sum(axis=1) for label in np.unique(classes))
    copy = int(np.argmin(within))
    length = float(np.median([len(one.exposure) for one in recordings]))
    columns = Columns.of(copies[copy], front[-1]["parts"], air, length)
    whole = [one for one in recordings if len(one.exposure) > 1]
    if has_repeats or not whole:
        return columns
    odd, even = (
        standardise(features.summarise([_half(one, at) for one in whole], front)[copy, 0], **columns.scale)
        for at in (0, 1)
    )
    return replace(columns, noise=NOISE_ROOM * np.mean((odd - even) ** 2, axis=0) / 4)


def _half(recording: Recording, first: int) -> Recording:
    """Every second row. Two such halves have the same course, and differ by their noise."""
    baseline, exposure = recording.baseline, recording.exposure[first::2]
    phase = np.repeat(["baseline", "sample"], [len(baseline), len(exposure)])
    return Recording(recording.source, recording.channels, np.concatenate([baseline, exposure]), phase=phase)


def _close_pairs(study: Study) -> list[list[int]]:
    """The classes whose means are so near that plausible drift could swap them."""
    leeway = study.columns.leeway("drift", study.settings, most_drift=np.inf)
    points, count = study.columns.points[0], len(study.labels)
    view = views.fit(points, study.classes, Plan("drift", 1), leeway, 0)
    means = np.array([points[study.classes == label].mean(axis=0) for label in range(count)])
    is_close = views.log_distances(view, means, count) < np.log(CLOSE)
    return np.argwhere(np.triu(is_close, 1)).tolist()


def _validated(accuracy: float | None, by_sitting: bool) -> str:
    if accuracy is None:
        return (
            f"could not validate, which takes {validation.LEAST_TO_VALIDATE} recordings a class: this is a "
            "safe default model, and its confidence is a guess"
        )
    how = "sittings" if by_sitting else "recordings; another day may score lower"
    return f"{accuracy:.0%} right in validation on held-out {how}"
