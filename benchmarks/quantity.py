"""Errors and coverage of the recipe `quantity` on public recordings, beside four plain models.

With --select, each set is scored with the recipe's constants that did best on the other sets.
"""

import argparse
import itertools
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVR

import datasets
from enose_host.api.fitting import Request
from enose_host.data import dataset
from enose_host.data.recording import Array, Recording
from enose_host.tasks.quantity import baselines, estimates, references
from enose_host.training import recipes
from enose_host.training.train import train
from enose_host.wording import aligned

GRID = {"drift": (0, 1), "sharpness": (4, 8)}
WIDENINGS = (0, 1, 1.5, 2, 3)


class Split(NamedTuple):
    source: str
    task: str
    target: str
    training: list[Recording]
    test: list[Recording]


class Score(NamedTuple):
    """The mean error, and for each widening the coverage."""

    error: float
    coverage: Array


def splits(data: Path) -> Iterator[Split]:
    cuts = datasets.beef(data)
    for fold in range(4):
        yield Split(
            "beef-cuts", "TVC", "TVC", [cut for cut in cuts if cut not in cuts[fold::4]], cuts[fold::4]
        )
    for source, rows, targets in (
        ("air-quality", 2000, ("CO(GT)", "NO2(GT)")),
        ("mixtures", 10_000, ("co_ppm", "ethylene_ppm")),
    ):
        [log] = dataset.load([data / source], labelled=False).recordings
        for target in targets:
            yield Split(source, target, target, [log.take(slice(rows))], [log.take(slice(rows, None))])
    files = [data / "drift" / f"batch{number}.dat" for number in range(1, 7)]
    batches = [dataset.load([file], labelled=False).recordings[0] for file in files]
    for gas, pair in itertools.product("123456", itertools.pairwise(batches)):
        earlier, later = (batch.take(batch.row_labels == gas) for batch in pair)
        if len(set(earlier.column("ppmv"))) >= 3 and len(later.values) >= 10:
            yield Split("drift", f"gas {gas}", "ppmv", [earlier], [later])


def peer_errors(training: list[Recording], test: list[Recording], shape) -> Array:
    """Of PLS, ridge on logs, a random forest and SVR on logs, on the rows with every input."""
    tables = [baselines.table(one, shape) for one in (training, test)]
    (inputs, values), (asked, truth) = (
        (rows[whole], known[whole, 0]) for rows, known in tables for whole in [np.isfinite(rows).all(axis=1)]
    )
    logs = [FunctionTransformer(lambda rows: np.sign(rows) * np.log1p(np.abs(rows))), StandardScaler()]
    step = len(values) // 4000 + 1
    peers = [
        PLSRegression(5),
        make_pipeline(*logs, Ridge()),
        RandomForestRegressor(50, min_samples_leaf=3, max_features=0.33, random_state=0),
        TransformedTargetRegressor(make_pipeline(*logs, SVR()), transformer=StandardScaler()),
    ]
    return np.array(
        [np.abs(one.fit(inputs[::step], values[::step]).predict(asked) - truth).mean() for one in peers]
    )


def score(model, test: list[Recording], widening: float) -> Score:
    """Work out each widening's interval from one run. A withheld row counts as not covered."""
    rows, count, spec = [], 0, model.stages[-1]
    for known, head in estimates.heads(model, test):
        count += 1
        if head.distance is not None:
            [target] = head.targets
            added = target.widening / widening * max(head.distance - spec["usual"], 0)
            rows.append((abs(target.value - known[0]), target.error, added))
    errors, usual, added = np.array(rows).T
    halves = np.hypot(usual, np.outer(WIDENINGS, added))
    return Score(errors.mean(), (errors <= halves).sum(axis=1) / count)


def measure(data: Path, choices: list[recipes.Recipe], board: str | None) -> tuple[dict, dict]:
    """Return each task's best peer error, and its mean score with each recipe."""
    peers, scores = defaultdict(list), defaultdict(list)
    for split in splits(data):
        request = Request(target=split.target, board=board)
        found, job = request.prepare([split.training], choices[:1], whole=True)
        test = references.cut(references.attach(split.test, job.targets), job.shape, found.channels)
        peers[split[:2]].append(peer_errors(found.recordings, test, job.shape))
        models = [train(found.recordings, recipe, job) for recipe in choices]
        scores[split[:2]].append([score(one, test, choices[0].settings.widening) for one in models])
    means = {
        task: [
            Score(*(np.mean(part, axis=0) for part in zip(*one, strict=True)))
            for one in zip(*runs, strict=True)
        ]
        for task, runs in scores.items()
    }
    return {task: np.mean(errors, axis=0).min() for task, errors in peers.items()}, means


def over_sets(values: dict, without: str = "") -> Array:
    """Average over each set's tasks, and then over the sets."""
    sources = {source for source, _ in values} - {without}
    return np.mean(
        [np.mean([one for task, one in values.items() if task[0] == name], 0) for name in sources], 0
    )


def accuracy(data: Path, select: bool, board: str | None) -> None:
    shipped = recipes.load("quantity")
    grid = (
        [dict(zip(GRID, one, strict=True)) for one in itertools.product(*GRID.values())] if select else [{}]
    )
    peers, scores = measure(data, [shipped.changed(**one) for one in grid], board)
    ratios = {task: [one.error / peers[task] for one in scores[task]] for task in scores}

    def chosen(without: str) -> tuple[int, int]:
        if not select:
            return 0, WIDENINGS.index(shipped.settings.widening)
        best = int(np.argmin(over_sets(ratios, without)))
        misses = {task: np.abs(one[best].coverage - 0.9) for task, one in scores.items()}
        return best, int(np.argmin(over_sets(misses, without)))

    def constants(best: int, wide: int) -> str:
        return ", ".join(
            f"{key} {value}" for key, value in (grid[best] | {"widening": WIDENINGS[wide]}).items()
        )

    lines, reached = [["Set", "Task", "Best peer", "Ours", "Ratio", "Coverage", "Constants"]], {}
    for task in scores:
        best, wide = chosen(task[0])
        own, reached[task] = scores[task][best], ratios[task][best]
        figures = (
            f"{peers[task]:.3g}",
            f"{own.error:.3g}",
            f"{reached[task]:.2f}",
            f"{own.coverage[wide]:.0%}",
        )
        lines.append([*task, *figures, constants(best, wide)])
    print(aligned(lines))
    print(f"Mean ratio: {over_sets(reached):.2f} by set, {np.mean(list(reached.values())):.2f} by task")
    if select:
        best, wide = chosen("")
        print(f"Best on all sets: {constants(best, wide)}")
        for task, one in scores.items():
            print(*task, f"{one[best].error:.3g} {ratios[task][best]:.2f} {one[best].coverage[wide]:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_data_option(parser)
    parser.add_argument("--select", action="store_true")
    parser.add_argument("--board", help="fit each model to this board")
    given = parser.parse_args()
    accuracy(given.data, given.select, given.board)
