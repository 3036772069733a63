"""From recordings and a recipe to a model file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from enose import __version__
from enose.errors import EnoseError
from enose.model.compatibility import PERIOD_TOLERANCE, self_check
from enose.model.file import Model
from enose_host.data.recording import Recording
from enose_host.durations import format_ms
from enose_host.training import vectors
from enose_host.training.job import Draft, Job
from enose_host.training.packing import pack
from enose_host.training.recipes import Recipe

CUT = 0.85
MAX_CLASSES = 1000  # a fit's memory goes with their square
DATE = re.compile(r"20\d\d[-_]?[01]\d[-_]?[0-3]\d")


def train(recordings: Sequence[Recording], recipe: Recipe, job: Job) -> Model:
    """`recordings` have only the model's channels. The same input and seed give the same file."""
    if (classes := len({recording.label for recording in recordings})) > MAX_CLASSES and not recipe.is_curve:
        raise EnoseError(
            f"there are {classes:,} classes, such as '{recordings[0].label}', and the limit is "
            f"{MAX_CLASSES:,}. Give all the recordings of one smell the same label"
        )
    if not recipe.is_curve and getattr(recipe.method, "MIN_CLASSES", 2) > 1:
        _check_classes([str(recording.label) for recording in recordings], recipe)
    if not job.budget_bytes:
        return _fit(recordings, recipe, job)
    notes: list[str] = []
    model = _fit(recordings, recipe, replace(job, say=notes.append))
    while not job.fits_heap(model):  # a file that fits may still need too much working memory
        notes.clear()
        smaller = replace(job, budget_bytes=int(len(model.data) * CUT), say=notes.append)
        try:
            model = _fit(recordings, recipe, smaller)
        except EnoseError:
            raise EnoseError(
                f"even the smallest {recipe.name} model of these recordings needs more heap than the board "
                "has. Use fewer channels or classes, or a larger board"
            ) from None
    for text in notes:
        job.say(text)
    return model


def _fit(recordings: Sequence[Recording], recipe: Recipe, job: Job) -> Model:
    draft = recipe.method.fit(list(recordings), recipe.settings, job)
    draft.about = {
        "recipe": recipe.name,
        "settings": recipe.settings.model_dump(mode="json"),
        "enose": __version__,
        "seed": job.seed,
        "recordings": len(recordings),
        "rows": sum(len(recording.values) for recording in recordings),
        "sittings": len({recording.sitting for recording in recordings}),
    } | draft.about
    if recordings[0].unnamed_columns:
        draft.about["unnamed_columns"] = recordings[0].unnamed_columns
    return export(draft, recordings, job)


def _check_classes(labels: list[str], recipe: Recipe) -> None:
    """`labels` has one for each recording."""
    advice = "Put each smell in its own folder, as DATA/LABEL/x.csv"
    if len(set(labels)) < 2:
        raise EnoseError(
            f"there is only one class, '{labels[0]}', and {recipe.name} needs two or more. {advice}. "
            "Or use --recipe factor-map to compare with one reference, or --recipe barn for an odour curve"
        )
    differ_in_digits = len({re.sub(r"\d", "", label) for label in labels}) == 1
    if differ_in_digits and len(set(labels)) == len(labels) and all(map(DATE.search, labels)):
        raise EnoseError(f"each file would be a class named for its date, such as '{labels[0]}'. {advice}")


def export(draft: Draft, recordings: Sequence[Recording], job: Job) -> Model:
    """Pack a draft with its test vectors, and check the result as a node would."""
    channels = recordings[0].channels
    period_ms = None if draft.any_period else _period_ms(recordings, job)
    if draft.vectors is None and draft.labels:
        draft = replace(draft, vectors=vectors.make(pack(draft, channels).runner(), recordings))
    model = pack(draft, channels, period_ms)
    if job.budget_bytes and len(model.data) > job.budget_bytes:
        raise EnoseError(
            f"the model takes {len(model.data):,} bytes, and the board has room for {job.budget_bytes:,}. "
            "Use fewer channels or classes, or a larger board"
        )
    self_check(model)
    return model


def revise(
    model: Model, stages: list[dict[str, Any]], examples: Sequence[Recording], about: dict[str, Any]
) -> Model:
    """A classifier with other stages, and new test vectors from `examples`."""
    about = model.about() | about | {"calibrated_from": model.id}
    draft = Draft(stages, model.labels, model.needs_baseline, about=about)
    draft.vectors = vectors.make(pack(draft, model.channels).runner(), examples)
    revised = pack(draft, model.channels, model.period_ms)
    self_check(revised)
    return revised


def _period_ms(recordings: Sequence[Recording], job: Job) -> int | None:
    periods = np.array([recording.period_ms for recording in recordings if recording.period_ms])
    if not len(periods):
        return None
    usual = round(float(np.median(periods)))
    if np.abs(periods / usual - 1).max() > PERIOD_TOLERANCE:
        job.say(
            f"the recordings have a row every {format_ms(periods.min())} to {format_ms(periods.max())}, "
            "so the model is not tied to one sample period"
        )
        return None
    return usual
