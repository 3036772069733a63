"""Putting the evaluation of a model of usual air together: its text, its JSON and its report."""

import numpy as np

from enose.types import Table
from enose_host.data.recording import Recording
from enose_host.tasks.curve.job import CurveJob
from enose_host.tasks.interface import Findings
from enose_host.tasks.normal import evaluation, inputs, report
from enose_host.tasks.normal.evaluation import Answers, Split
from enose_host.training.recipes import Recipe
from enose_host.training.train import train
from enose_host.wording import aligned

MOST_PRINTED = 20  # alarms or unusual exposures
HELD_OUT = "These answers are for good data that was held out, so each unusual one is a false alarm."
ONE_RUN = "There is only one run, so its last quarter was held out. A new stage there may count as unusual."


def gather(files: list[Recording], test: list[Recording], recipes: list[Recipe], job: CurveJob) -> Findings:
    is_log = not inputs.are_exposures(files, recipes[0].settings.follows)
    splits: list[Split]
    if test:
        splits = [(files, [*inputs.runs(test, job.quiet())] if is_log else inputs.exposures(test))]
    elif is_log:
        splits = evaluation.log_splits(files, job)
    else:
        splits = evaluation.exposure_splits(inputs.exposures(files))
    cautions = [] if test else [HELD_OUT] if len(splits) > 1 else [HELD_OUT, ONE_RUN]
    answers = {recipe.name: _answers(splits, recipe, is_log, job) for recipe in recipes}
    first = answers[recipes[0].name]
    facts = {
        "recipe": recipes[0].name,
        "split": "test" if test else "held out",
        "follows": "log" if is_log else "exposures",
        "methods": [{"name": name, **_scores(found, is_log)} for name, found in answers.items()],
        "labels": _by_label(first),
        "alarms": [alarm for one in first for alarm in one.alarms()] if is_log else _unusual_exposures(first),
        "cautions": cautions,
    }
    tables = report.tables(facts)
    text = "\n\n".join([*(aligned(rows[: 1 + MOST_PRINTED]) for rows in tables.values()), *cautions])
    return Findings(lambda: report.sections(first, facts), text, facts, "Usual and unusual air")


def _answers(splits: list[Split], recipe: Recipe, is_log: bool, job: CurveJob) -> list[Answers]:
    recipe, found = recipe.changed(follows="log" if is_log else "exposures"), []
    for number, (training, held) in enumerate(splits):
        job.progress(f"Scoring {recipe.name}", number, len(splits))
        model = train(training, recipe, job if len(splits) == 1 else job.quiet())
        if is_log:
            found += [evaluation.of_log(model, one) for one in held]
        else:
            found.append(evaluation.of_exposures(model, held))
    return found


def _scores(found: list[Answers], is_log: bool) -> Table:
    lines = [line for one in found for line in one.lines]
    unusual = [line["unusual"] for line in lines]
    return {
        "answers": len(lines),
        "unusual": round(float(np.mean(unusual)), 4) if lines else 0,
        "alarms": sum(len(one.alarms()) for one in found) if is_log else sum(unusual),
        "highest_score": max((line["score"] for line in lines), default=0),
    }


def _by_label(found: list[Answers]) -> Table:
    """Return the unusual share of each label. The model never sees labels, but test data may have them."""
    flags: dict[str, list[bool]] = {}
    for line in (line for one in found for line in one.lines if line["label"]):
        flags.setdefault(line["label"], []).append(line["unusual"])
    return {label: round(float(np.mean(each)), 4) for label, each in flags.items()} if len(flags) > 1 else {}


def _unusual_exposures(found: list[Answers]) -> list[Table]:
    lines = (line for one in found for line in one.lines if line["unusual"])
    return [{key: line[key] for key in ("file", "score", "channels")} for line in lines]
