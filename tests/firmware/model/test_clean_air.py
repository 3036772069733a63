"""A classifier that needs baselines, on a simulated nose with no valve."""

import json
from dataclasses import replace
from itertools import groupby

import pytest

import enose_host
from enose_host import boards
from enose_host.simulation.recordings import simulate
from support.micropython import last_json, ulab_command
from support.nodes import Bench
from support.open_air import heard, log_of

CYCLE = {"baseline_ms": 20_000, "sample_ms": 60_000, "purge_ms": 100_000}
VISITS = [
    ("air", 100),
    ("coffee", 80),
    ("air", 300),
    ("lemon", 400),
    ("air", 300),
    ("wine", 70),
    ("air", 200),
]
REPLAY = """
import json
from enose.model.file import load
model = load("m.enose")
runner = model.live_runner()
results = [runner.push(row, "sample", 0) for row in json.load(open("rows.json"))]
print(json.dumps([result["label"] for result in results if result and result["final"]]))
"""


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    config = boards.load("pico-w")
    config["cycle"] |= CYCLE
    folders = [tmp_path_factory.mktemp("day") for _ in range(2)]
    for day, folder in enumerate(folders, 1):
        simulate(config, folder, ["air", "coffee", "lemon", "wine"], 3, day)
    return list(map(enose_host.read, folders))


@pytest.fixture(scope="module")
def nose(days):
    return enose_host.train(*days)


@pytest.fixture(scope="module")
def visits():
    return log_of(VISITS, mode="continuous")


def names(said):
    """The names in the order given, without repeats."""
    return [name for name, _ in groupby(result["label"] for *_, result in said if result["label"])]


def test_smells_that_come_and_go_are_named_and_so_is_one_that_stays(nose, visits):
    said = heard(nose, *visits)
    assert names(said) == [smell for smell, _ in VISITS]
    assert sum(result["label"] == "lemon" for *_, result in said) >= 4


def test_without_an_air_class_clean_air_gets_no_name(days, visits):
    said = heard(enose_host.train(*([one for one in day if one.label != "air"] for day in days)), *visits)
    assert names(said) == ["coffee", "lemon", "wine"]
    assert said[0][2]["clean"] and said[-1][2]["reason"] == "The air is clean."


def test_predict_and_micropython_give_the_nodes_answers(nose, visits, tmp_path):
    log, expected = visits[0], [result["label"] for *_, result in heard(nose, *visits)]
    assert [one["label"] for one in nose.predict(log)[0].exposures][: len(expected)] == expected
    nose.save(tmp_path / "m.enose")
    (tmp_path / "rows.json").write_text(json.dumps(log.select(nose.channels).values.tolist()))
    assert last_json(ulab_command(REPLAY, tmp_path)) == expected


def test_a_node_in_continuous_mode_takes_the_model_and_names_one_smell_after_another(nose, tmp_path):
    nose.save(tmp_path / "m.enose")
    cycle = boards.load("pico-w")["cycle"] | CYCLE | {"mode": "continuous"}
    bench = Bench(tmp_path / "state", "pico-w", tmp_path / "m.enose", cycle=cycle)
    bench.node.source.hardware.air.smells = ["coffee", "lemon", "wine"]
    results = bench.run(bench.node.config["warmup_ms"] // 1000 + 200).heard("result")
    assert names((one,) for one in results if one["final"])[:3] == ["coffee", "lemon", "wine"]


@pytest.mark.parametrize("mode", ["cycle", "continuous"])
def test_a_smell_that_is_left_in_place_never_becomes_air(nose, mode):
    log, truth = log_of([("air", 20), ("coffee", 2500), ("air", 540)], mode=mode, **CYCLE)
    said = heard(nose, log, truth)
    during = [result["label"] for at, _, result in said if at < 2520]
    assert set(during) <= {"coffee", None} and during.count("coffee") >= 0.8 * len(during)
    assert said[-1][2]["label"] == "air"
    assert [one["label"] for one in nose.predict(log)[0].exposures][: len(during)] == during


@pytest.mark.parametrize("mode", ["cycle", "continuous"])
def test_a_node_that_starts_in_a_smell_does_not_call_it_air_and_recovers(nose, mode):
    plan = [("coffee", 360), ("air", 380), ("wine", 60), ("air", 5)]
    said = heard(nose, *log_of(plan, mode=mode, **CYCLE))
    assert all("baseline air smells" in result["reason"] for at, _, result in said if at < 360)
    assert names(said) == ["air", "wine"]


def test_a_step_in_the_sensors_is_taken_as_clean_air_in_the_end(nose):
    log, truth = log_of([("air", 1500), ("lemon", 80)], mode="continuous")
    values = log.values.copy()
    values[100:, log.channels.index(nose.channels[0])] *= 3
    assert names(heard(nose, replace(log, values=values), truth))[-1] == "lemon"


def test_a_cycle_with_far_too_short_an_exposure_is_refused(nose, tmp_path):
    nose.save(tmp_path / "m.enose")
    bench = Bench(tmp_path / "state", "pico-w", tmp_path / "m.enose")
    refused = bench.ask("cycle", settings={"sample_ms": 2000})["error"]
    assert "trained on exposures of 60 s" in refused and "last only 2 s" in refused
    assert bench.ask("cycle", settings={"sample_ms": 40_000})["ok"]
