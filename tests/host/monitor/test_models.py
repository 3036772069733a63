"""Declared outputs, several models on one node, and the upgrade of a released database."""

import csv
import io
import json
import shutil
import sqlite3
from contextlib import closing
from itertools import count

import pytest

from enose.errors import EnoseError
from enose_host.monitor import database, series
from support import ROOT
from support.declarations import classifier, curve, output, ripeness, ripeness_result, verdict
from support.monitors import DAY, HOUR, MINUTE, T0, Desk, record

SEQ = count()


def declare(desk, *models):
    desk.send("status", {"state": "online", "models": models})


def send(desk, *results):
    desk.send("result", *(record(next(SEQ), **result) for result in results))


def values(desk, node="n"):
    return {
        one["key"]: one["value"]
        for model in desk.get("node", node=node)["models"]
        for one in model["outputs"]
    }


def charted(desk, to_ms=DAY):
    return desk.get("series", **{"from": T0, "to": T0 + to_ms})


def known(points):
    return [point for point in points if point is not None]


def alerts(desk):
    return [alert["text"] for alert in desk.get("node")["alerts"] if alert["kind"] != "unwatched"]


@pytest.mark.parametrize("status_first", [True, False])
def test_a_new_kind_of_model_is_shown_charted_and_exported(desk, status_first):
    if status_first:
        declare(desk, ripeness("r"))
    results = [("r", 9, "green"), ("r", None, None), ("r", 12.5, "=ripe", True)]
    desk.send("result", *(record(n, n * HOUR, **ripeness_result(*one)) for n, one in enumerate(results)))
    desk.wait(MINUTE)
    desk.restart()
    declare(desk, ripeness("r"))
    assert values(desk) == {"sugar": 12.5, "stage": "=ripe", "bruised": True, "ripe_share": 0.25}
    found = charted(desk, 7 * DAY)
    assert (known(found["curve"]["sugar"]["mean"]), known(found["curve"]["bruised"]["high"])) == (
        [9, 12.5],
        [0, 0, 1],
    )
    assert known(found["labels"]["stage"]) == ["green", "=ripe"]
    rows = csv.DictReader(io.StringIO(desk.get("export/results.csv")))
    assert [(row["sugar"], row["stage"]) for row in rows] == [("9.0", "green"), ("", ""), ("12.5", "'=ripe")]


@pytest.mark.parametrize("status_first", [True, False])
def test_no_model_hides_another(desk, status_first, monkeypatch):
    monkeypatch.setattr(series, "MOST_VERDICTS", 2)
    models = curve("a"), curve("b"), classifier("c"), classifier("d")
    if status_first:
        declare(desk, *models)
    send(desk, {"model": "a", "odour": 1, "failed": ["tgs"]}, {"model": "b", "odour": 5, "failed": []})
    send(desk, verdict("c", "mint"), *[verdict("d", "café")] * 3)
    declare(desk, *models)
    desk.restart()
    assert values(desk).items() >= {"odour": 1, "odour_2": 5, "smell": "mint", "smell_2": "café"}.items()
    found = charted(desk)
    assert [known(found["curve"][key]["high"]) for key in ("odour", "odour_2")] == [[1], [5]]
    assert [one["output"] for one in found["verdicts"]] == ["smell_2", "smell_2", "smell"]
    assert list(desk.get("node")["faults"]) == ["tgs"]


def test_a_replacement_continues_the_chart_and_a_backlog_still_counts(desk):
    declare(desk, curve("a"), curve("b"))
    declare(desk, curve("b"))
    declare(desk, curve("c"))
    send(desk, {"model": "b", "odour": 1}, {"model": "c", "odour": 3})
    assert values(desk) == {"odour_2": 3, "climate_2": None, "smoke_2": None}
    assert min(known(charted(desk)["curve"]["odour_2"]["low"])) == 1


def test_one_model_neither_holds_back_nor_clears_anothers_alert(desk):
    declare(desk, curve("a"), curve("b"), classifier("c"), classifier("d"))
    desk.web.put("/api/rules?node=n", json={"odour_high": 2})
    send(desk, verdict("c", None))
    for _ in range(3):
        send(desk, {"model": "a", "odour": 1}, {"model": "b", "odour": 3}, verdict("d", "mint"))
    assert alerts(desk) == ["Smelled something unknown", "Odour 2 rose above 2. The last value is 3"]
    assert json.loads(desk.column("SELECT body FROM notices")[1])["output"] == "odour_2"
    for models, left in (([], 2), ([curve("a"), classifier("c")], 1)):
        declare(desk, *models)
        desk.wait(10_000)
        assert len(alerts(desk)) == left


def test_what_cannot_be_understood_is_left_out(desk):
    outputs = [
        None,
        output("a", "hologram"),
        output("", "flag"),
        output("b", "number", path=3),
        output("c", "number"),
    ]
    declare(desk, 7, {"id": "x"}, {"id": [], "outputs": []}, curve("a") | {"outputs": outputs})
    send(desk, {"model": "a", "c": {"not": "a number"}})
    assert values(desk) == {"c": None}


def shape(db):
    tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master ORDER BY name")]
    return {name: db.execute(f"PRAGMA table_xinfo({name})").fetchall() for name in tables}


def test_a_released_database_is_upgraded_with_its_results_and_open_alerts(desk, tmp_path):
    path = tmp_path / "released.db"
    shutil.copy(ROOT / "tests/released/0.1.0/monitor.db", path)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("INSERT INTO alerts VALUES (NULL, 2, 'odour', 'high', 'Odour rose above 2.5', 0, NULL)")
    with closing(database.claim(path)), pytest.raises(EnoseError, match="another monitor is using"):
        database.prepare(path)
    old = Desk(path)
    with closing(old.db):
        assert shape(old.db) == shape(desk.db)
        assert values(old, "barn") == {"odour": 0.8605, "climate": 1.0667, "smoke": False}
        assert {one["output"] for one in old.get("series", node="shed", to=T0 + HOUR)["verdicts"]} == {
            "smell"
        }
        old.send("result", *(record(seq, boot="new", odour=1) for seq in range(3)), node="barn")
        assert old.column("SELECT count(*) FROM alerts WHERE kind = 'odour' AND cleared_ms IS NULL") == [0]
        # The node is upgraded too, and its curve now comes second.
        span = {"node": "barn", "from": T0 - DAY, "to": T0 - 1}
        before = old.get("series", **span)["curve"]["odour"]
        old.send("status", {"state": "online", "models": [curve("x"), curve("cb41e0ea8a37")]}, node="barn")
        assert known(before["mean"]) and old.get("series", **span)["curve"]["odour_2"] == before
