from itertools import count

import pytest

from support.declarations import output, ripeness, ripeness_result
from support.monitors import HOUR, MINUTE, T0, record

SEQ = count()


def told(desk, kind):
    return [f"{one['state']} {one['subject']}".strip() for one in desk.notices() if one["kind"] == kind]


def set_rules(desk, **rules):
    desk.send("status", {"state": "online"})
    assert desk.web.put("/api/rules?node=n", json=rules).status_code == 200


def odours(desk, *values):
    desk.send("result", *(record(next(SEQ), odour=value) for value in values))


def smells(desk, *names, final=True):
    for name in names:
        said = {"status": name} if name in ("unknown", "undecided") else {"status": "decided", "label": name}
        desk.send("result", record(next(SEQ), final=final, **said))


def test_odour_must_stay_out_to_raise_and_come_well_back_to_clear(desk):
    set_rules(desk, odour_low=1, odour_high=2)
    odours(desk, 2.5, 2.5, 1.5, 2.5, None, 2.5, 1.5)
    assert told(desk, "odour") == []
    odours(desk, 2.1, 2.1, 2.1, *[1.99, 1.99, 1.99, 2.01] * 5)
    desk.restart()
    odours(desk, 2.1, 2.1, 2.1, 1.5, 1.5)
    assert told(desk, "odour") == ["raised high"]
    odours(desk, 1.5, 0.5, 0.5, 0.5)
    assert told(desk, "odour") == ["raised high", "cleared high", "raised low"]
    set_rules(desk, odour_high=2)
    desk.wait(10_000)
    assert told(desk, "odour")[-1] == "cleared low"


def test_a_named_or_unknown_smell_raises_at_its_final_verdict(desk):
    set_rules(desk, smells=["Mould"])
    smells(desk, "mould", "unknown", final=False)
    smells(desk, "mint")
    assert told(desk, "smell") == []
    smells(desk, "mould", "mint", "mould", "undecided", "undecided", "unknown")
    assert told(desk, "smell") == ["raised mould", "raised"]
    smells(desk, "mint", "mint")
    assert told(desk, "smell")[2:] == ["cleared mould", "cleared"]


def test_a_repeated_result_does_not_count_again(desk):
    set_rules(desk, odour_high=2)
    desk.send("result", *[record(0, odour=3)] * 5)
    assert told(desk, "odour") == []


@pytest.mark.parametrize(
    ("status", "limit_ms"),
    [
        ({"state": "online"}, 3 * MINUTE),
        ({"state": "online", "period_ms": 5 * MINUTE}, 15 * MINUTE),
        (b"offline", MINUTE),
    ],
)
def test_silence_raises_after_its_limit_and_clears_as_soon_as_the_node_is_heard(desk, status, limit_ms):
    desk.send("reading", record(0))
    desk.send("status", status)
    desk.wait(limit_ms - 10_000)
    assert told(desk, "silent") == []
    desk.wait(MINUTE)
    assert told(desk, "silent") == ["raised"]
    desk.send("reading", record(1))
    assert told(desk, "silent") == ["raised", "cleared"] and desk.get("node")["state"] == "ok"


def test_silence_is_noticed_while_other_nodes_are_busy(desk):
    desk.send("reading", record(0))
    for _ in range(20):
        desk.intake.take((f"enose/{n}/health", b"{}", desk.now + n, False) for n in (-5, 1, 3, 2))
        desk.wait(10_000)
    assert told(desk, "silent") == ["raised"]


@pytest.mark.parametrize("restarted", [True, False])
def test_the_monitors_own_absence_or_sleep_is_no_silence(desk, restarted):
    desk.send("reading", record(0))
    desk.now += HOUR
    if restarted:
        desk.restart()
    desk.wait(2 * MINUTE)
    assert told(desk, "silent") == []
    desk.wait(2 * MINUTE)
    assert told(desk, "silent") == ["raised"]


@pytest.mark.parametrize(
    ("kind", "trouble"),
    [("sensor", {"faults": {"tgs822": "stuck"}}), ("calibration", {"calibration_due": True})],
)
def test_a_flickering_fault_raises_once(desk, kind, trouble):
    for health, ms in [(trouble, 20_000), ({}, MINUTE)] * 3:
        desk.send("health", health)
        desk.wait(ms)
    assert told(desk, kind) == []
    for health, ms in [(trouble, 2 * MINUTE), ({}, MINUTE)] * 3:
        desk.send("health", health)
        desk.wait(ms)
    assert told(desk, kind) == ["raised"]
    desk.wait(HOUR, MINUTE)
    assert told(desk, kind) == ["raised", "cleared"]


def test_trouble_is_listed_first_and_a_muted_node_last(desk):
    for node in ("a", "n", "z"):
        desk.send("reading", record(0), node=node)
    desk.send("result", record(1, status="unknown"), node="z")
    desk.send("result", record(1, status="unknown"))
    set_rules(desk, muted=True)
    desk.wait(10_000)
    assert [(node["node"], node["state"]) for node in desk.get("nodes")] == [
        ("z", "alert"),
        ("a", "ok"),
        ("n", "muted"),
    ]
    assert [(one["node"], one["cleared_ms"] is None) for one in desk.get("alerts")] == [
        ("z", True),
        ("n", False),
    ]
    assert told(desk, "smell") == ["raised", "raised"]  # muting is no all-clear


def test_the_gravest_comes_first_and_numbers_in_names_count(desk):
    desk.send("reading", record(0), node="dead")
    desk.wait(4 * MINUTE)
    for node in ("barn-10", "barn-2", "a lemon", "hot", "failed"):
        desk.send("reading", record(0, values={"t": 50}), node=node)
    desk.change_rules("a lemon", smells=["lemon"])
    desk.send("result", record(1, status="decided", label="lemon"), node="a lemon")
    desk.change_rules("hot", limits={"t": {"high": 40}})
    desk.send("health", {"faults": {"a": "dead"}}, node="failed")
    desk.wait(MINUTE)
    found = {node["node"]: [one["level"] for one in node["troubles"]] for node in desk.get("nodes")}
    assert list(found) == ["dead", "hot", "failed", "a lemon", "barn-2", "barn-10"]
    assert list(found.values()) == [["urgent"], ["urgent"], ["warning"], ["news"], [], []]


def test_the_alert_names_the_sensors_that_are_bad_now_with_their_reasons(desk):
    def texts():
        return [one["text"] for one in desk.get("node")["troubles"] if one["kind"] == "sensor"]

    desk.send("health", {"faults": {"first": "stuck"}})
    desk.wait(MINUTE)
    desk.web.post("/api/acknowledge?id=1", json={})
    desk.send("health", {"faults": dict.fromkeys("abcd", "no answer from adc1") | {"e": "open circuit"}})
    now = "Sensor failed: a, b, c, d (no answer from adc1), e (open circuit)"
    assert texts() == [now]
    desk.wait(MINUTE)
    assert [one["text"] for one in desk.notices()] == ["n: Sensor failed: first (stuck)", f"n: {now}"]
    assert desk.get("node")["alerts"][0]["acknowledged_ms"] is None
    for faults, ms in (({"a": "dead"}, 3 * MINUTE), ({"a": "dead", "e": "open circuit"}, MINUTE)):
        desk.send("health", {"faults": faults})
        desk.wait(ms)
    assert told(desk, "sensor") == ["raised"] * 3  # e was mended, and has failed again
    desk.send("health", {"faults": {}})
    assert texts() == ["The sensors work again"]


def test_a_new_stage_and_unusual_air_are_told_once(desk):
    air = {"id": "u", "kind": "normal", "outputs": [output("unusual", "flag"), output("score", "number")]}
    desk.send("status", {"state": "online", "models": [ripeness("r"), air]})
    for stage in ("green", "green", "ripe", "green", None, "ripe", "ripe", "ripe", "ripe"):
        desk.send("result", record(next(SEQ), **ripeness_result("r", 1, stage)))
    for unusual in (False, True, False, True, None, False, False, False):
        desk.send("result", record(next(SEQ), model="u", unusual=unusual, score=2.5, channels=["tgs"]))
    assert [(one["state"], one["value"], one["text"]) for one in desk.notices()[:2]] == [
        ("raised", "ripe", "n: Stage changed from green to ripe"),
        ("raised", 2.5, "n: The air is unusual, most of all at tgs. Its score is 2.5, where 1 is the limit"),
    ]
    assert told(desk, "unusual") == ["raised", "cleared"]
    desk.web.post("/api/acknowledge?id=1", json={})
    desk.wait(10_000)
    assert desk.get("node")["state"] == "ok"


def test_a_new_stage_ends_the_alert_of_the_one_before(desk):
    desk.send("status", {"state": "online", "models": [ripeness("r")]})
    for stage in ("green", "ripe", "rotten", "ripe"):
        desk.send("result", *(record(next(SEQ), **ripeness_result("r", 1, stage)) for _ in range(3)))
    assert [one["text"] for one in desk.get("node")["alerts"]] == ["Stage changed from rotten to ripe"]


@pytest.mark.parametrize("kind", ["reading", "health"])
def test_what_the_broker_kept_shows_when_a_node_was_last_alive(desk, kind):
    desk.send("reading", record(0))
    desk.now += HOUR
    desk.restart()
    desk.send(kind, record(1, 10 * MINUTE), retained=True)
    node = desk.get("node")
    assert (node["last_seen"], node["online"], node["watched"]) == (T0 + 10 * MINUTE, False, False)


def test_a_channel_that_the_curve_leaves_out_has_failed_while_that_model_runs(desk):
    desk.send("health", {"faults": {}, "model": "m"})
    desk.send("result", record(0, odour=1, failed=["tgs822"], model="m"))
    desk.restart()
    desk.wait(MINUTE)
    assert (told(desk, "sensor"), list(desk.get("node")["faults"])) == (["raised"], ["tgs822"])
    desk.send("health", {"faults": {}, "model": None})
    assert desk.get("node")["faults"] == {}


def test_what_comes_late_may_raise_but_neither_clears_nor_replaces_newer_health(desk):
    desk.send("result", record(9, status="decided", label="air"), record(1, status="unknown"))
    desk.send("result", *(record(seq, status="decided", label="air") for seq in range(2, 6)))
    desk.send("health", record(9, faults={"a": "dead"}), record(1, faults={}))
    assert told(desk, "smell") == ["raised"] and desk.get("node")["faults"] == {"a": "dead"}
    desk.send("health", record(0, boot="b", faults={}))
    assert desk.get("node")["faults"] == {}


@pytest.mark.parametrize("back", ["heard", "asked"])
def test_a_removed_node_keeps_its_records_raises_nothing_and_can_come_back(desk, back):
    def names(**query):
        return [one["node"] for one in desk.get("nodes", **query)]

    desk.send("reading", record(0, values={"a": 7}))
    desk.wait(4 * MINUTE)
    assert desk.web.request("DELETE", "/api/node?node=n", json={}).status_code == 200
    desk.restart()
    desk.send("status", {"state": "online"}, retained=True)
    desk.send("health", {"faults": {"a": "dead"}}, retained=True)
    desk.send("status", {"state": "offline"})
    desk.wait(HOUR)
    assert (names(), names(removed=1), desk.get("node")["state"]) == ([], ["n"], "removed")
    assert told(desk, "silent") == ["raised"] and told(desk, "sensor") == []
    assert [one["ending"] for one in desk.get("alerts")] == ["removed"]
    assert ",7.0" in desk.get("export/readings.csv")
    if back == "heard":
        desk.send("health", {})
    else:
        desk.web.put("/api/node?node=n", json={})
    desk.wait(4 * MINUTE)
    assert (names(), names(removed=1), told(desk, "silent")[-1]) == (["n"], [], "raised")
