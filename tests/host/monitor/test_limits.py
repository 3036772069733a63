from itertools import count

import pytest

from support.declarations import curve, ripeness, ripeness_result
from support.monitors import HOUR, MINUTE, T0, record

SEQ = count()


@pytest.fixture
def barn(desk):
    """A node with no model. `heat` sends a reading for each value, as fast as a backlog comes."""

    def heat(*values, step_ms=10_000):
        for value in values:
            desk.uptime_ms += step_ms
            desk.send("reading", record(next(SEQ), desk.uptime_ms, values={"Temp": value, "gas": 1}))

    desk.uptime_ms, desk.heat = 0, heat
    desk.send("status", {"state": "online", "models": [], "units": {"Temp": "°C"}})
    heat(30)
    return desk


def texts(desk):
    return [notice["text"].removeprefix("n: ") for notice in desk.notices()]


def test_a_channel_must_stay_past_its_limit_and_come_back_by_the_margin(barn):
    barn.change_rules(limits={"temp": {"low": 20, "high": 40}})
    barn.heat(90, 30, 41, 41, 30)
    assert texts(barn) == []
    barn.heat(41, 45, 52.25, *[39.5, 40.5, 39.5, 39.5] * 3)
    (notice,), (alert,) = barn.notices(), barn.get("nodes")[0]["alerts"]
    assert (notice["channel"], notice["value"], notice["time"]) == ("Temp", 52.25, T0 + 90_000)
    assert (alert["channel"], alert["value"], alert["subject"]) == ("Temp", 39.5, "high")
    barn.heat(38, 38, 38, 10, 10, 10)
    assert texts(barn) == [
        "Temp rose above 40 °C. The last value is 52.25 °C",
        "cleared: Temp is back at 38 °C",
        "Temp fell below 20 °C. The last value is 10 °C",
    ]


def test_a_slow_nodes_first_hot_reading_is_told_within_half_a_minute(barn):
    barn.change_rules(limits={"Temp": {"high": 40}})
    barn.heat(60, step_ms=0)
    assert barn.get("node")["state"] == "warning"
    barn.wait(20_000)
    assert texts(barn) == ["Temp rose above 40 °C. The last value is 60 °C"]


def test_a_duration_and_a_margin_can_be_given(barn):
    barn.change_rules(limits={"Temp": {"high": 40, "duration_s": 600, "margin": 5}})
    barn.heat(*[50] * 10, 30, *[50] * 10, step_ms=MINUTE)
    assert texts(barn) == []
    barn.heat(50, *[36] * 20, *[34] * 10, step_ms=MINUTE)
    assert len(texts(barn)) == 1
    barn.heat(34, step_ms=MINUTE)
    assert texts(barn)[1] == "cleared: Temp is back at 34 °C"


@pytest.mark.parametrize("then", [[], [{"Temp": None}] * 9, [{"gas": 1}] * 9])
def test_only_new_values_clear_an_alert(barn, then):
    barn.send("status", {"state": "online", "models": [curve("a")], "units": {"Temp": "°C"}})
    barn.change_rules(limits={"Temp": {"high": 40}})
    barn.heat(60, 60, 60, 0)
    barn.send("reading", *(record(next(SEQ), HOUR + n * MINUTE, values=one) for n, one in enumerate(then)))
    barn.wait(5 * MINUTE)
    assert [one["state"] for one in barn.notices() if one["kind"] == "limit"] == ["raised"]


def test_a_days_backlog_raises_once_and_only_the_present_clears(barn):
    barn.change_rules(limits={"Temp": {"high": 40}})
    barn.send("health", record(0, 24 * HOUR, backlog=144))
    barn.heat(*[50, 50, 50, 30, 30, 30] * 23, 50, 50, 50, 30, 30, step_ms=10 * MINUTE)
    assert len(texts(barn)) == 1
    barn.heat(30, 30, step_ms=10 * MINUTE)
    assert texts(barn)[1:] == ["cleared: Temp is back at 30 °C"]


def test_any_numeric_output_takes_a_limit_and_one_exposure_is_enough(desk):
    desk.send("status", {"state": "online", "models": [ripeness("r")]})
    desk.change_rules(limits={"sugar": {"high": 12}, "ripe_share": {"low": 0.5}})
    desk.send("result", record(0, final=True, **ripeness_result("r", 12.5, "green")))
    assert texts(desk) == [
        "Sugar rose above 12 °Bx. The last value is 12.5 °Bx",
        "Ripe share fell below 0.5. The last value is 0.25",
    ]


@pytest.mark.parametrize(
    "rule", [lambda high: {"odour_high": high}, lambda high: {"limits": {"odour": {"high": high}}}]
)
def test_a_changed_limit_is_judged_at_once_and_sends_no_all_clear(desk, rule):
    desk.send("status", {"state": "online", "models": [curve("a")]})
    desk.send("result", record(0, model="a", odour=3))
    for high, wanted in (
        (2, ["above 2. The last value is 3"]),
        (2.5, ["above 2.5. The last value is 3"]),
        (3.01, []),
        (1, ["above 1. The last value is 3"]),
    ):
        desk.change_rules(**rule(high))
        desk.wait(1000, 1000)
        assert [one["text"].removeprefix("Odour rose ") for one in desk.get("node")["alerts"]] == wanted
    assert desk.get("nodes")[0]["alerts"][0]["channel"] == desk.notices()[0]["channel"] == "odour"
    assert texts(desk)[1] == "rule changed: Odour rose above 2.5. The last value is 3"


def test_a_patch_changes_only_what_it_names_and_a_put_replaces_all(barn):
    barn.change_rules(limits={"Temp": {"high": 40}}, smells=["mould"])
    barn.change_rules(limits={"gas": {"low": 1}, "temp": {"low": 5}})
    rules = barn.change_rules(odour_high=2, limits={"gas": {"high": None}})
    assert rules["limits"] == {"Temp": {"low": 5, "high": 40}, "gas": {"low": 1}}
    assert (rules["smells"], rules["odour_high"], barn.get("node")["rules"]) == (["mould"], 2, rules)
    assert barn.change_rules(limits={"GAS": None, "Temp": {"low": None, "high": None}})["limits"] == {}
    barn.change_rules(limits={"odour": {"high": 5, "duration_s": 60}})
    assert barn.change_rules(odour_high=3)["limits"] == {"odour": {"high": 3, "duration_s": 60}}
    assert barn.web.put("/api/rules?node=n", json={"unknown": False}).json()["smells"] == []


def test_heat_that_is_fetched_late_raises_one_alert_with_its_own_time(desk):
    desk.send("reading", record(1000, 2 * HOUR, values={"t": 30}))
    desk.change_rules(limits={"t": {"high": 40}})
    for seq in range(100):
        desk.send("reading", record(seq, seq * 10_000, values={"t": 60 if seq >= 10 else 30}))
        desk.send("reading", record(1001 + seq, 2 * HOUR + seq * 10_000, values={"t": 30}))
    assert [(one["state"], one["value"]) for one in desk.notices()] == [("raised", 60), ("cleared", 30)]
    assert desk.notices()[0]["time"] == T0 + 120_000
