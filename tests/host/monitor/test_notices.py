"""Alerts on their way to a webhook and a phone, with real Mosquitto and stand-ins on loopback."""

import signal
import sqlite3
from contextlib import closing

import httpx2
import pytest

from enose_host.monitor import database, sentinel, session
from enose_host.monitor.service import Monitor
from support import ROOT, wait_for
from support.monitors import DAY, MINUTE, Publisher, record
from support.nodes import running

WEB = httpx2.Client(trust_env=False, timeout=60)
pytestmark = pytest.mark.usefixtures("hurried")


def get(monitor, path):
    return WEB.get(f"{monitor.url}/api/{path}").json()


@pytest.mark.parametrize("status", [503, 404])
def test_an_alert_reaches_the_topic_and_outlasts_a_failing_webhook_and_a_restart(
    broker, publisher, hook, tmp_path, status
):
    listener, path, hook.status = broker.listen("enose/n/alert"), tmp_path / "monitor.db", status
    with Monitor(broker.url, path, webhook=hook.url) as monitor:
        publisher.send("result", record(0, status="unknown"))
        (problem,) = wait_for(lambda: get(monitor, "monitor")["problems"])
        assert f"{status}. The monitor keeps trying" in problem and "secret" not in problem
        alert = wait_for(lambda: listener.payloads("alert"))[0]
    hook.calls, hook.status = [], 204
    with Monitor(broker.url, path, webhook=hook.url), closing(database.connect(path)) as db:
        wait_for(lambda: not database.one(db, "SELECT count(*) FROM notices"))
    assert hook.calls == [("/hook?key=secret", alert)]
    assert alert["text"] == "n: Smelled something unknown"


def test_a_notice_that_the_webhook_cannot_take_is_said_to_be_dropped(broker, publisher, hook, tmp_path):
    hook.status = 422
    with Monitor(broker.url, tmp_path / "monitor.db", webhook=hook.url) as monitor:
        publisher.send("result", record(0, status="unknown"))
        (problem,) = wait_for(lambda: get(monitor, "monitor")["problems"])
    assert problem == "The webhook refused an alert, which is not sent again: it answered 422"


def test_a_simulated_barn_overheats_and_then_loses_its_model(broker, hook, tmp_path):
    model = ROOT / "tests/released/0.1.0/models/barn.enose"
    barn = ["barn-pi", "--simulate", "--speed", 300, "--broker", broker.url]
    with Monitor(broker.url, tmp_path / "monitor.db", notify=[hook.ntfy]) as monitor:
        with running(tmp_path, *barn, "--model", model):
            wait_for(lambda: any(node["result"] for node in get(monitor, "nodes")))
        with running(tmp_path, *barn):
            wait_for(lambda: hook.said("barn-pi: Not watched: its curve model no longer runs"))
            limit = round(get(monitor, "nodes")[0]["reading"]["values"]["temperature"] + 0.2, 1)
            monitor.set_rules("barn-pi", limits={"temperature": {"high": limit}})  # the day warms by 3 °C
            (body,) = wait_for(
                lambda: hook.said(f"barn-pi: temperature rose above {limit:g} °C. The last value is ")
            )
    assert body["topic"] == "secret"


@pytest.mark.parametrize("fault", ["stopped", "frozen"])
def test_a_dead_broker_is_told_and_no_node_is_called_offline_or_fine(
    broker, publisher, hook, tmp_path, monkeypatch, fault
):
    with Monitor(broker.url, tmp_path / "monitor.db", notify=[hook.ntfy]) as monitor:
        publisher.send("reading", record(0, start_ms=None))
        wait_for(lambda: [node for node in get(monitor, "nodes") if node["state"] == "ok"])
        with monkeypatch.context() as patch:
            patch.setattr(session, "PROBE_S", 0.3)
            patch.setattr(session, "ANSWER_S", 0.3)
            broker.stop() if fault == "stopped" else broker.process.send_signal(signal.SIGSTOP)
            wait_for(lambda: hook.said("Nothing is watched. No connection to the broker"))
        (node,), (alert,) = get(monitor, "nodes"), get(monitor, "alerts")
        assert (node["state"], node["watched"], node["online"]) == ("warning", False, True)
        assert (alert["kind"], get(monitor, "monitor")["watching"]) == ("monitor", False)
        broker.start() if fault == "stopped" else broker.process.send_signal(signal.SIGCONT)
        wait_for(lambda: hook.said("cleared: The monitor is watching again"))


def test_a_broker_that_drops_for_a_moment_delays_no_alert(broker, publisher, tmp_path):
    with Monitor(broker.url, tmp_path / "monitor.db") as monitor:
        monitor.set_rules("n", limits={"t": {"high": 40, "duration_s": 600}})
        publisher.send("reading", record(0, values={"t": 60}))
        wait_for(lambda: any(node["reading"] for node in get(monitor, "nodes")))
        broker.stop()
        wait_for(lambda: not get(monitor, "monitor")["connected"])
        broker.start()
        assert monitor.wait_subscribed(60)
        with closing(Publisher(broker.port)) as again:
            again.send("reading", record(1, 10 * MINUTE, values={"t": 60}))
        wait_for(lambda: [one for one in get(monitor, "alerts") if one["kind"] == "limit"])


def test_a_database_that_cannot_be_written_is_told_past_the_database(broker, hook, tmp_path, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    with Monitor(broker.url, tmp_path / "monitor.db", notify=[hook.ntfy]):
        monkeypatch.setattr(database, "connect", full)
        broker.stop()
        wait_for(lambda: hook.said("Nothing is watched"))


def test_the_heartbeat_stops_when_nothing_is_watched(broker, hook, tmp_path, monkeypatch):
    monkeypatch.setattr(sentinel, "HEARTBEAT_S", 0)
    with Monitor(broker.url, tmp_path / "monitor.db", heartbeat=hook.url) as monitor:
        wait_for(lambda: len(hook.calls) > 1)
        broker.stop()
        wait_for(lambda: get(monitor, "alerts"))
        beats = len(hook.calls)
        WEB.post(f"{monitor.url}/api/acknowledge?id=1", json={})
        wait_for(lambda: database.now_ms() - get(monitor, "alerts")[0]["raised_ms"] > 500)
        assert len(hook.calls) == beats


def test_people_are_reminded_until_someone_acknowledges(desk):
    def reminded(after_ms):
        desk.db.execute("DELETE FROM notices")
        sentinel.remind(desk.db, ["webhook", "notify-1"], 30 * MINUTE, database.now_ms() + after_ms)
        return [notice["text"] for notice in desk.notices()]

    desk.send("result", record(0, status="unknown"))
    desk.wait(4 * MINUTE)
    silent = "n: Reminder: Gone silent: check its power and network"
    assert [reminded(minutes * MINUTE) for minutes in (29, 31, 59, 62)] == [[], [silent], [], [silent]]
    assert desk.column("SELECT target FROM notices") == ["notify-1"]
    desk.web.post("/api/acknowledge?id=2", json={})
    assert reminded(DAY + MINUTE) == ["n: Reminder: Smelled something unknown"]
