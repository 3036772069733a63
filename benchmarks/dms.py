"""The DMS recipes: on the vendor's seven real scans, and on simulated ones with the six-way comparison."""

import argparse
import time
from collections import Counter
from itertools import combinations

from datasets import add_data_option, with_settings
from enose_host.data.prediction import Judge
from enose_host.methods.dms.comparison import compare
from enose_host.methods.dms.report import table
from enose_host.simulation.dispersion import scans
from enose_host.training import recipes
from enose_host.training.job import Job
from enose_host.training.train import train

SMELLS = ("coffee", "fish", "lemon", "vinegar", "wine")
UNTRAINED = ("air", "garlic", "smoke")
STRENGTHS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)  # a range of 16 to 1, as the paper's flow rates have
DAYS = range(100, 106)
NEW_DAYS = range(110, 116)


def tally(counts, judge, test):
    for scan in test:
        result, trained = judge(scan), scan.label in judge.model.labels
        counts["trained" if trained else "untrained"] += 1
        counts["leads"] += result["best"] == scan.label
        if result["label"]:
            counts["right" if result["label"] == scan.label else "wrong" if trained else "named"] += 1
    return counts


def show(name, counts):
    line = "of {0[trained]}, {0[leads]} lead right, {0[right]} decided right, {0[wrong]} decided wrong"
    more = "; {0[named]} of {0[untrained]} untrained named" * bool(counts["untrained"])
    print(f"  {name}:", (line + more).format(counts), flush=True)


def real(data):
    """Olfactomics Oy, IonVision-code-examples. Every choice of scans to train on, and the rest to test."""
    found = with_settings(data, "ionvision")
    print("Real scans, dms-knn")
    for count, classes in ((4, 3), (3, 3), (4, 2)):
        counts = Counter()
        for chosen in combinations(found, count):
            if len({scan.label for scan in chosen}) == classes:
                judge = Judge(train(chosen, recipes.load("dms-knn"), Job()))
                tally(counts, judge, [scan for scan in found if scan not in chosen])
        show(f"{count} scans of {classes} classes", counts)


def simulated():
    training = [scan for day in DAYS for scan in scans(SMELLS, day, STRENGTHS)]
    test = [scan for day in NEW_DAYS for scan in scans(SMELLS + UNTRAINED, day, STRENGTHS)]
    print(f"Simulated: trained on {len(training)} scans of {len(DAYS)} days, tested on later days")
    for name in ("dms-knn", "dms-lstm-small", "dms-lstm"):
        started = time.process_time()
        model = train(training, recipes.load(name), Job())
        cost = f"{len(model.data) // 1000} kB, trained in {time.process_time() - started:.1f} CPU-seconds"
        show(f"{name} ({cost})", tally(Counter(), Judge(model), test))
    print("Simulated: the comparison on the training scans")
    for row in table(compare(training, recipes.load("dms-lstm").settings, Job())[0]):
        print(" ", *(cell.ljust(24) for cell in row))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    real(parser.parse_args().data)
    simulated()
