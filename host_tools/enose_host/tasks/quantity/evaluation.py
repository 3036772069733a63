"""Scoring quantity recipes on held-out reference values, beside plain models."""

from collections.abc import Sequence

import numpy as np

from enose.errors import EnoseError
from enose.types import Table
from enose_host.data.prediction import elapsed_ms
from enose_host.data.recording import Array, Recording
from enose_host.durations import HOUR_MS
from enose_host.tasks.interface import Findings
from enose_host.tasks.quantity import baselines, estimates, references, report, splits
from enose_host.tasks.quantity.job import QuantityJob
from enose_host.training.averages import sample_rows
from enose_host.training.recipes import Recipe
from enose_host.training.train import train
from enose_host.wording import aligned


def evaluate(
    recordings: list[Recording], test: list[Recording], recipes: list[Recipe], job: QuantityJob
) -> Findings:
    _refuse_copies(recordings, test)
    if test:
        words, pairs = "tested on the given data", [(recordings, test)]
    else:
        words, pairs = splits.for_evaluation(recordings, job.shape)
    parts: dict[str, list[Array]] = {}
    for number, (training, held) in enumerate(pairs, 1):
        quiet = job.quiet(f"Fitting {number} of {len(pairs)}")
        try:
            models = {recipe.name: train(training, recipe, quiet) for recipe in recipes}
        except EnoseError as error:
            raise EnoseError(str(error) if test else f"with a part of the data held out, {error}") from None
        found = {name: estimates.of_model(model, held) for name, model in models.items()}
        for name, values in (found | baselines.estimates(training, held, job.shape, job.seed)).items():
            parts.setdefault(name, []).append(values)
    tested = [one for _, held in pairs for one in held]
    truth = baselines.table(tested, job.shape)[1]
    found = {name: np.concatenate(one) for name, one in parts.items()}
    methods = [
        {"name": name, "target": target, "unit": unit} | estimates.scores(values[:, place], truth[:, place])
        for place, (target, unit) in enumerate(job.targets.items())
        for name, values in found.items()
    ]
    own = {row["target"]: row for row in methods if row["name"] == recipes[0].name}
    facts: Table = {"split": words, "quantities": own, "methods": methods}
    rows = report.Rows(truth, found[recipes[0].name], *_places(tested, job))
    return Findings(
        lambda: report.sections(facts, rows),
        f"Split: {words}\n\n{aligned(report.score_table(methods))}",
        facts,
        f"Estimates of {', '.join(job.targets)}",
    )


def _refuse_copies(training: Sequence[Recording], test: Sequence[Recording]) -> None:
    known = {hash(one.values.tobytes()) for one in training if len(one.values) > 1}
    for one in test:
        if hash(one.values.tobytes()) in known:
            raise EnoseError(f"{one.source} is in the training data too, so its score would be too good")


def _places(tested: Sequence[Recording], job: QuantityJob) -> tuple[Array, Array, str]:
    """Return where each scored answer lies, its recording's number, and the name of that axis."""
    used = [np.isfinite(references.answers(one, job.shape)).any(axis=1) for one in tested]
    owners = np.repeat(np.arange(len(tested)), [one.sum() for one in used])
    if job.shape != "log" or any(one.time_s is None for one in tested):
        return np.arange(len(owners)) + 1, np.zeros_like(owners), "Reference values, in the order tested"
    hours = [
        elapsed_ms(one, 0)[sample_rows(one)][rows] / HOUR_MS for one, rows in zip(tested, used, strict=True)
    ]
    return np.concatenate(hours), owners, "Hours from the start of the tested log"
