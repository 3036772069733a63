"""factor-map beside PCA, SIMCA, PARAFAC, PARAFAC2 and paper-knn, on the scoreboard's splits.

Every setting is chosen inside each split's training recordings.
"""

import argparse
from collections import defaultdict

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold

from datasets import add_data_option, coffee, smellnet
from enose_host.data.prediction import Judge
from enose_host.methods.factor_map import peers
from enose_host.methods.factor_map.fitting import fit_maps
from enose_host.training import recipes
from enose_host.training.job import Job
from enose_host.training.train import train
from splits import OTHER_DAYS, SAME_DAY, Split

MAPS, KNN = recipes.load("factor-map"), recipes.load("paper-knn")
SIGNED = MAPS.changed(statistic="signed-mean")
RECIPES = {"factor-map": MAPS, "factor-map, signed mean": SIGNED, "paper-knn": KNN}
CHANGES = {
    "first 20 rows lost": lambda rows: np.arange(20, rows),
    "60 more rows of lead-in": lambda rows: np.r_[np.tile(np.arange(20), 3), np.arange(rows)],
    "first half only": lambda rows: np.arange(rows // 2),
}


def results(model, recordings):
    judge = Judge(model)
    return [judge(recording) for recording in recordings]


def right(found, recordings):
    return np.mean([result["best"] == one.label for result, one in zip(found, recordings, strict=True)])


def accuracy(splits):
    scores = defaultdict(list)
    for split in splits:
        for name, recipe in RECIPES.items():
            scores[name].append(right(results(train(split.training, recipe, Job()), split.test), split.test))
        fitted = fit_maps(split.training, MAPS.settings, Job())
        for name, answer in peers.compare(fitted, split.test).items():
            scores[name].append(
                np.mean(np.array(fitted.labels)[answer.best] == [r.label for r in split.test])
            )
    return scores


def changed_exposures(splits):
    scores = defaultdict(list)
    for split in splits:
        for recipe in (MAPS, KNN):
            model = train(split.training, recipe, Job())
            for name, rows in CHANGES.items():
                test = [one.take(rows(len(one.values))) for one in split.test]
                scores[f"{recipe.name}, {name}"].append(right(results(model, test), test))
    return scores


def unknown(splits):
    """Leaves every fifth class out of training in turn; then trains on each class alone."""
    scores = defaultdict(list)
    for split in splits:
        labels = sorted({one.label for one in split.training})
        kept = {
            "some classes": [set(labels) - set(labels[first::5]) for first in range(min(5, len(labels)))],
            "one reference": [{label} for label in labels],
        }
        for name, choices in kept.items():
            for known in choices:
                model = train([one for one in split.training if one.label in known], MAPS, Job())
                for one, result in zip(split.test, results(model, split.test), strict=True):
                    whose = "trained" if one.label in known else "other"
                    is_far = result["status"] == "unknown" or "drifted" in str(result["reason"])
                    scores[f"{name}: {whose} smells unfamiliar"].append(is_far)
    return dict(sorted(scores.items()))


def verdicts(splits):
    scores = defaultdict(list)
    for split in splits:
        for one, result in zip(
            split.test, results(train(split.training, MAPS, Job()), split.test), strict=True
        ):
            scores["decided and right"].append(result["label"] == one.label)
            scores["decided and wrong"].append(result["label"] not in (None, one.label))
    return scores


def later(data):
    return [Split(smellnet(data, "offline_training"), smellnet(data, "online_nuts"))]


def later_nuts(data):
    (split,) = later(data)
    nuts = {one.label for one in split.test}
    return [Split([one for one in split.training if one.label in nuts], split.test)]


def coffee_reshuffled(data):
    """One recording is worth 1.7 points, so one deal of the folds cannot rank methods."""
    recordings = np.array(coffee(data), object)
    labels = [one.label for one in recordings]
    deals = RepeatedStratifiedKFold(n_splits=5, n_repeats=6, random_state=100).split(labels, labels)
    return [Split(list(recordings[training]), list(recordings[test])) for training, test in deals]


ALL_TASKS = {name.split(",")[0]: task.splits for name, task in (OTHER_DAYS | SAME_DAY).items()}
ALL_TASKS |= {"later": later, "later-nuts": later_nuts, "coffee-reshuffled": coffee_reshuffled}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    usual = ["coffee", "coffee-reshuffled", "smellnet", "later", "later-nuts"]
    parser.add_argument("tasks", nargs="*", default=usual, help=f"of {', '.join(ALL_TASKS)}")
    options = parser.parse_args()
    for task in options.tasks:
        print(task)
        splits = ALL_TASKS[task](options.data)
        more = (changed_exposures, unknown) if task in ("coffee", "smellnet") else ()
        for measure in (accuracy, verdicts, *more):
            for name, scores in measure(splits).items():
                print(f"  {name:48}{np.mean(scores):7.1%}", flush=True)


if __name__ == "__main__":
    main()
