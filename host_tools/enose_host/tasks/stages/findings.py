"""Putting the evaluation of a model of stages together. Whole runs are held out."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from enose.errors import EnoseError
from enose.types import Table
from enose_host.data.recording import Recording
from enose_host.tasks.interface import Findings
from enose_host.tasks.stages import scores
from enose_host.tasks.stages.order import stages_of
from enose_host.tasks.stages.scores import Outcome
from enose_host.training.averages import usual_row_ms
from enose_host.training.job import Job
from enose_host.training.recipes import Recipe
from enose_host.training.train import train
from enose_host.wording import aligned, counted, listed

if TYPE_CHECKING:
    from enose_host.tasks.page import Section

MOST_FOLDS = 4
HEADER = ["Rows right", "As logged", "Half speed", "Double speed", "Steps back", "Error of hours left"]
Fold = tuple[list[Recording], list[Recording]]


def gather(runs: list[Recording], test: list[Recording], recipes: list[Recipe], job: Job) -> Findings:
    stages = stages_of(runs)
    folds = [(runs, test)] if test else _folds(runs)
    outcomes = play_all(folds, stages, recipes, job)
    methods = [scores.summary(name, some) for name, some in outcomes.items()]
    own = [one for one in outcomes[recipes[0].name] if one.speed == 1]
    split = f"{counted(len(runs), 'run')}, held out whole in {len(folds)} folds"
    if test:
        split = f"trained on {counted(len(runs), 'run')}, and tested on {counted(len(test), 'other log')}"
    facts = {"recipe": recipes[0].name, "split": split, "stages": stages} | methods[0]
    del facts["name"]
    facts |= {
        "methods": methods,
        "confusion": _confusion(own, len(stages)),
        "logs": [_of_log(one) for one in own],
    }
    table = [HEADER, *map(_row, methods)]
    cautions = _cautions(runs, test, stages)
    text = "\n\n".join([f"Stages: {listed(stages)}\nSplit:  {split}", aligned(table), *cautions])

    def sections() -> list["Section"]:
        from enose_host.tasks.stages import report  # matplotlib is slow to import

        return report.sections(facts, table, cautions, outcomes[recipes[0].name])

    return Findings(sections, text, facts, f"Evaluation of {recipes[0].name}")


def play_all(
    folds: Sequence[Fold], stages: list[str], recipes: list[Recipe], job: Job
) -> dict[str, list[Outcome]]:
    """Return each method's outcome for each held-out run at each speed."""
    outcomes: dict[str, list[Outcome]] = defaultdict(list)
    for done, (training, held) in enumerate(folds):
        job.progress("Playing held-out logs", done, len(folds))
        row_ms = usual_row_ms(training)
        players = {one.name: scores.of_model(train(training, one, job.quiet()), stages) for one in recipes}
        players[scores.FOREST] = scores.forest(training, stages, job.seed)
        players[scores.CLOCK] = scores.clock(training, stages, row_ms)
        for name, player in players.items():
            for run in held:
                outcomes[name] += [
                    scores.play(player, run, one, stages, row_ms) for one in scores.SPEEDS.values()
                ]
    return outcomes


def _folds(runs: list[Recording]) -> list[Fold]:
    if len(runs) < 2:
        raise EnoseError("one run cannot be scored on itself: give a second log, or one with --test")
    groups = [runs[first::MOST_FOLDS] for first in range(min(len(runs), MOST_FOLDS))]
    return [([run for run in runs if run not in held], held) for held in groups]


def _confusion(outcomes: list[Outcome], count: int) -> list[list[int]]:
    """Each row is a true stage, and each column an answer. The last column is no answer."""
    table = np.zeros((count, count + 1), int)
    for one in outcomes:
        np.add.at(table, (one.truth[one.truth >= 0], one.answers.stages[one.truth >= 0]), 1)
    return table.tolist()


def _of_log(outcome: Outcome) -> Table:
    return {"file": outcome.source, "rows": len(outcome.truth), "accuracy": float(outcome.right.mean())}


def _row(method: Table) -> list[str]:
    error = method["hours_left_error"]
    shares = [f"{method[key]:.1%}" for key in scores.SPEEDS]
    return [method["name"], *shares, f"{method['steps_back']:,}", "" if error is None else f"{error:.1f} h"]


def _cautions(runs: list[Recording], test: list[Recording], stages: list[str]) -> list[str]:
    found = []
    known = {name.casefold() for name in stages}
    given = {str(name) for log in test for name in np.unique(np.asarray(log.row_labels))}
    if new := sorted(name for name in given if name.casefold() not in known):
        found.append(f"Training has no stage {listed(new)}, so those rows count as wrong.")
    every = [*runs, *test]
    if len({run.values[:100].tobytes() for run in every}) < len(every):
        found.append(
            "Some logs begin with the same rows. If one is a copy of another, the scores are too high."
        )
    return found
