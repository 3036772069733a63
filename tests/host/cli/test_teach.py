"""`enose teach`, with a real node and a real broker."""

import pytest

import enose_host
from enose_host import boards
from enose_host.remote.exposures import NodeExposures
from support import enose, wait_for
from support.open_air import log_of
from support.teaching import node, train


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = train(tmp_path_factory.mktemp("taught")).parent
    enose_host.train(folder / "day", recipe="paper-knn").save(folder / "knn.enose")
    return folder


def test_a_sniff_calibrates_the_nodes_own_model_and_the_last_exposure_adds_a_class(
    trained, tmp_path, broker, monkeypatch
):
    with node(tmp_path, broker, trained / "m.enose", monkeypatch) as heard:
        assert "no whole exposure" in enose("teach", "shed", "--label", "coffee", "--last", ok=False).stderr
        done = enose("teach", "shed", "--label", "coffee", "-o", tmp_path / "new.enose")
        new = enose_host.load(tmp_path / "new.enose")
        assert "present the coffee now" in done.stderr and "Before: " in done.stdout
        assert "After:  coffee" in done.stdout and new.id in done.stdout
        assert new.about()["calibrated_from"] == enose_host.load(trained / "m.enose").id
        wait_for(lambda: heard.payloads("status")[-1]["model"] == new.id)
        enose("send", "shed", "sniff")
        wait_for(lambda: sum(one["final"] for one in heard.payloads("result")) == 2)
        wait_for(lambda: heard.payloads("reading")[-1]["phase"] == "rest")
        assert "smells like lemon" in enose("teach", "shed", "--label", "coffee", "--last", ok=False).stderr
        assert (
            "new class lime smells like lemon" in enose("teach", "shed", "--label", "lime", "--last").stderr
        )
        wait_for(lambda: heard.payloads("status")[-1]["labels"] == ["coffee", "lemon", "lime"])


def test_a_model_that_cannot_learn_is_refused_before_any_sniff(trained, tmp_path, broker, monkeypatch):
    with node(tmp_path, broker, trained / "knn.enose", monkeypatch) as heard:
        assert "this is paper-knn" in enose("teach", "shed", "--label", "coffee", ok=False).stderr
        assert (
            "one of the classifiers"
            in enose("teach", "shed", "--label", "x", "--model", "0", ok=False).stderr
        )
        assert {reading["phase"] for reading in heard.payloads("reading")} <= {"rest"}


class AlwaysOnNode:
    """Stands in for the client of a node with no valve, and gives the rows of a log."""

    node, online, health = "shed", True, {}

    def __init__(self, log):
        self.status = {"boot": "a", "period_ms": 1000, "units": dict.fromkeys(log.channels, "")}
        head = {"boot": "a", "phase": "sample"}
        values = (dict(zip(log.channels, row, strict=True)) for row in log.values)
        self.rest = (
            head | {"seq": n, "uptime_ms": 1000 * n, "values": one} for n, one in enumerate(values, 1)
        )
        self.readings = []

    def ask(self, action):
        cycle = boards.load("pico-w")["cycle"] | {"mode": "continuous"}
        return {"cycle": cycle, "health": {"boot": "a", "uptime_ms": 0}}

    def wait(self, done, most_s):
        self.readings.append(next(self.rest))
        return True


def test_with_no_valve_the_exposure_begins_where_the_air_changes(trained):
    model, prompts = enose_host.load(trained / "m.enose"), []
    log, _ = log_of([("air", 47), ("lemon", 100)], mode="continuous")
    exposure = NodeExposures(AlwaysOnNode(log), model, prompts.append, is_smell=True).new()
    assert prompts == ["baseline", "sample", "purge"] and len(exposure.exposure) == 30
    assert exposure.time_s[len(exposure.baseline)] == pytest.approx(48, abs=2)
    assert model.predict(exposure)[0].best == "lemon"
