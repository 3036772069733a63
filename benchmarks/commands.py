"""Beside scikit-learn: a `paper-knn` decision, then `train` and `predict` at one and ten times the size."""

import argparse
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import datasets
import knn_peer
import measure
from enose_host.data.prediction import Judge
from enose_host.training import recipes
from enose_host.training.job import Job
from enose_host.training.train import train

PEER = [sys.executable, knn_peer.__file__]
CHANNELS = ",".join(datasets.SMELLNET_GASES)


def decision(data: Path) -> None:
    training, test = (datasets.smellnet(data, part) for part in ("offline_training", "offline_testing"))
    judge = Judge(train(training, recipes.load("paper-knn"), Job()))
    peer = knn_peer.fit([one.exposure for one in training], [one.label for one in training])
    blocks = [one.exposure[at : at + 10] for one in test for at in range(0, 400, 50)]

    own = measure.microseconds(judge.runner.judge, blocks)
    other = measure.microseconds(lambda block: peer.predict(block.mean(axis=0, keepdims=True)), blocks)
    right = np.mean([judge(one)["best"] == one.label for one in test])
    print(f"paper-knn on smellnet: {right:.0%} right")
    print(f"one decision: {own:.0f} us, scikit-learn {other:.0f} us, {other / own:.1f}x\n")


def enlarge(source: Path, target: Path, times: int) -> Path:
    """Copies of each file, with a count of noise so that no rows repeat."""
    rng = np.random.default_rng(0)
    for path in source.glob("*/*.csv"):
        table = knn_peer.pd.read_csv(path)
        (target / path.parent.name).mkdir(parents=True, exist_ok=True)
        for copy in range(times):
            noisy = table.copy()
            noisy[list(datasets.SMELLNET_GASES)] += rng.integers(-1, 2, (len(table), 6))
            noisy.to_csv(target / path.parent.name / f"{copy}-{path.name}", index=False)
    return target


def row(name: str, ours: Iterable[list[object]], peer: list[object]) -> None:
    runs = [*([*measure.ENOSE, *words] for words in ours), [*PEER, *peer]]
    cells = (f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in map(measure.command, runs))
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def commands(data: Path, scratch: Path) -> None:
    print("| Command | `auto` | `paper-knn` | pandas and scikit-learn |\n| --- | --- | --- | --- |")
    models, pickled = {name: scratch / f"{name}.enose" for name in ("auto", "paper-knn")}, scratch / "pickle"
    for times in (1, 10):
        training, test = (data / "smellnet" / part for part in ("offline_training", "offline_testing"))
        if times > 1:
            training, test = (enlarge(part, scratch / part.name, times) for part in (training, test))
        fit = {
            name: ["train", training, "-o", path, "--recipe", name, "--channels", CHANNELS]
            for name, path in models.items()
        }
        row(f"`train`, {250 * times:,} files", fit.values(), ["train", training, pickled, CHANNELS])
        files = sorted(test.glob("*/*.csv"))
        for some in (files[:1], files)[times > 1 :]:
            name = f"`predict`, {len(some)} file{'s' * (len(some) > 1)}"
            ours = [["predict", path, *some] for path in models.values()]
            row(name, ours, ["predict", pickled, CHANNELS, *some])
    print(f"| `--help` | {measure.command([*measure.ENOSE, '--help'], 9)[0]:.2f} s | | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_data_option(parser)
    folder = parser.parse_args().data
    decision(folder)
    with tempfile.TemporaryDirectory() as temporary:
        commands(folder, Path(temporary))
