"""From recordings and a recipe to a model file that fits its board."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from enose import __version__
from enose.errors import EnoseError
from enose.model.compatibility import PERIOD_TOLERANCE
from enose.model.file import Model
from enose.types import Table
from enose_host.data import misfit
from enose_host.data.recording import Recording
from enose_host.deployment.memory import node_bytes
from enose_host.durations import format_ms
from enose_host.training import clean_air, vectors
from enose_host.training.job import Draft, Job
from enose_host.training.kind import Kind
from enose_host.training.packing import pack, stage_bytes
from enose_host.training.recipes import Recipe

HEAP_CUT = 0.85  # of the stages, each time that a model needs too much heap
SPARE_HEAP_BYTES = 1500  # the estimate varies a little between runs, and `flash` must accept the model
NOTE_BYTES = 250  # for what a method, and later a calibration, add to the provenance


def train(recordings: Sequence[Recording], recipe: Recipe, job: Job) -> Model:
    """`recordings` have only the model's channels. The same input and seed give the same file."""
    if not job.board or not job.board["memory"]:
        return _fit(recordings, recipe, job)
    memory, first = job.board["memory"], recordings[0]
    labels = sorted({one.label for one in recordings if one.label})
    empty = pack(Draft(recipe.method.KIND, [], labels, about=_about(recordings, recipe, job)), first.channels)
    budget = memory["model_bytes"] - len(empty.data) - vectors.usual_bytes(first) - NOTE_BYTES
    while True:
        notes: list[str] = []
        model = _fit(recordings, recipe, replace(job, budget_bytes=max(budget, 1), say=notes.append))
        size, excess = stage_bytes(model.stages), len(model.data) - memory["model_bytes"]
        if excess <= 0 and node_bytes(job.board, [model]) + SPARE_HEAP_BYTES <= memory["heap_bytes"]:
            break
        if size > budget:  # the method can go no smaller
            need = f"takes {len(model.data):,} bytes, and the board has room for {memory['model_bytes']:,}"
            raise EnoseError(
                f"even the smallest {recipe.name} model of these recordings "
                f"{need if excess > 0 else 'needs more heap than the board has'}. "
                "Use fewer channels or classes, or a larger board"
            )
        budget = size - excess if excess > 0 else int(size * HEAP_CUT)
    for text in notes:
        job.say(text)
    return model


def export(draft: Draft, examples: Sequence[Recording], period_ms: int | None) -> Model:
    """Pack a draft with its test vectors, and check the result as a node would."""
    channels = examples[0].channels
    if not draft.vectors and draft.kind.follows == "log":
        runner, longest = pack(draft, channels).runner(), max(examples, key=lambda one: len(one.exposure))
        draft = replace(draft, vectors=vectors.of_log(runner, draft.kind, longest, draft.about["row_ms"]))
    if not draft.vectors:
        bare = examples if draft.needs_baseline else [one.without_baseline() for one in examples]
        draft = replace(draft, vectors=vectors.of_exposures(pack(draft, channels).runner(), draft.kind, bare))
    model = pack(draft, channels, period_ms)
    model.runner().check(model.vectors)
    return model


def revise(
    model: Model,
    kind: Kind,
    stages: list[Table],
    examples: Sequence[Recording],
    about: Table,
    labels: list[str] | None = None,
) -> Model:
    """The model with other stages and more provenance, and with new test vectors from `examples`."""
    about = model.about() | about | {"calibrated_from": model.id}
    if "input" in about:
        about["input"] = misfit.profile(examples, about["input"])
    draft = Draft(kind, stages, labels or model.labels, model.needs_baseline, about=about)
    draft.exposure_rows = model.exposure_rows
    draft.clean_air = model.clean_air and clean_air.describe(examples, model.clean_air)
    return export(draft, examples, model.period_ms)


def _fit(recordings: Sequence[Recording], recipe: Recipe, job: Job) -> Model:
    draft = recipe.method.fit(list(recordings), recipe.settings, job)
    if draft.kind.follows == "exposures":
        draft.exposure_rows = int(np.quantile([len(one.exposure) for one in recordings], 0.1))
        draft.clean_air = clean_air.describe(recordings) if draft.needs_baseline and draft.labels else None
    draft.about = _about(recordings, recipe, job) | draft.about
    return export(draft, recordings, None if draft.any_period else _period_ms(recordings, job))


def _about(recordings: Sequence[Recording], recipe: Recipe, job: Job) -> Table:
    settings = recipe.settings.model_dump(mode="json")
    about = {
        "recipe": recipe.name,
        "method": recipe.method_name,
        "settings": settings,
        "enose": __version__,
        "seed": job.seed,
        "recordings": len(recordings),
        "rows": sum(len(recording.values) for recording in recordings),
        "sittings": len({recording.sitting for recording in recordings}),
    }
    if job.board and job.board["memory"]:
        about["budget_bytes"] = job.board["memory"]["model_bytes"]
        about["settings"] = {key: value for key, value in settings.items() if not isinstance(value, list)}
    about["input"] = misfit.profile(recordings)
    if recordings[0].log:
        about["window"] = recordings[0].settings.window
    if recordings[0].unnamed_columns:
        about["unnamed_columns"] = recordings[0].unnamed_columns
    return about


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
