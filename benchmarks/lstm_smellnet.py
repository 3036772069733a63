"""The `lstm` recipe on SmellNet's windows: trained on offline_training, scored on offline_testing."""

import argparse
import time

import numpy as np

from datasets import add_data_option, smellnet
from enose_host import boards
from enose_host.data.prediction import outputs
from enose_host.training import recipes
from enose_host.training.job import Job
from enose_host.training.train import train

WINDOW_ROWS, STRIDE_ROWS = 100, 50
REPORTED = 57.9  # an LSTM on lag-25 differences, in windows of this length and stride


def window_leaders(model, recording):
    """Changes are taken over the whole recording, as on a node. The network then sees each window alone."""
    runner, [rows] = model.runner(), outputs(model.stages[:1], [recording])
    for at in range(0, len(rows) - WINDOW_ROWS + 1, STRIDE_ROWS):
        runner.start()
        runner.step(rows[at : at + WINDOW_ROWS], first=1)
        yield runner.head.result(model.labels, "")["best"]


def score(model, recordings):
    """Percent right of the windows and of whole recordings; and how many of those are decided."""
    windows = [best == one.label for one in recordings for best in window_leaders(model, one)]
    whole = [(model.runner().judge(one.exposure), one.label) for one in recordings]
    right = [result["best"] == label for result, label in whole]
    decided = [result["label"] == label for result, label in whole if result["label"]]
    return (
        f"{np.mean(windows):.1%} of {len(windows)} windows, {np.mean(right):.0%} of {len(right)} recordings "
        f"({sum(decided)} right of {len(decided)} decided)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    training, test, later = (
        smellnet(options.data, part) for part in ("offline_training", "offline_testing", "online_nuts")
    )
    default = recipes.load("lstm")
    changes = default.changed(levels=False)
    print(f"Reported: {REPORTED}% of windows")
    for name, recipe in (("default", default), ("levels = false", changes)):
        for seed in range(options.seeds):
            started = time.process_time()
            model = train(training, recipe, Job(board=boards.load("pico-w"), seed=seed))
            took_s = time.process_time() - started
            print(f"{name}, seed {seed}: {len(model.data):,} bytes, trained in {took_s:.0f} CPU-seconds")
            print("  offline_testing:", score(model, test))
            print("  online_nuts:    ", score(model, later), flush=True)


if __name__ == "__main__":
    main()
