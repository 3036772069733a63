"""The monitor against real Mosquitto."""

import signal
import socket
import sqlite3
import ssl
import subprocess
from contextlib import ExitStack, closing

import httpx2
import pytest

from enose.errors import EnoseError
from enose_host.demo.broker import embedded
from enose_host.monitor import database, session
from enose_host.monitor.intake import Intake
from enose_host.monitor.service import Monitor
from enose_host.monitor.session import Broker
from support import enose, program, wait_for
from support.monitors import HOUR, Publisher, monitoring, record
from support.mosquitto import Mosquitto

WEB = httpx2.Client(trust_env=False, timeout=60)


def state(monitor):
    return WEB.get(f"{monitor.url}/api/monitor").json()


def stored(path):
    with database.session(path) as db:
        return [seq for (seq,) in db.execute("SELECT seq FROM records")]


def readings(first, last):
    return [record(seq, values={"a": seq}) for seq in range(first, last)]


def test_killing_it_in_mid_stream_loses_nothing_and_doubles_nothing(broker, publisher, tmp_path):
    path, each, kills = tmp_path / "monitor.db", 2000, 3
    for turn in range(kills):
        with monitoring(broker.url, path) as monitor:
            assert state(monitor)["connected"]  # by the time that the page answers
            batch = readings(turn * each, (turn + 1) * each)
            publisher.send("reading", *batch[:100])
            wait_for(lambda: len(stored(path)) > turn * each)  # noqa: B023
            # Holding the write lock makes sure that it dies with messages received and not yet stored.
            with database.session(path, write=True):
                publisher.send("reading", *batch[100:])
                monitor.kill()
                monitor.wait()
        assert len(stored(path)) < (turn + 1) * each
    with monitoring(broker.url, path) as monitor:
        publisher.send("reading", *readings(kills * each - 500, kills * each + 1))
        wait_for(lambda: kills * each in stored(path))
        assert stored(path) == list(range(kills * each + 1))
        (node,) = WEB.get(f"{monitor.url}/api/nodes").json()
        assert (node["readings"], node["missing"]) == (kills * each + 1, 0) and node["repeats"] >= 500
        monitor.send_signal(signal.SIGTERM)
        assert monitor.wait(60) == 0


@pytest.mark.parametrize("then", ["silence", "more", "restart"])
def test_what_a_default_mosquitto_holds_back_from_a_slow_monitor_is_fetched(tmp_path, then):
    path, count = tmp_path / "monitor.db", 3000
    burst = [record(seq, values={"a": 1}, padding="x" * 5000) for seq in range(count)]  # overfills the socket
    with (
        closing(Mosquitto(tmp_path, "allow_anonymous true\nmax_queued_messages 1000").start()) as broker,
        closing(Publisher(broker.port)) as publisher,
        ExitStack() as stack,
    ):
        monitor = stack.enter_context(monitoring(broker.url, path))
        monitor.send_signal(signal.SIGSTOP)
        publisher.send("reading", *burst)
        monitor.send_signal(signal.SIGKILL if then == "restart" else signal.SIGCONT)
        if then == "restart":
            monitor = stack.enter_context(monitoring(broker.url, path))

        def has_all():
            if then == "more":
                publisher.send("health", {}, node="other")
            return len(stored(path)) == count

        wait_for(has_all)
        assert state(monitor)["connected"] and not state(monitor)["problems"]


def test_what_cannot_be_stored_is_not_acknowledged(broker, publisher, tmp_path, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    with Monitor(broker.url, tmp_path / "monitor.db") as monitor:
        assert monitor.wait_subscribed(60)
        with monkeypatch.context() as patch:
            patch.setattr(Intake, "take", full)
            publisher.send("reading", *readings(0, 50))
            wait_for(lambda: "disk is full" in str(state(monitor)["problems"]))
        wait_for(lambda: stored(monitor.path) == list(range(50)) and not state(monitor)["problems"])


def test_it_waits_for_a_broker_that_is_down_and_says_so(broker, tmp_path):
    broker.stop()
    with Monitor(broker.url, tmp_path / "monitor.db") as monitor:
        for _ in range(2):
            wait_for(lambda: "No connection to the broker" in str(state(monitor)["problems"]))
            broker.start()
            assert monitor.wait_subscribed(60)
            broker.stop()


def test_a_node_that_died_while_the_monitor_was_away_keeps_its_real_last_time(broker, publisher, tmp_path):
    start_ms = database.now_ms() - HOUR
    with Monitor(broker.url, tmp_path / "monitor.db"):
        pass
    publisher.send("reading", *(record(seq, start_ms=start_ms, values={"a": 1}) for seq in range(3)))
    with Monitor(broker.url, tmp_path / "monitor.db") as monitor:
        wait_for(lambda: len(stored(monitor.path)) == 3)
        (node,) = WEB.get(f"{monitor.url}/api/nodes").json()
        assert (node["last_seen"], node["online"], node["state"]) == (start_ms + 2000, False, "warning")


def test_a_logout_outlasts_a_restart(broker, tmp_path):
    with Monitor(broker.url, tmp_path / "monitor.db", password="open sesame") as monitor:
        cookie = WEB.post(f"{monitor.url}/api/login", json={"password": "open sesame"}).headers["set-cookie"]
        WEB.request("DELETE", f"{monitor.url}/api/login", json={})
    with Monitor(broker.url, tmp_path / "monitor.db", password="open sesame") as monitor:
        assert (
            WEB.get(f"{monitor.url}/api/nodes", headers={"Cookie": cookie.split(";")[0]}).status_code == 401
        )


def test_a_broker_without_mqtt_5_is_spoken_to_in_3_1_1(tmp_path, monkeypatch):
    monkeypatch.setattr(session, "ANSWER_S", 1)
    with embedded() as url, Monitor(url, tmp_path / "monitor.db") as monitor:
        assert monitor.wait_subscribed(60)
        with closing(Publisher(monitor.broker.address[1])) as publisher:
            publisher.send("reading", *readings(0, 50))
        wait_for(lambda: stored(monitor.path) == list(range(50)))


def test_logins_and_tls_for_the_broker_and_the_page(tmp_path):
    key, certificate, users = (str(tmp_path / name) for name in ("key.pem", "certificate.pem", "users"))
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    request += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *request.split(), "-keyout", key, "-out", certificate], check=True)
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", users, "watcher", "right"], check=True)
    with closing(
        Mosquitto(tmp_path, f"certfile {certificate}\nkeyfile {key}\npassword_file {users}").start()
    ) as broker:
        url, path = broker.url.replace("mqtt:", "mqtts:"), tmp_path / "monitor.db"
        for login, why in [
            (("right", None), "certificate verify failed"),
            (("wrong", certificate), "Check --user"),
        ]:
            with Monitor(Broker(url, "watcher", *login), path) as monitor:
                assert why in wait_for(lambda: state(monitor)["problems"])[0]
        options = ["--user", "watcher", "--ca-file", certificate, "--certificate", certificate, "--key", key]
        secrets = {"ENOSE_MQTT_PASSWORD": "right", "ENOSE_MONITOR_PASSWORD": "the page's own"}
        web = httpx2.Client(
            verify=ssl.create_default_context(cafile=certificate), trust_env=False, timeout=60
        )
        with monitoring(url, path, *options, env=secrets) as monitor:
            assert web.get(f"{monitor.url}/api/nodes").status_code == 401
            assert (
                "Secure"
                in web.post(f"{monitor.url}/api/login", json={"password": "the page's own"}).headers[
                    "set-cookie"
                ]
            )
            wait_for(lambda: web.get(f"{monitor.url}/api/monitor").json()["connected"])


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"host": "0.0.0.0"}, "needs a login"),
        ({"host": ""}, "needs a login"),
        ({"password": "short"}, "8 characters"),
        ({"webhook": "file:///x"}, "the webhook must be"),
        ({"notify": ["nowhere://x"]}, "--notify number 1"),
        ({"heartbeat": "x"}, "the heartbeat URL must be"),
        ({"broker": "localhost"}, "mqtt://HOST:PORT"),
    ],
)
def test_bad_settings_are_refused_before_anything_starts(tmp_path, options, why):
    with pytest.raises(EnoseError, match=why):
        Monitor(**{"broker": "mqtt://127.0.0.1:1", "path": tmp_path / "monitor.db"} | options)


def test_a_taken_port_or_database_is_named(broker, tmp_path):
    path = tmp_path / "monitor.db"
    with Monitor(broker.url, path), socket.create_server(("127.0.0.1", 0)) as taken:
        with pytest.raises(EnoseError, match="Give another --port"):
            Monitor(broker.url, tmp_path / "other.db", taken.getsockname()[1]).start()
        done = enose("monitor", "--broker", broker.url, "--port", 0, "--db", path, ok=False)
        assert "another monitor is using" in done.stderr
