"""Putting a classifier's evaluation together: its scorecard, the comparison, and its method's analysis."""

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from enose.types import Table
from enose_host.data.dataset import Dataset
from enose_host.data.recording import Recording
from enose_host.tasks.classifier import baselines, scores
from enose_host.tasks.classifier.evaluation import Scorecard, evaluate
from enose_host.tasks.interface import Findings, Trial
from enose_host.training.job import Job
from enose_host.training.recipes import Recipe
from enose_host.wording import aligned

if TYPE_CHECKING:
    from enose_host.tasks.page import Section


def gather(found: Dataset, test: list[Recording], recipes: list[Recipe], job: Job) -> Findings:
    least = max(getattr(recipe.method, "MIN_CLASSES", 2) for recipe in recipes)
    card = evaluate(found.recordings, test, found.channels, recipes[0], job, least)
    methods = [] if card.one_class else list(_compare(card, recipes[1:], job))
    rows = [[one["name"], f"{one['accuracy']:.1%}", f"{one['macro_f1']:.3f}"] for one in methods]
    table = [["On the same split", "Accuracy", "Macro F1"], *rows] if rows else []
    analyse = getattr(recipes[0].method, "analyse", None)
    own = analyse(list(_trials(card)), recipes[0].settings, job) if analyse else Findings(list)
    summary = aligned([(name + ":", value) for name, value in card.lines()])
    text = "\n\n".join(filter(None, [summary, aligned(table), own.text, *card.cautions()]))
    facts = {"macro_f1": methods[0]["macro_f1"] if methods else None, "methods": methods, "comparison": None}

    def sections() -> list["Section"]:
        from enose_host.tasks.classifier import report  # matplotlib is slow to import

        return report.sections(card, table, job.seed) + own.sections()

    return Findings(sections, text, card.as_json() | facts | own.facts, f"Evaluation of {card.recipe.name}")


def _compare(card: Scorecard, others: list[Recipe], job: Job) -> Iterator[Table]:
    for recipe in (card.recipe, *others):
        outcomes = card.outcomes
        if recipe is not card.recipe:
            outcomes = scores.run(card.recordings, card.split.folds, recipe, job, f"Training {recipe.name}")
        pairs = [(str(one.recording.label), one.best) for one in outcomes if one.trained]
        if not pairs:
            return
        yield baselines.score(recipe.name, *zip(*pairs, strict=True))
    job.progress("Training plain models to compare with", 0, 1)
    yield from baselines.plain_scores(card.recordings, card.split.folds, job.seed)


def _trials(card: Scorecard) -> Iterator[Trial]:
    judges = [judge for judge, _ in groupby(outcome.judge for outcome in card.outcomes)]
    for (training, test), judge in zip(card.split.folds, judges, strict=True):
        yield Trial([card.recordings[i] for i in training], [card.recordings[i] for i in test], judge.model)
