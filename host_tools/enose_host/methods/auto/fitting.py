"""From recordings to the stages of an `auto` model."""

from collections import Counter

import numpy as np

from enose.errors import EnoseError
from enose_host.data import folds
from enose_host.data.recording import Recording
from enose_host.methods.auto import budget, features, validation
from enose_host.methods.auto.features import Summaries
from enose_host.methods.auto.settings import Plan, Settings
from enose_host.methods.auto.study import Study
from enose_host.tasks.classifier.labels import classes_of, with_baselines
from enose_host.training.job import Draft, Job

LEAST_TO_VALIDATE = 3  # recordings in the usual class
LEAST_SHAPED_ROWS = 4  # a shorter exposure has a level, but no shape
LEAST_LOOK_ROWS = 5
PIECES = ((0, 1), (0, 2), (0, 3), (1, 4), (2, 4), (3, 4), (1, 3))  # from and to, in quarters of an exposure


def fit(recordings: list[Recording], settings: Settings, job: Job) -> Draft:
    job.progress("Summarising the exposures", 0, 1)
    study, plans = _study(recordings, settings, job)
    for done, plan in enumerate(plans):
        job.progress("Validating each view", done, len(plans))
        study.held([plan])
    draft = study.draft(plans)
    job.say(_validated(study, draft))
    return budget.cut(study, plans, job) if job.budget_bytes else draft


def _study(recordings: list[Recording], settings: Settings, job: Job) -> tuple[Study, list[Plan]]:
    recordings, relative = with_baselines(recordings, job, settings.baseline_rows > 0)
    baseline_rows = settings.baseline_rows if relative else 0
    folds, sittings = _folds(recordings, job)
    rows = int(np.median([len(one.exposure) for one in recordings]))
    recordings = recordings if folds else _pieces(recordings)
    plans = settings.views if rows >= LEAST_SHAPED_ROWS else settings.level_views
    plans = plans + (settings.offset_views if baseline_rows else [])
    parts: list[str] = sorted({part for plan in plans for part in plan.parts})
    shares = settings.looks if folds else []
    looks = sorted({round(share * rows) for share in shares if share * rows >= LEAST_LOOK_ROWS})
    front = features.front(recordings, baseline_rows)
    front.append(features.summary(recordings, front, parts, looks))
    labels, classes = classes_of(recordings)
    table = Summaries(parts, features.summarise(recordings, front), classes)
    if table.rows[0].std(axis=0).max() <= features.LEAST_SPREAD:
        raise EnoseError("the recordings do not differ in any channel, so there is nothing to learn")
    start = None if baseline_rows else features.common_start(recordings, front[0])
    return Study(labels, front, table, folds, sittings, settings, {"start": start} if start else {}), plans


def _folds(recordings: list[Recording], job: Job) -> tuple[list[folds.Fold], int]:
    """The folds, and how many sittings they hold out whole. Copies of a recording count once."""
    counts = Counter(recordings[index].label for index in set(folds.originals(recordings)))
    if np.median(list(counts.values())) < LEAST_TO_VALIDATE:
        return [], 1
    split = folds.choose(recordings, job.seed)
    sittings = len({one.sitting for one in recordings}) if split.kind == "sitting" else 1
    return validation.thinned(split.folds), sittings


def _pieces(recordings: list[Recording]) -> list[Recording]:
    """Each recording and its parts in time, which show how a class varies where no second recording can."""
    pieces = list(recordings)
    for one in recordings:
        count = len(one.exposure)
        for start, end in PIECES if count > 1 else ():
            rows = one.exposure[start * count // 4 : end * count // 4 + 1]
            phase = np.repeat(["baseline", "sample"], [len(one.baseline), len(rows)])
            values = np.concatenate([one.baseline, rows])
            pieces.append(Recording(one.source, one.channels, values, one.label, phase=phase))
    return pieces


def _validated(study: Study, draft: Draft) -> str:
    if not study.folds:
        return (
            f"could not validate, which takes {LEAST_TO_VALIDATE} recordings a class: this is a safe default "
            "model, and its confidence is a guess"
        )
    how = "sittings" if study.sittings > 1 else "recordings; another day may score lower"
    return f"{draft.about['validation']:.0%} right in validation on held-out {how}"
