"""A small model's size, accuracy and speed on smellnet's 50 classes, beside scikit-learn's and emlearn's.

A decision goes from a recording's features to a class. Ours also tests for an unknown smell.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler

import datasets
import peers
import splits
from enose_host import boards
from enose_host.data.prediction import Judge
from enose_host.deployment import bytecode, tree
from enose_host.methods.auto.features import summarise
from enose_host.training import recipes
from enose_host.training.job import Job
from enose_host.training.train import train
from measure import microseconds

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.micropython import last_json  # noqa: E402

BATCH = 20  # copies of the test recordings
# Each model defines `load`, `decide`, and the `chances` of the last decision.
ON_A_BOARD = """
import gc, json, os, sys, time
os.chdir(sys.argv[1])
sys.path.insert(0, "lib")
rows = json.load(open("rows"))
{}
gc.collect()
before = gc.mem_alloc()
model = load()
gc.collect()
heap, best, passes = gc.mem_alloc() - before, [], []
for row in rows:
    decide(model, row)
    best.append(list(chances(model)).index(max(chances(model))))
for _ in range(20):
    start = time.ticks_us()
    for row in rows:
        decide(model, row)
    passes.append(time.ticks_diff(time.ticks_us(), start) / len(rows))
print(json.dumps([heap, best, min(passes)]))
"""
OURS = """
from enose.arrays import floats
rows = [[floats(row)] for row in rows]
def load():
    from enose.model import file
    return file.load("model").runner().head
decide, chances = lambda head, row: head.decide(row), lambda head: head.evidence[0]
"""
FOREST = """
import emlearn_trees_c
from array import array
rows, lines = [array("h", row) for row in rows], [line.split(",") for line in open("model")]
parts = {kind: [[int(float(n)) for n in line[1:]] for line in lines if line[0] == kind] for kind in "fclrn"}
votes = array("f", [0] * parts["c"][0][0])
def load():
    forest = emlearn_trees_c.new(len(parts["r"]), len(parts["n"]), len(parts["l"]))
    for (root,) in parts["r"]:
        forest.addroot(root)
    for (leaf,) in parts["l"]:
        forest.addleaf(leaf)
    for feature, value, left, right in parts["n"]:
        forest.addnode(left, right, feature, value)
    forest.setdata(parts["f"][0][0], len(votes))
    return forest
decide, chances = lambda forest, row: forest.predict(row, votes), lambda _: votes
"""


def on_a_laptop(split, models):
    """Each time is in microseconds: for one at a time, and for each of a batch."""
    truth = [one.label for one in split.test]
    print("CPython: right; a decision, alone and batched; a recording of 600 rows, alone and batched")
    for name, model in models.items():
        judge = Judge(model)
        right = np.mean([judge(one)["best"] == one.label for one in split.test])
        decision_us = microseconds(judge.runner.head.decide, [[row] for row in summaries(split, model)], 20)
        recording_us = microseconds(lambda one, runner=judge.runner: runner.judge(one.exposure), split.test)
        print(f"  {name}: {right:.0%}; {decision_us:.0f}; {recording_us:.0f}; it has no batches")
    features, count = peers.statistics(split.test), BATCH * len(truth)
    for name in ("Forest", "LDA"):
        peer = peers.PEERS[name]().fit(
            peers.statistics(split.training), [one.label for one in split.training]
        )

        def whole(recordings, peer=peer):
            return peer.predict(peers.statistics(recordings))

        times = [
            microseconds(peer.predict, features[:10, None], 20),
            microseconds(peer.predict, [np.tile(features, (BATCH, 1))]) / count,
            microseconds(whole, [[one] for one in split.test]),
            microseconds(whole, [split.test * BATCH]) / count,
        ]
        print(
            f"  {name}: {peer.score(features, truth):.0%}; {{:.0f}}, {{:.1f}}; {{:.0f}}, {{:.0f}}".format(
                *times
            )
        )


def on_a_board(split, models, micropython):
    import emlearn

    def measure(name, script, data, rows, labels):
        (folder / "model").write_bytes(data)
        (folder / "rows").write_text(json.dumps(rows.tolist()))
        heap, best, took_us = last_json(
            [micropython, "-X", "heapsize=4M", "-c", ON_A_BOARD.format(script), folder]
        )
        right = np.mean([labels[at] == one.label for at, one in zip(best, split.test, strict=True)])
        print(f"  {name}: {right:.0%}; {len(data):,}; {heap:,}; {took_us:.1f}")

    print("MicroPython: right; bytes of the file; bytes of heap; microseconds for a decision")
    logs = make_pipeline(FunctionTransformer(np.arcsinh), MinMaxScaler((0, 32_000), clip=True))
    training = logs.fit_transform(peers.statistics(split.training)).astype(np.int16)
    test = logs.transform(peers.statistics(split.test)).astype(np.int16)
    with tempfile.TemporaryDirectory() as name:
        tree.write(bytecode.build(), folder := Path(name))
        for name, model in models.items():
            measure(name, OURS, model.data, summaries(split, model), model.labels)
        for trees in (10, 50):
            forest = RandomForestClassifier(trees, random_state=0)
            forest.fit(training, [one.label for one in split.training])
            text = emlearn.convert(forest).save(name="forest", format="csv")
            measure(f"emlearn, {trees} trees", FOREST, text.encode(), test, forest.classes_)


def summaries(split, model):
    return np.c_[summarise(split.test, model.stages[:-1])[0, 0], np.zeros(len(split.test))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_data_option(parser)
    parser.add_argument(
        "--micropython",
        type=Path,
        help="a MicroPython as for heap.py, with emlearn's trees built in; needs `pip install emlearn`",
    )
    options = parser.parse_args()
    (split,) = splits.SAME_DAY["smellnet"].splits(options.data)
    jobs = {"auto": Job(), "auto --board pico-w": Job(board=boards.load("pico-w"))}
    models = {name: train(split.training, recipes.load("auto"), job) for name, job in jobs.items()}
    on_a_laptop(split, models)
    if options.micropython:
        on_a_board(split, models, options.micropython)


if __name__ == "__main__":
    main()
