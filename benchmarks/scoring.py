"""Scoring a recipe and its peers on the scoreboard's tasks, through the exported model file."""

from functools import cache

import numpy as np
from joblib import Memory

import peers
import splits
from enose_host.data import folds, in_turn
from enose_host.data.names import climate_channels
from enose_host.data.prediction import Judge
from enose_host.methods.auto.calibration import calibrate
from enose_host.tasks.classifier import leaks
from enose_host.training.job import Job
from enose_host.training.train import train

DRAWS = 6  # of the examples, over a task's splits together
CLASS_DRAWS = 10
FIGURES = ("best", "right", "wrong", "covered", "candidates", "confidence")


def figures(model, test):
    """The means of FIGURES: `best` right, named right, named wrong, and the truth among the candidates."""
    judge = Judge(model)
    said = [(in_turn.results(judge, [one])[-1], one.label) for one in test]
    rows = [
        (r["best"] == truth, r["label"] == truth, r["label"] not in (None, truth), truth in r["candidates"])
        + (len(r["candidates"]), r["confidence"])
        for r, truth in said
    ]
    return np.mean(rows, axis=0)


def thinned(recordings, most):
    return recordings[:: 1 + len(recordings) // most]


class Scorer:
    """`cache_folder` keeps the peers' scores from one run to the next."""

    def __init__(self, data, cache_folder=None):
        self.accuracies = Memory(cache_folder, verbose=0).cache(peers.accuracies)
        self.splits = cache(lambda task: task.splits(data))
        self.peers = cache(self._peers)

    def drawn(self, task, each):
        """For each split of the task, its versions with `each` examples a class."""
        found = self.splits(task)
        seeds = range(-(-DRAWS // len(found)) if each else 1)
        return [[splits.with_examples(one, each, 10 * at + n) for n in seeds] for at, one in enumerate(found)]

    def _peers(self, task, each=0):
        """Each peer's share right. With examples, it is trained again on everything."""
        found = []
        for one in (one for versions in self.drawn(task, each) for one in versions):
            sides = [
                (peers.statistics(side), [r.label for r in side])
                for side in (one.training + one.examples, one.test)
            ]
            found.append(self.accuracies(*sides[0], *sides[1]))
        return np.mean(found, axis=0)

    def ours(self, task, recipe, each=0, most_tests=None):
        """FIGURES by name. With examples, the model is calibrated from its file."""
        found, models = [], {}
        for versions in self.drawn(task, each):
            training = versions[0].training
            model = models[id(training)] = models.get(id(training)) or train(training, recipe, Job())
            for one in versions:
                test = thinned(one.test, most_tests) if most_tests else one.test
                found.append(figures(calibrate(model, one.examples, Job()) if each else model, test))
        return dict(zip(FIGURES, np.mean(found, axis=0), strict=True))

    def leaks(self, task, each=0):
        """The leak controls of `enose evaluate` that flag any split of the task."""
        found = set()
        for one in (versions[0] for versions in self.drawn(task, each)):
            every = one.training + one.examples + one.test
            whole = [r.select([*r.channels, *climate_channels([*r.other_numbers])]) for r in every]
            parts = folds.given(every, len(every) - len(one.test)).folds
            found |= {control.name for control in leaks.controls(whole, every, parts, 0) if control.leaks}
        return sorted(found)

    def errors(self, task, ours, each=0):
        """Our errors, as a share of the best peer's."""
        return (1 - ours["best"]) / (1 - self.peers(task, each).max())

    def untrained(self, task, recipe, count, draws=CLASS_DRAWS):
        """With `count` classes trained: the shares of other smells named, and of those named right."""
        (whole,) = self.splits(task)
        if count >= len({one.label for one in whole.training}):
            return None
        found = []
        for seed in range(draws):
            split = splits.with_few_classes(whole, count, seed)
            model = train(split.training, recipe, Job())
            others = [one for one in split.test if one.label not in model.labels]
            trained = [one for one in split.test if one.label in model.labels]
            named = figures(model, thinned(others, 200))[2]
            found.append((named, figures(model, thinned(trained, 200))[1]))
        return np.mean(found, axis=0)


def print_table(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(header)} |\n{'| --- ' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def percent(*shares):
    return [f"{100 * share:.1f}" for share in shares]
