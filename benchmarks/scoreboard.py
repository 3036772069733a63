"""The scoreboard: `auto` beside five peers, on other days, after calibration and on new smells."""

import argparse
from pathlib import Path

import numpy as np

import datasets
import splits
from ablation import ablation
from enose_host import boards
from enose_host.training import recipes
from enose_host.training.job import Job
from enose_host.training.train import train
from peers import PEERS
from scoring import Scorer, figures, percent, print_table

OURS = [
    "`auto`",
    "Errors / best peer's",
    "Named right",
    "Named wrong",
    "Truth listed",
    "Candidates",
    "Confidence",
    "Leaks",
]
CLASS_COUNTS = (2, 3, 10, 40)


def _cells(ours):
    shares = percent(*(ours[key] for key in ("right", "wrong", "covered")))
    return [
        *percent(ours["best"]),
        f"{ours['errors']:.2f}",
        *shares,
        f"{ours['candidates']:.1f}",
        *percent(ours["confidence"]),
    ]


def _rows(scorer, recipe, tasks, each=0):
    sound = []
    for name, task in tasks.items():
        ours, leaks = scorer.ours(task, recipe, each), scorer.leaks(task, each)
        ours["errors"] = scorer.errors(task, ours, each)
        yield [name, *percent(*scorer.peers(task, each)), *_cells(ours), ", ".join(leaks)]
        if not leaks:
            sound.append(ours)
    if len(sound) > 1:
        mean = {key: np.mean([one[key] for one in sound]) for key in sound[0]}
        yield ["Mean of those without a leak", *[""] * len(PEERS), *_cells(mean), ""]


def days(scorer, recipe):
    header = ["Task", *PEERS, *OURS]
    print_table("On another day, place or sitting", header, _rows(scorer, recipe, splits.OTHER_DAYS))
    print_table("Within one sitting", header, _rows(scorer, recipe, splits.SAME_DAY))


def examples(scorer, recipe):
    for each in (1, 3):
        rows = _rows(scorer, recipe, splits.WITH_EXAMPLES, each)
        print_table(f"After {each} of each class from the new day", ["Task", *PEERS, *OURS], rows)


def untrained(scorer, recipe):
    def row(name, task):
        found = (scorer.untrained(task, recipe, count) for count in CLASS_COUNTS)
        return [name, *("" if pair is None else " / ".join(percent(*pair)) for pair in found)]

    rows = (row(name, task) for name, task in splits.UNTRAINED.items())
    header = ["Task", *(f"{count} classes" for count in CLASS_COUNTS)]
    print_table("Untrained smells named / trained smells named right", header, rows)


def board(scorer, recipe):
    (split,) = scorer.splits(splits.SAME_DAY["smellnet"])
    model = train(split.training, recipe, Job(board=boards.load("pico-w")))
    row = ["pico-w", f"{len(model.data):,}", *percent(*figures(model, split.test)[:3])]
    print_table("smellnet's 50 classes", ["Board", "Bytes", "`auto`", "Named right", "Named wrong"], [row])


def main():
    parts = {part.__name__: part for part in (days, examples, untrained, board, ablation)}
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_data_option(parser)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"some of: {', '.join(parts)}")
    parser.add_argument("--recipe", default="auto")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the peers' scores")
    arguments = parser.parse_args()
    scorer = Scorer(arguments.data, arguments.cache)
    for name in arguments.parts:
        parts[name](scorer, recipes.load(arguments.recipe))


if __name__ == "__main__":
    main()
