"""The scoreboard: the default recipe's exported file beside the paper's KNN and four scikit-learn peers.

Each figure is the percentage of test recordings whose leading class is right, averaged over a task's splits.
For drift+3 we calibrate the trained file, and the others train again on all the data.
"""

import argparse
import warnings

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import datasets
from enose_host.data.prediction import Judge
from enose_host.methods.auto.calibration import calibrate
from enose_host.training import recipes
from enose_host.training.job import Job
from enose_host.training.train import train

PEERS = {
    "forest": lambda: RandomForestClassifier(300, random_state=0),
    "extra trees": lambda: ExtraTreesClassifier(300, random_state=0),
    "LDA": lambda: make_pipeline(StandardScaler(), LinearDiscriminantAnalysis("lsqr", "auto")),
    "logistic": lambda: make_pipeline(
        FunctionTransformer(lambda x: np.sign(x) * np.log1p(np.abs(x))),
        StandardScaler(),
        LogisticRegression(max_iter=2000),
    ),
}


def peer_features(recordings):
    """The mean, deviation, minimum, maximum, end minus start and peak minus start of each channel."""

    def of(rows):
        change = rows - rows[0]
        peak = change[np.abs(change).argmax(axis=0), np.arange(rows.shape[1])]
        return np.r_[
            rows.mean(axis=0), rows.std(axis=0), rows.min(axis=0), rows.max(axis=0), change[-1], peak
        ]

    found = np.array([of(one.exposure) for one in recordings])
    return found[:, : recordings[0].values.shape[1]] if len(recordings[0].values) == 1 else found


def peer(make, split):
    training = split.training + split.calibration
    fitted = make().fit(peer_features(training), [one.label for one in training])
    return fitted.score(peer_features(split.test), [one.label for one in split.test])


def scores(model, test):
    """The shares whose leading class is right, named right and named wrong; and the mean confidence."""
    judge = Judge(model)
    results = [(judge(one), one.label) for one in test]
    flags = [
        (
            said["best"] == truth,
            said["label"] == truth,
            said["label"] not in (None, truth),
            said["confidence"],
        )
        for said, truth in results
    ]
    return np.mean(flags, axis=0)


def ours(split):
    model = train(split.training, recipes.load("auto"), Job())
    return scores(calibrate(model, split.calibration, Job()) if split.calibration else model, split.test)


def paper(split):
    return scores(train(split.training + split.calibration, recipes.load("paper-knn"), Job()), split.test)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_data_option(parser)
    parser.add_argument("tasks", nargs="*", default=list(datasets.TASKS))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    header = [
        "Task",
        "paper-knn",
        *PEERS,
        "auto",
        "Errors / best peer's",
        "Named right",
        "Named wrong",
        "Confidence",
    ]
    print("| " + " | ".join(header) + " |\n" + "| --- " * len(header) + "|")
    ratios = []
    for task in arguments.tasks:
        splits = datasets.TASKS[task](arguments.data)
        peers = [100 * np.mean([peer(make, split) for split in splits]) for make in PEERS.values()]
        right, *more = 100 * np.mean([ours(split) for split in splits], axis=0)
        ratios.append((100 - right) / (100 - max(peers)))
        cells = [f"{x:.1f}" for x in (100 * np.mean([paper(split) for split in splits]), *peers, right)]
        cells += [f"{ratios[-1]:.2f}", *(f"{x:.1f}" for x in more)]
        print(f"| {task} | {' | '.join(cells)} |", flush=True)
    print(f"\nAveraged over the tasks, our errors are {np.mean(ratios):.2f} of the best peer's.")


if __name__ == "__main__":
    main()
