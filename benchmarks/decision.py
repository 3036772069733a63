"""A small model's size, accuracy and speed, on smellnet's 50 classes, each beside its peer.

A decision goes from one feature vector to a class: for the peers a block's mean, and for us a summary.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

import datasets
import knn_peer
import splits
from enose_host import boards
from enose_host.data.prediction import Judge
from enose_host.methods.auto.features import summarise
from enose_host.training import recipes
from enose_host.training.job import Job
from enose_host.training.train import train
from measure import microseconds

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.micropython import last_json, ulab_command, unix_command  # noqa: E402

TIMER = """
import json, time
def microseconds(call, inputs):
    passes = []
    for _ in range(7):
        start = time.ticks_us()
        for one in inputs:
            call(one)
        passes.append(time.ticks_diff(time.ticks_us(), start) / len(inputs))
    return min(passes)
"""
OURS = """
from enose.arrays import floats
from enose.model.file import load
rows = [[floats(row)] for row in json.load(open("rows"))] * 4
print(microseconds(load("model.enose").runner().head.decide, rows))
"""
LOOP = """
from array import array
table = array("h", (n * 7919 % 2003 for n in range(60000)))
def nearest(point):
    a, b, c, d, e = point
    least, found, rows = 1 << 29, 0, table
    for n in range(0, 60000, 5):
        p, q, r = rows[n] - a, rows[n + 1] - b, rows[n + 2] - c
        s, t = rows[n + 3] - d, rows[n + 4] - e
        square = p * p + q * q + r * r + s * s + t * t
        if square < least:
            least, found = square, n
    return found
print(microseconds(nearest, [(900, 20, 1500, 700, 40)]))
"""


def on_micropython(model, summaries):
    """Microseconds for our decision with ulab, and for the loop there and on the native interpreter."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.enose").write_bytes(model.data)
        (folder / "rows").write_text(json.dumps(summaries.tolist()))
        runs = [(ulab_command, OURS), (ulab_command, LOOP), (unix_command, LOOP)]
        return [last_json(command(TIMER + script, folder)) for command, script in runs]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_data_option(parser)
    (split,) = splits.SAME_DAY["smellnet"].splits(parser.parse_args().data)
    peer = knn_peer.fit([one.exposure for one in split.training], [one.label for one in split.training])

    def peer_judge(one):
        names, counts = np.unique(peer.predict(knn_peer.blocks(one.exposure)), return_counts=True)
        return names[counts.argmax()]

    blocks = [knn_peer.blocks(one.exposure)[:1] for one in split.test]
    print(f"scikit-learn's KNN: {np.mean([peer_judge(one) == one.label for one in split.test]):.0%} right")
    pico = boards.load("pico-w")
    for name, recipe, board in [("auto", "auto", None), ("auto --board pico-w", "auto", pico)]:
        model = train(split.training, recipes.load(recipe), Job(board=board, say=print))
        judge = Judge(model)
        right = np.mean([judge(one)["best"] == one.label for one in split.test])
        summaries = np.c_[summarise(split.test, model.stages[:-1])[0, 0], np.zeros(len(split.test))]
        print(f"{name}: {len(model.data):,} bytes, {right:.0%} right")
        compare(
            "a decision, CPython",
            microseconds(judge.runner.head.decide, [[row] for row in summaries], 20),
            microseconds(peer.predict, blocks[:2], 200),  # short passes, so that some run undisturbed
        )
        compare(
            "a whole recording, CPython",
            microseconds(lambda one, r=judge.runner: r.judge(one.exposure), split.test),
            microseconds(peer_judge, split.test),
        )
        ours_us, loop_us, native_us = on_micropython(model, summaries)
        compare("a decision, MicroPython with ulab in WebAssembly, and the loop there", ours_us, loop_us)
        compare("the same decision, and the loop on native MicroPython", ours_us, native_us)


def compare(work, ours_us, peer_us):
    print(f"  {work}: {ours_us:.0f} us against {peer_us:.0f} us, {peer_us / ours_us:.1f} times as fast")


if __name__ == "__main__":
    main()
