"""Evaluating a classifier: a split, a score, and the controls that say whether to trust it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from enose.errors import EnoseError
from enose.types import Table
from enose_host.data import folds
from enose_host.data.recording import Recording
from enose_host.tasks.classifier import alike, leaks, scores
from enose_host.tasks.classifier.scores import Outcome, Rate
from enose_host.training.job import Job
from enose_host.training.recipes import Recipe


@dataclass
class Scorecard:
    recipe: Recipe
    recordings: list[Recording]
    split: folds.Split
    outcomes: list[Outcome]
    controls: list[leaks.Control]
    without_baseline: Rate | None

    @property
    def one_class(self) -> bool:
        return all(len(outcome.judge.model.labels) == 1 for outcome in self.outcomes)

    @property
    def accuracy(self) -> Rate:
        """A model of one class always leads with it, so there a recording counts only if it is accepted."""
        if self.one_class:
            return Rate.of([outcome.status == "decided" for outcome in self.outcomes if outcome.trained])
        return scores.accuracy(self.outcomes)

    @cached_property
    def alike(self) -> list[list[str]]:
        """The groups of classes that were often taken for each other."""
        trained = [outcome for outcome in self.outcomes if outcome.trained]
        spelt = {label.casefold(): label for outcome in trained for label in outcome.judge.model.labels}
        places = {key: index for index, key in enumerate(spelt)}
        truth = [places[str(outcome.recording.label).casefold()] for outcome in trained]
        best = [places[outcome.best.casefold()] for outcome in trained]
        return alike.groups(list(spelt.values()), alike.swapped(truth, best))

    def lines(self) -> list[tuple[str, str]]:
        """The summary, as names and values."""
        trained = [outcome for outcome in self.outcomes if outcome.trained]
        decided = [outcome.right for outcome in trained if outcome.status == "decided"]
        unknown = sum(outcome.status == "unknown" for outcome in trained)
        undecided = len(trained) - len(decided) - unknown
        lines = [("Recipe", self.recipe.name), ("Split", self.split.description)]
        if self.one_class:
            lines.append(("Reference accepted", str(self.accuracy)))
        else:
            lines += [
                ("Accuracy", str(self.accuracy)),
                ("Verdicts", f"{len(decided)} decided, {undecided} undecided, {unknown} unknown"),
                ("Right when decided", str(Rate.of(decided))),
                ("Among the candidates", str(Rate.of([outcome.listed for outcome in trained]))),
            ]
        if self.alike:
            lines.append(("Cannot keep apart", alike.in_words(self.alike)))
        if untrained := [outcome.status == "decided" for outcome in self.outcomes if not outcome.trained]:
            lines.append(("Untrained smells named", str(Rate.of(untrained))))
        if self.without_baseline:
            lines.append(("Without the baseline", str(self.without_baseline)))
        return lines + [(f"Control: {control.name}", str(control)) for control in self.controls]

    def cautions(self) -> list[str]:
        if warnings := leaks.warnings(self.controls):
            return warnings
        decided = Rate.of([one.right for one in self.outcomes if one.trained and one.status == "decided"])
        if decided.count and decided.interval[1] < 0.5:
            return [
                "Do not rely on this model: most of the names that it gave were wrong. Record more sittings, "
                "each exposure with its baseline, or calibrate the model where it will be used."
            ]
        if self.split.kind in ("recording", "device"):
            return [
                "No sitting could be held out, so another day may score lower. Give each day as its own DATA."
            ]
        return []

    def as_json(self) -> Table:
        accuracy = self.accuracy
        return {
            "recipe": self.recipe.name,
            "split": self.split.kind,
            "accuracy": accuracy.share if accuracy.count else None,
            "interval": accuracy.interval if accuracy.count else None,
            "tested": accuracy.count,
            "without_baseline": self.without_baseline and self.without_baseline.share,
            "controls": [
                {"name": one.name, "accuracy": one.rate.share, "chance": one.chance, "leaks": one.leaks}
                for one in self.controls
                if one.rate
            ],
            "alike": self.alike,
            "cautions": self.cautions(),
            "results": [
                {"file": one.recording.source, "truth": one.recording.label}
                | {key: getattr(one, key) for key in scores.FIELDS}
                for one in self.outcomes
            ],
        }


def evaluate(
    training: Sequence[Recording],
    test: Sequence[Recording],
    channels: Sequence[str],
    recipe: Recipe,
    job: Job,
    least: int = 2,
) -> Scorecard:
    """The recordings keep all their columns, as the climate is a control. A fold needs `least` classes."""
    whole = [*training, *test]
    recordings = [recording.select(channels) for recording in whole]
    if test and not {str(r.label).casefold() for r in test} & {str(r.label).casefold() for r in training}:
        raise EnoseError(f"no label of the test data, such as '{test[0].label}', is in the training data")
    split = folds.given(recordings, len(training)) if test else folds.choose(recordings, job.seed, least)
    for note in split.notes:
        job.say(note)
    outcomes = scores.run(recordings, split.folds, recipe, job, "Training")
    without, controls = None, []
    if any(outcome.trained and len(outcome.judge.model.labels) > 1 for outcome in outcomes):
        without = _without_baseline(recordings, split, outcomes, recipe, job)
        controls = leaks.controls(whole, recordings, split.folds, job.seed)
    return Scorecard(recipe, recordings, split, outcomes, controls, without)


def _without_baseline(
    recordings: list[Recording], split: folds.Split, outcomes: list[Outcome], recipe: Recipe, job: Job
) -> Rate | None:
    if not outcomes[0].judge.model.needs_baseline:
        return None
    bare = [one.without_baseline() for one in recordings]
    return scores.accuracy(scores.run(bare, split.folds, recipe, job, "Training without the baseline"))
