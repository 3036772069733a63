"""The real command, against a real broker."""

import json
import os
import pty
import signal
import socket
import time

import pytest

from enose.ports.linux.store import Store
from support import enose, free_port, wait_for
from support.faults import FaultRun, linux_node
from support.nodes import KEY, running
from support.smells import exposures, save

VERDICT = ("status", "label", "best", "confidence")
FAST = ("--simulate", "--speed", 200)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    save(exposures(baseline=20), folder / "data", period_s=1)
    enose("train", folder / "data", "-o", folder / "smells.enose")
    return folder / "smells.enose"


def records(listener):
    return sorted(
        listener.payloads("reading") + listener.payloads("result"), key=lambda r: (r["boot"], r["seq"])
    )


@pytest.mark.parametrize("rows", [1, 15, 80])
def test_a_replay_delivers_the_verdict_of_predict(tmp_path, broker, trained, rows):
    file = save(exposures(1, seed=5, baseline=20, rows=rows), tmp_path)[1]
    predicted = json.loads(enose("predict", trained, file, "--json").stdout)
    listener = broker.listen()
    enose("run", "barn-pi", "--model", trained, "--replay", file, "--broker", broker.url)
    wait_for(lambda: listener.payloads("status")[1:])
    last = listener.payloads("result")[-1]
    assert last["final"] and {key: last[key] for key in VERDICT} == {key: predicted[key] for key in VERDICT}
    assert [record["seq"] for record in records(listener)] == list(range(len(records(listener))))
    assert len(listener.payloads("reading")) == 20 + rows
    assert [status["state"] for status in listener.payloads("status")] == ["online", "offline"]
    assert {message.qos for message in listener.messages} == {1}


def test_without_a_broker_results_are_printed(tmp_path, trained):
    file = save(exposures(1, seed=5, baseline=20), tmp_path)[0]
    lines = enose("run", "ims-serial", "--model", trained, "--replay", file).stdout.splitlines()
    assert json.loads(lines[-1])["best"] == "lemon"


def test_what_cannot_run_is_refused_with_both_sides_named(tmp_path, trained, models):
    def refusal(*args):
        return enose("run", *args, ok=False).stderr

    assert "barn-pi lacks the channels s1, s2, s3, s4: it has supply" in refusal(
        "barn-pi", "--model", trained
    )
    (slow := tmp_path / "slow.toml").write_text('extends = "ims-serial"\nperiod = "5s"')
    assert "every 1 s, but the board slow has a row every 5 s" in refusal(slow, "--model", models[0])
    assert "mqtt://HOST:PORT" in refusal("barn-pi", "--simulate", "--broker", "mqtt://office:99999")
    assert "enose flash" in refusal("pico-w")
    assert "no such file" in refusal("barn-pi", "--replay", tmp_path / "absent.csv")


def test_a_serial_node_outlasts_silence_garbage_and_an_absent_broker(tmp_path, broker):
    instrument, line = pty.openpty()
    (board := tmp_path / "ims.toml").write_text(
        f'extends = "ims-serial"\nperiod = "200ms"\nwarmup = "0s"\nbuses.line.port = "{os.ttyname(line)}"'
    )
    broker.stop()

    def after(data, condition):
        return wait_for(lambda: (os.write(instrument, data), time.sleep(0.05), condition())[-1])

    with running(tmp_path, board, "--broker", broker.url, "--state", tmp_path / "state") as node:
        after(b"", lambda: "silence on" in node.errors.read_text())
        lines = node.errors.read_text().count("\n")
        after(b"\xff\xfegarbage\n", lambda: node.errors.read_text().count("\n") > lines)
        assert f"no connection to the broker 127.0.0.1:{broker.port}" in node.errors.read_text()
        node.send_signal(signal.SIGSTOP)
        listener = broker.start().listen()
        node.send_signal(signal.SIGCONT)
        good = ",".join(map(str, range(14))).encode() + b"\n"
        after(good, lambda: any(r["values"]["IMS_abs4"] == 3 for r in listener.payloads("reading")))
    assert listener.payloads("reading")[0]["seq"] == 0
    assert wait_for(lambda: listener.payloads("status")[1:])[0]["state"] == "offline"  # the last will


def test_three_boots_without_a_broker_are_delivered_by_the_fourth(tmp_path, broker):
    state = tmp_path / "state"
    for boot in range(3):
        with running(
            tmp_path, "ims-serial", *FAST, "--state", state, "--broker", f"mqtt://127.0.0.1:{free_port()}"
        ):
            segment = state / f"outbox-{boot + 1}.v1"
            wait_for(lambda: segment.exists() and segment.stat().st_size > 2000)  # noqa: B023
    listener = broker.listen()
    with running(tmp_path, "ims-serial", *FAST, "--state", state, "--broker", broker.url):
        wait_for(lambda: len({reading["boot"] for reading in listener.payloads("reading")}) == 4)
        assert (
            "another node is using the state folder"
            in enose("run", "ims-serial", "--state", state, ok=False).stderr
        )
    for boot in list(dict.fromkeys(reading["boot"] for reading in listener.payloads("reading")))[:3]:
        seqs = [record["seq"] for record in records(listener) if record["boot"] == boot]
        assert seqs == list(range(len(seqs))) and len(seqs) > 20
    assert not listener.payloads("health")[0]["safe_mode"]


def test_systemd_hears_the_node_and_its_abort_counts_as_a_crash(tmp_path, broker):
    listener, options = (
        broker.listen(),
        ("ims-serial", *FAST, "--state", tmp_path / "s", "--broker", broker.url),
    )
    address = f"enose-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("\0" + address)
        systemd.settimeout(60)
        with running(tmp_path, *options, env={"NOTIFY_SOCKET": "@" + address}, cwd=tmp_path) as node:
            assert systemd.recv(100).split() == [b"READY=1", b"WATCHDOG=1"]
            node.send_signal(signal.SIGABRT)
            node.wait()
    with running(tmp_path, *options) as node:
        wait_for(lambda: any(health["reset_cause"] == "crash" for health in listener.payloads("health")))
        node.terminate()
        assert node.wait() == 0
    assert "node.py" in (tmp_path / "s/last-traceback.v1").read_text()


def test_send_commands_a_node_and_says_when_it_cannot(tmp_path, broker, models):
    env = os.environ | {
        "ENOSE_COMMAND_KEY": KEY,
        "ENOSE_BROKER": broker.url,
        "XDG_CONFIG_HOME": str(tmp_path),
    }

    def send(*args, ok=True, **changes):
        done = enose("send", "ims-serial", *args, ok=ok, env=env | changes)
        return json.loads(done.stdout) if ok else done.stderr

    listener = broker.listen()
    options = ("ims-serial", *FAST, "--state", tmp_path / "state", "--broker", broker.url)
    with running(tmp_path, *options, env=env):
        wait_for(lambda: listener.payloads("status"))
        model = send("update", models[1])["model"]
        assert send("cycle", "rest=5s")["cycle"]["rest_ms"] == 5000
        assert "the signature is wrong" in send("pause", ok=False, ENOSE_COMMAND_KEY="x" * 16)
        assert "no command key for ims-serial" in send("pause", ok=False, ENOSE_COMMAND_KEY="")
        assert "did you mean 'rest'" in send("cycle", "rst=5s", ok=False)
        assert send("restart")["ok"]
        wait_for(lambda: listener.payloads("health")[-1]["reset_cause"] == "restart")
        assert send("status")["health"]["model"] == model
    wait_for(lambda: listener.payloads("status")[-1]["state"] == "offline")
    assert "ims-serial is offline" in send("status", ok=False)


def test_a_short_fault_run_leaves_no_gap(tmp_path):
    figures = FaultRun(tmp_path, linux_node, seed=1).run(14)
    assert figures["boots"] == 5 and figures["records"] > 100


@pytest.mark.parametrize("lasting", [True, False])
def test_only_a_lasting_state_folder_waits_for_the_disk(tmp_path, monkeypatch, lasting):
    synced, store = [], Store(str(tmp_path))
    monkeypatch.setattr("os.fsync", synced.append)
    store.lasting = lasting
    store.save("curve", {"odour": 1})
    assert store.load("curve") == {"odour": 1} and bool(synced) == lasting
