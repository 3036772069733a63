"""A node is called fine only while fresh data is checked against its rules."""

import random

import pytest

from support.declarations import classifier, curve, verdict
from support.monitors import HOUR, MINUTE, record

PERIOD_MS = 30_000
CYCLE = ["baseline"] * 2 + ["sample"] * 6 + ["purge"] * 2 + ["rest"] * 2


class Barn:
    """A node that can go wrong in many ways. It notes when each value last reached the monitor."""

    def __init__(self, desk, is_released=False):
        self.desk, self.is_released, self.boots, self.fault = desk, is_released, 0, None
        self.start()
        desk.change_rules(limits={"temperature": {"high": 60}}, odour_high=5)

    def start(self, fault=None):
        self.boots, self.seq, self.rows, self.fault, self.fresh = self.boots + 1, 0, 0, fault, {}
        self.models = [] if fault in ("no model", "safe mode") else [curve("a")]
        status = {
            "state": "online",
            "boot": str(self.boots),
            "period_ms": PERIOD_MS,
            "model": "a" if self.models else None,
        }
        self.desk.send("status", status | ({} if self.is_released else {"models": self.models}))

    def send(self, kind, **fields):
        start_ms = self.desk.now - self.rows * PERIOD_MS
        self.desk.send(kind, record(self.seq, self.rows * PERIOD_MS, str(self.boots), start_ms, **fields))
        self.seq += kind != "health"

    def run(self, ms):
        for _ in range(ms // PERIOD_MS):
            if self.fault != "dead":
                self._row()
            self.rows += 1
            self.desk.wait(PERIOD_MS, PERIOD_MS // 2)
        return self.desk.get("node")

    def _row(self):
        fault, phase = self.fault, "rest" if self.fault == "paused" else CYCLE[self.rows % len(CYCLE)]
        self.send("health", safe_mode=fault == "safe mode", paused=fault == "paused")
        if fault == "repeats":
            self.desk.send("reading", record(0, boot=str(self.boots), values={"temperature": 30}))
        if fault in ("no readings", "repeats"):
            return
        values = {"thermometer fails": {"temperature": None}, "renamed": {"t": 30}}.get(
            fault, {"temperature": 30}
        )
        self.send("reading", phase=phase, values=values)
        if values.get("temperature"):
            self.fresh["temperature"] = self.desk.now
        if phase == "sample" and self.models and fault != "no results":
            self.send("result", model="a", odour=None if fault == "no odour" else 1)
            self.fresh |= {} if fault == "no odour" else {"odour": self.desk.now}


AT_A_START = ["no model", "safe mode"]
WITHIN_MS = {
    "no model": 30_000,
    "safe mode": 30_000,
    "renamed": 30_000,
    "thermometer fails": 2 * MINUTE,
    "dead": 3 * MINUTE,
    "no readings": 4 * MINUTE,
    "no results": 6 * MINUTE,
    "paused": 2 * HOUR + MINUTE,
    "no odour": 2 * HOUR + 6 * MINUTE,
    "repeats": 4 * MINUTE,
}


@pytest.mark.parametrize(("fault", "is_released"), [*((one, False) for one in WITHIN_MS), ("no model", True)])
def test_each_fault_raises_an_alert_that_clears_once_the_barn_is_watched_again(desk, fault, is_released):
    barn = Barn(desk, is_released)
    assert (barn.run(MINUTE)["state"], barn.run(11 * MINUTE)["state"], desk.notices()) == (
        "warning",
        "ok",
        [],
    )
    if fault in AT_A_START:
        barn.start(fault)
    barn.fault = fault
    node = barn.run(WITHIN_MS[fault])
    assert (node["state"], node["watched"], len(desk.notices())) == ("alert", False, 1)
    assert fault == "dead" or "Not watched: " in desk.notices()[0]["text"]
    assert bool(node["models"]) == (fault not in AT_A_START)  # so that no card shows the last boot's odour
    barn.start()
    assert barn.run(MINUTE)["state"] != "ok" and barn.run(5 * MINUTE)["state"] == "ok"
    assert [one["state"] for one in desk.notices()] == ["raised", "cleared"]


@pytest.mark.parametrize("seed", range(4))
def test_under_random_faults_fine_always_means_fresh_values_for_every_limit(desk, seed):
    rng, barn, states = random.Random(seed), Barn(desk, seed == 0), []
    for _ in range(40):
        fault = rng.choice([None] * 8 + [*WITHIN_MS, "restart", "monitor away"])
        if fault in (*AT_A_START, "restart") or not barn.models:
            barn.start(fault if fault in AT_A_START else None)
        elif fault == "monitor away":
            desk.now += HOUR
            barn.rows += HOUR // PERIOD_MS
            desk.restart()
            assert desk.get("node")["state"] != "ok"
        else:
            barn.fault = fault
        for _ in range(rng.randint(1, 4)):
            states.append(barn.run(2 * MINUTE)["state"])
            ages = [desk.now - barn.fresh.get(name, 0) for name in ("temperature", "odour")]
            assert states[-1] != "ok" or (
                ages[0] < 3 * MINUTE and ages[1] < 2 * HOUR and barn.fault != "paused"
            )
    assert 20 < states.count("ok") < len(states) - 20


def test_a_lost_model_is_missed_without_any_limit_until_the_user_gives_it_up(desk):
    barn = Barn(desk)
    desk.change_rules(odour_high=None)
    barn.start("no model")
    desk.restart()
    assert barn.run(MINUTE)["alerts"][0]["text"] == "Not watched: its curve model no longer runs"
    desk.web.request("DELETE", "/api/models?node=n", json={})
    assert barn.run(MINUTE)["state"] == "ok"


@pytest.mark.parametrize(("after", "lost"), [("a", True), ("ac", False), ("c", True), ("cd", False)])
def test_each_model_is_missed_unless_another_replaces_it(desk, after, lost):
    for ids in ("ab", "", after):
        desk.send("status", {"state": "online", "models": list(map(classifier, ids))})
        desk.restart()
    desk.send("reading", record(0))
    assert desk.get("node")["watched"] != lost


def test_a_smell_needs_a_classifier_that_answers(desk):
    def cycles(first, last, answers):
        for n in range(first, last):
            desk.send("reading", record(3 * n, phase="sample"))
            if answers:
                desk.send("result", record(3 * n + 1, **verdict("a", "mint")))
            desk.send("reading", record(3 * n + 2, phase="purge"))
        desk.wait(1000, 1000)
        return [one["text"] for one in desk.get("node")["troubles"] if one["kind"] == "unwatched"]

    cycles(0, 1, False)
    desk.change_rules(smells=["smoke"])
    assert cycles(1, 2, False) == ["Not watched: smells are ticked, but no model names smells"]
    desk.send("status", {"state": "online", "models": [classifier("a")]})
    assert cycles(2, 9, True) == cycles(9, 10, False) == []
    assert cycles(10, 11, False) == ["Not watched: its model has stopped giving results"]


def test_a_node_that_is_still_sending_an_old_backlog_is_not_yet_watched(desk):
    desk.send("health", record(9000, backlog=8000))
    desk.send("reading", record(1000))
    assert desk.get("node")["troubles"][0]["text"] == "Not watched: it is still sending older records"
    desk.send("reading", record(8990))
    assert desk.get("node")["watched"]
