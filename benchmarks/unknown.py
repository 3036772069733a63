"""Unknown smells: smellnet with 10 of its 50 classes left out of training, over several draws of the ten.

All six recordings of each left-out class are tried, and the test recording of each trained one.
"""

import argparse

import numpy as np

import datasets
from enose_host.data.prediction import Judge
from enose_host.training import recipes
from enose_host.training.job import Job
from enose_host.training.train import train


def draw(training, test, seed):
    """The percentages of untrained recordings that get a name, and of trained ones that get the right one."""
    left_out = set(np.random.default_rng(seed).permutation(sorted({one.label for one in training}))[:10])
    judge = Judge(train([one for one in training if one.label not in left_out], recipes.load("auto"), Job()))
    named = [judge(one)["label"] is not None for one in training + test if one.label in left_out]
    right = [judge(one)["label"] == one.label for one in test if one.label not in left_out]
    return 100 * np.mean(named), 100 * np.mean(right)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_data_option(parser)
    parser.add_argument("--draws", type=int, default=10)
    arguments = parser.parse_args()
    sets = [datasets.smellnet(arguments.data, part) for part in ("offline_training", "offline_testing")]
    results = np.array([draw(*sets, seed) for seed in range(arguments.draws)])
    print("| Draw | Untrained, given a name | Trained, named right |\n| --- | --- | --- |")
    for name, (named, right) in [*enumerate(results), ("mean", results.mean(axis=0))]:
        print(f"| {name} | {named:.1f} | {right:.1f} |")


if __name__ == "__main__":
    main()
