import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.model.stages import binned_course
from enose_host.data.prediction import Judge
from enose_host.training.job import Job
from support.micropython import last_json, ulab_command
from support.rigs import with_room
from support.sniffs import AWKWARD, BLENDS, fit, sniff, sniffs


@given(seed=st.integers(0, 999), rows=st.integers(1, 300), label=st.sampled_from([*BLENDS, "stranger"]))
def test_row_by_row_gives_one_result_and_the_same_one(model, seed, rows, label):
    values = sniff(label, np.random.default_rng(seed), rows=rows).values
    runner = model.runner()
    results = [runner.push(list(row), "sample", 0) for row in values] + [runner.end()]
    assert [result for result in results if result] == [runner.judge(values)]


def test_memory_does_not_grow_with_the_exposure(model):
    def peak(rows):
        runner = model.runner()
        tracemalloc.start()
        for _ in range(rows):
            runner.push([5.0, 300.0, 2e4, 40.0], "sample", 0)
        runner.end()
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(5000) < 1.2 * peak(300)


def test_float32_gives_the_same_answers(model, monkeypatch):
    test = sniffs([*BLENDS, "stranger"], seed=1)
    wanted = [Judge(model)(one) for one in test]
    zeros = np.zeros
    monkeypatch.setattr(binned_course.np, "zeros", lambda shape: zeros(shape, np.float32))
    runner = model.runner()
    for one, want in zip(test, wanted, strict=True):
        got = runner.judge(one.values.astype(np.float32))
        assert runner.head.odds.dtype == np.float32
        assert (got["status"], got["best"]) == (want["status"], want["best"])
        assert got["confidence"] == pytest.approx(want["confidence"], abs=0.005)


ON_ULAB = """
import json
from enose.model.file import load
found = []
for number in range(%d):
    model = load("/work/%%d.enose" %% number)
    model.runner().check(model.vectors)
    runner = model.runner()
    for rows in json.load(open("/work/%%d.json" %% number)):
        results = [runner.push(values, phase, 0) for values, phase in rows] + [runner.end()]
        found += [result for result in results if result]
print(json.dumps(found))
"""


def test_micropython_gives_the_same_answers(model, tmp_path):
    test = sniffs([*BLENDS, "stranger"], 1, 1) + sniffs(each=1, rows=50) + sniffs(["fast"], 1, lead=1, rows=1)
    one_row = [*map(AWKWARD["one row"], sniffs())]
    cases = [
        (model, test),
        (fit(sniffs(), align="never"), test),
        (fit(sniffs(), statistic="signed-mean"), test),
        (fit(sniffs(), Job(board=with_room(4000))), test),
        (fit(sniffs(["fast"])), test),
        (fit(sniffs(baseline=True)), sniffs(each=1, seed=1, baseline=True)),
        (fit(one_row), one_row[::4]),
        (fit([one.select(["s2"]) for one in sniffs()]), [one.select(["s2"]) for one in test]),
    ]
    wanted = []
    for number, (each, recordings) in enumerate(cases):
        (tmp_path / f"{number}.enose").write_bytes(each.data)
        rows = [
            [(row, "baseline") for row in one.baseline.tolist()]
            + [(row, "sample") for row in one.exposure.tolist()]
            for one in recordings
        ]
        (tmp_path / f"{number}.json").write_text(json.dumps(rows))
        wanted += [Judge(each)(one) | {"final": True} for one in recordings]
    found = last_json(ulab_command(ON_ULAB % len(cases), tmp_path))
    assert found == [want | {"confidence": pytest.approx(want["confidence"], abs=0.002)} for want in wanted]
