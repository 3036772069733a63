"""Each record once, gaps, dates, bad messages, the file's version and retention."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.errors import EnoseError
from enose_host.monitor import database, histories, retention
from support import ROOT
from support.monitors import DAY, HOUR, MINUTE, T0, Desk, record

TIMES = "SELECT time_ms FROM records ORDER BY boot, seq"


@given(
    st.lists(
        st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 12)), min_size=1), min_size=1, max_size=4
    )
)
def test_any_order_and_repetition_stores_each_record_once_and_counts_the_gaps(tmp_path_factory, batches):
    desk = Desk(tmp_path_factory.mktemp("store") / "monitor.db")
    for batch in batches:
        desk.send("reading", *(record(seq, boot=boot) for boot, seq in batch))
        desk.restart()
    sent = [pair for batch in batches for pair in batch]
    seqs = {boot: {seq for other, seq in sent if other == boot} for boot, _ in sent}
    # What the first boot sent before the monitor heard of it is not called missing.
    missing = sum(max(got) + 1 - len(got) for got in seqs.values()) - min(seqs[sent[0][0]])
    node = desk.get("node")
    assert sorted(desk.db.execute("SELECT name, seq FROM records JOIN boots ON id = boot")) == sorted(
        set(sent)
    )
    assert (node["readings"], node["repeats"]) == (len(set(sent)), len(sent) - len(set(sent)))
    assert node["missing"] == missing
    assert sum(gap["missing"] for gap in desk.get("series", **{"from": 0, "to": T0 + DAY})["gaps"]) == missing


def test_only_the_fixed_fields_are_needed_and_a_boot_may_be_a_number(desk):
    verdict = {
        "status": "decided",
        "label": "mint",
        "best": "mint",
        "confidence": 0.9,
        "model": "m",
        "file": "x",
    }
    desk.send("reading", record(0, boot=7), record(0, boot="7"), record(1, boot=7, extra=[1]))
    desk.send("result", record(2, boot=7, **verdict), record(1, boot=7, **verdict))
    (node,) = desk.get("nodes")
    assert (node["node"], node["readings"], node["results"], node["repeats"]) == ("n", 2, 1, 2)
    assert (node["result"]["label"], node["reading"]["extra"]) == ("mint", [1])
    assert [one["label"] for one in desk.get("series", to=T0 + HOUR)["verdicts"]] == ["mint"]


def test_without_a_boot_a_restarted_count_is_not_taken_for_a_repeat(desk):
    bodies = [{"seq": 0, "time": T0 + at_ms, "values": {"a": 1}} for at_ms in (0, 5000, 5000)]
    desk.send("reading", *bodies)
    assert desk.column(TIMES) == [T0, T0 + 5000]


def test_records_from_before_the_clock_was_set_are_dated_by_it(desk):
    desk.now = T0 + 9 * HOUR
    desk.send("reading", *(record(seq, start_ms=None, values={"a": seq}) for seq in (0, 1, 5)))
    desk.wait(10_000)
    assert desk.get("node")["estimated"]
    desk.restart()
    desk.send("health", {"boot": "a", "time": T0 + HOUR, "uptime_ms": HOUR})
    desk.send("reading", record(6, start_ms=None, values={"a": 6}))
    desk.wait(10_000)
    assert desk.column(TIMES) == [T0, T0 + 1000, T0 + 5000, T0 + 6000]
    found = desk.get("series", **{"from": T0, "to": T0 + 7 * DAY})
    assert found["gaps"] == [{"from_ms": T0 + 1000, "to_ms": T0 + 5000, "missing": 3}]
    assert [value for value in found["channels"][0]["mean"] if value is not None] == [3]
    assert not desk.get("node")["estimated"]


def test_boots_that_never_had_a_clock_are_laid_end_to_end_before_the_present_one(desk):
    desk.send("health", {"boot": "c", "time": None, "uptime_ms": MINUTE})
    for boot in "ab":
        desk.send("reading", record(0, 0, boot, None), record(1, HOUR, boot, None))
    desk.send("reading", record(0, 0, "c", None))
    desk.wait(10_000)
    start = T0 - MINUTE
    ordered = desk.column("SELECT time_ms FROM records JOIN boots ON id = boot ORDER BY name, seq")
    assert ordered == [start - 2 * HOUR, start - HOUR, start - HOUR, start, start]


def test_a_last_will_keeps_the_description_and_a_retained_message_is_no_sign_of_life(desk):
    desk.send("status", {"state": "online", "boot": "a", "units": {"a": "V"}})
    desk.send("status", {"state": "offline", "boot": "a"})
    desk.now += DAY
    desk.send("health", {"boot": "a", "time": T0, "uptime_ms": 0}, retained=True)
    node = desk.get("node")
    assert (node["online"], node["last_seen"], node["status"]["units"]) == (False, T0, {"a": "V"})


@pytest.mark.parametrize(
    ("body", "why"),
    [
        (b"{", "not JSON"),
        (b"[" * 5000, "not JSON"),
        (b'{"seq":0,"boot":"\\ud800"}', "not JSON"),
        (b"\xff", "not JSON"),
        (b"[1]", "not a JSON object"),
        (b"{}", "no seq"),
        (record(0, pad="x" * 70_000), "more than 65536 bytes"),
        (record(0, values={str(n): 1 for n in range(501)}), "more than 500 channels"),
        (record(0, boot=[1]), "boot"),
        *((record(0) | {"seq": seq}, "seq") for seq in (-1, 0.5, "1", True, 10**30)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_is_counted_and_skipped(desk, body, why):
    desk.send("reading", record(1), body, record(2))
    monitor = desk.get("monitor")
    assert monitor["skipped"] == 1 and why in monitor["last_skipped"]
    assert desk.get("node")["readings"] == 2


def test_nodes_past_the_limit_are_skipped(desk, monkeypatch):
    monkeypatch.setattr(histories, "MOST_NODES", 1)
    for node in "ab":
        desk.send("reading", record(0), node=node)
    assert [node["node"] for node in desk.get("nodes")] == ["a"]
    assert "already 1 nodes" in desk.get("monitor")["last_skipped"]


NUMBERS = [0, 1, -1, 2**40, 2**53, 10**400, 1e300, 1e-300, float("nan"), float("inf"), T0, database.LAST_MS]
TEXTS = ["", "a\0", "unknown", "decided", "sample"]
ODD = st.sampled_from([None, True, *NUMBERS, *TEXTS, [], [{}], {"a": 1e37}, {"a": "x", "": -1e39}])
KEYS = "boot seq time uptime_ms phase values status label odour smoke final faults period_ms state units"
KEYS += " model models"


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["reading", "result", "health", "status"]),
            st.dictionaries(st.sampled_from(KEYS.split()), ODD, max_size=5),
        ),
        max_size=12,
    )
)
def test_no_message_stops_the_monitor_or_spoils_its_answers(tmp_path_factory, messages):
    desk = Desk(tmp_path_factory.mktemp("fuzz") / "monitor.db")
    desk.send("reading", record(0, start_ms=None))
    for seq, (kind, fields) in enumerate(messages, 1):
        desk.send(kind, record(seq, start_ms=None) | fields)
    desk.wait(2 * MINUTE, MINUTE)
    everything = {"from": 0, "to": database.LAST_MS}
    json.dumps([desk.get("node"), desk.get("series", **everything)], allow_nan=False)
    assert desk.get("export/readings.csv").count("Z,") == desk.get("node")["readings"]


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ("PRAGMA user_version = 99", "version 99"),
        ("PRAGMA application_id = 0", "another program"),
        (None, "not a data"),
    ],
)
def test_a_newer_or_foreign_file_is_refused_and_left_alone(tmp_path, change, why):
    path = tmp_path / "monitor.db"
    if change:
        database.prepare(path)
        with closing(sqlite3.connect(path)) as db:
            db.execute(change)
    else:
        path.write_text("time,a\n" * 100)
    before = path.read_bytes()
    with pytest.raises(EnoseError, match=why):
        database.prepare(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("released", [False, True])
def test_only_the_owner_can_read_a_new_or_an_upgraded_file(tmp_path, released):
    if released:
        shutil.copyfile(ROOT / "tests/released/0.1.0/monitor.db", tmp_path / "monitor.db")
    desk = Desk(tmp_path / "monitor.db")
    desk.send("reading", record(0))
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("monitor.db*")} == {0o600}


def forty_days(desk):
    for day in range(40):
        desk.now = T0 + day * DAY
        desk.send("reading", record(day, day * DAY, values={"a": 1}))
        desk.wait(10_000)
    return lambda: desk.column("SELECT seq FROM records")


def test_a_new_limit_deletes_nothing_unconfirmed_and_never_what_is_marked(desk):
    days = forty_days(desk)
    desk.mark("label", T0 + 2 * DAY, T0 + 2 * DAY + 1, "mint")
    desk.mark("cure", T0 + 10 * DAY, None, "first")
    with pytest.raises(EnoseError, match="would delete 12 stored records"):
        retention.agree(desk.db, 10 * DAY, desk.now, False)
    assert days() == list(range(40))
    retention.agree(desk.db, 10 * DAY, desk.now, True)
    assert days() == [1, 2, *range(10, 25), *range(29, 40)]


def test_a_limit_in_force_spares_a_late_backlog_and_outlasts_a_leap_of_either_clock(desk):
    retention.agree(desk.db, 10 * DAY, desk.now, False)
    days = forty_days(desk)
    assert days() == list(range(28, 40))  # an hour's age counts from when it was summarised
    desk.send("reading", record(0, 0, "late"), record(1, HOUR, "late"))
    desk.wait(2 * HOUR, HOUR)
    assert days() == [0, 1, *range(29, 40)]
    desk.send("reading", record(0), node="leaper")
    desk.send("reading", record(1, 3000 * DAY), node="leaper")
    desk.wait(2 * HOUR, HOUR)
    assert len(days()) == 15
    desk.wait(3000 * DAY, 3000 * DAY)
    assert set(days()) >= set(range(30, 40))
