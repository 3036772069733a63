"""The recipes lstm and dms-lstm, on CPython and on MicroPython with ulab."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from enose.errors import EnoseError
from enose.model.stages.dense import Dense
from enose_host import boards
from enose_host.data.prediction import Judge
from enose_host.deployment import memory
from enose_host.training import recipes
from enose_host.training.job import Job
from support import micropython, scans, smells
from support.rigs import with_room

QUICK = {"min_steps": 60, "max_steps": 60}
PICO = boards.load("pico-w")
ON_A_BOARD = """
import json
from enose.model.file import load
model = load("m.enose")
model.runner().check(model.vectors)
runner, results = model.runner(), []
for rows, phases in json.load(open("exposures.json")):
    for row, phase in zip(rows, phases):
        runner.push(row, phase, 0)
    results.append(runner.end())
print(json.dumps(results))
"""


def sniffs(each=4, seed=0, **options):
    return smells.exposures(each, seed, **{"rows": 50, "baseline": 8} | options)


@pytest.fixture(scope="module")
def models():
    plots = [scan for day in range(3) for scan in scans.day(day, 2)]
    two_way = {"lstm_units": [8, 16], "dense_units": [20, 12], "learning_rate": 0.01}
    return {
        "lstm": scans.fitted(sniffs(), "lstm", Job(board=PICO), **QUICK),
        "dms-lstm": scans.fitted(plots, "dms-lstm", **two_way, **QUICK),
        "dms-lstm-small": scans.fitted(plots, "dms-lstm-small", **QUICK),
        "dms-knn": scans.fitted(plots),
    }


def unseen(name):
    return sniffs(2, seed=5, offset=3) if name == "lstm" else scans.day(10, 2)


def phases(recording):
    return ["sample"] * len(recording.values) if recording.phase is None else recording.phase.tolist()


@pytest.mark.parametrize("name", ["lstm", "dms-lstm", "dms-lstm-small", "dms-knn"])
def test_new_exposures_get_the_right_labels_here_and_on_micropython(models, name, tmp_path):
    new = unseen(name)
    here = [Judge(models[name])(one) for one in new]
    assert [result["best"] for result in here] == [one.label for one in new]
    assert sum(result["status"] == "decided" for result in here) >= 5
    (tmp_path / "m.enose").write_bytes(models[name].data)
    scans.save(tmp_path / "exposures.json", [(one.values.tolist(), phases(one)) for one in new])
    there = micropython.last_json(micropython.ulab_command(ON_A_BOARD, tmp_path))
    close = [{"confidence": pytest.approx(one["confidence"], abs=1e-3), "final": True} for one in here]
    assert there == [result | near for result, near in zip(here, close, strict=True)]


def test_lstm_fits_a_pico(models):
    assert models["lstm"].about()["lstm_units"] == [32]
    assert memory.node_bytes(PICO, [models["lstm"]]) < PICO["memory"]["heap_bytes"]


def test_a_tight_budget_narrows_the_network_and_a_hopeless_one_is_refused():
    said = []
    job = Job(board=with_room(6000), say=said.append)
    model = scans.fitted(sniffs(), "lstm", job, **QUICK)
    assert len(model.data) <= 6000 and model.about()["lstm_units"] < [32] and "to fit the board" in said[0]
    with pytest.raises(EnoseError, match="even the smallest lstm model"):
        scans.fitted(sniffs(), "lstm", Job(board=with_room(2000)))


def test_a_board_keeps_fewer_directions_of_the_second_opinion_on_a_wide_rig():
    rng, channels = np.random.default_rng(0), tuple(f"s{n}" for n in range(64))
    found = [
        replace(one, channels=channels, values=np.tile(one.values, 16) * rng.normal(1, 0.01, 64))
        for one in sniffs(8, baseline=0, rows=10)
    ]
    model = scans.fitted(found, "lstm", Job(board=PICO), min_steps=5, max_steps=5)
    assert model.stages[-1]["second"]["view"]["basis"].nbytes <= 2000


def test_a_node_hears_a_verdict_after_each_window(models):
    judge, long = Judge(models["lstm"]), sniffs(1, seed=7, rows=120)[0]
    results = [
        judge.runner.push(row, phase, 0)
        for row, phase in zip(long.values.tolist(), phases(long), strict=True)
    ]
    assert [at - 8 + 1 for at, result in enumerate(results) if result] == [50, 100]
    assert judge.runner.end() == judge(long) | {"final": True}


def test_too_few_rows_no_baseline_or_a_strange_smell_decide_nothing(models):
    runner, one = models["lstm"].runner(), sniffs(1, seed=7)[0]
    assert runner.judge(one.exposure[:5], one.baseline)["status"] == "undecided"
    assert runner.judge(one.exposure)["status"] != "decided"
    assert runner.judge(20 - one.exposure, one.baseline)["status"] == "unknown"
    assert runner.judge(np.full((50, 4), 10.0), np.full((8, 4), 10.0))["status"] == "unknown"


@pytest.mark.parametrize("name", ["dms-lstm", "dms-lstm-small"])
def test_a_network_refuses_another_grid_and_does_not_name_clean_air(models, name):
    assert Judge(models[name])(scans.day(10, labels=["air"])[0])["label"] is None
    with pytest.raises(EnoseError, match="another grid"):
        Judge(models[name])(scans.day(usv=scans.USV + 5)[0])


def test_order_alone_tells_classes_apart_with_a_constant_and_a_negative_channel():
    def pulse(label, seed):
        first = np.repeat([1.0, 0.0], 12) if label == "early" else np.repeat([0.0, 1.0], 12)
        values = np.column_stack([5 + first, -5 - first[::-1], 0 * first, 7 + 0 * first])
        values[:, :2] += np.random.default_rng(seed).normal(0, 0.05, (24, 2))
        return replace(sniffs(1)[0], values=values, label=label, phase=None)

    judge = Judge(scans.fitted([pulse(n, s) for n in ("early", "late") for s in range(3)], "lstm", **QUICK))
    assert [judge(pulse(name, 9))["label"] for name in ("early", "late")] == ["early", "late"]


def test_a_network_that_is_sure_of_a_wrong_class_gives_a_shortlist(models, monkeypatch):
    scores = Dense.scores
    monkeypatch.setattr(Dense, "scores", lambda self, summary: np.roll(scores(self, summary), 1))
    for one in unseen("lstm"):
        result = Judge(models["lstm"])(one)
        assert result["label"] is None and one.label in result["candidates"] and result["confidence"] < 0.6


def test_classes_that_overlap_need_a_surer_second_opinion(models):
    stronger = [replace(one, values=one.values + [0.3, 0, 0, 0], label="lime") for one in sniffs(20, 1)[:20]]
    found = [one.take(one.phase == "sample") for one in sniffs(20)[:20] + stronger]
    assert scans.fitted(found, "lstm", **QUICK).stages[-1]["second"]["sure"] > 0.6
    assert models["lstm"].stages[-1]["second"]["sure"] < 0.6


def test_classes_with_the_same_means_get_no_second_opinion_and_keep_their_names():
    def wave(cycles, seed):
        values = 10 + np.sin(2 * np.pi * cycles * np.arange(48) / 48)[:, None] * [1, -1, 0.5, 0]
        values += np.random.default_rng([cycles, seed]).normal(0, 0.1, values.shape)
        return replace(sniffs(1)[0], values=values, label=f"wave{cycles}", phase=None)

    model = scans.fitted(
        [wave(n, seed) for n in (4, 8, 12) for seed in range(5)], "lstm", lag_rows=2, **QUICK
    )
    assert "second" not in model.stages[-1]
    assert [Judge(model)(wave(n, 9))["label"] for n in (4, 8, 12)] == ["wave4", "wave8", "wave12"]


def test_one_class_trains():
    lemon, mint, _ = sniffs(1, seed=5)
    judge = Judge(scans.fitted(sniffs()[:4], "lstm", **QUICK))
    assert judge(lemon)["best"] == "lemon" and judge(mint)["status"] == "unknown"


def test_single_rows_train_and_the_same_seed_gives_the_same_file():
    rows = [one.take(slice(-1, None)) for one in sniffs(baseline=0)]
    model = scans.fitted(rows, "lstm", **QUICK)
    assert model.data == scans.fitted(rows, "lstm", **QUICK).data
    assert [Judge(model)(one)["best"] for one in rows] == [one.label for one in rows]
    with pytest.raises(EnoseError, match="set levels = true"):
        scans.fitted(rows, "lstm", levels=False)


def without_torch(*words):
    script = "import sys; sys.modules['torch'] = None; from enose_host.cli import main; main()"
    return subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True, timeout=300)


def test_only_training_needs_pytorch(models, tmp_path):
    files = smells.save(sniffs(1, seed=5), tmp_path / "day")
    (tmp_path / "m.enose").write_bytes(models["lstm"].data)
    assert (
        json.loads(without_torch("predict", tmp_path / "m.enose", files[0], "--json").stdout)["label"]
        == "lemon"
    )
    refused = without_torch("train", tmp_path / "day", "-o", tmp_path / "n.enose", "--recipe", "lstm")
    assert "enose[deep]" in refused.stderr and "Traceback" not in refused.stderr


@pytest.mark.parametrize("name", ["lstm", "dms-lstm", "dms-lstm-small", "dms-knn"])
def test_a_users_recipe_can_build_on_each_preset(name, tmp_path):
    own = recipes.load(scans.save(tmp_path / "own.toml", f'method = "{name}"\nreach = 3'))
    assert own.settings == scans.recipe(name, reach=3).settings
