"""Nodes for tests: the real command in the background, or one in this process on a made-up link."""

import json
import os
import subprocess
from base64 import b64encode
from contextlib import contextmanager

from enose.link.commands import seal
from enose.model.file import load
from enose.ports.linux.port import Port
from enose.running_model import RunningModel
from enose_host import boards
from enose_host.running import launch
from enose_host.simulation.clock import SteppedClock
from support import ENOSE

KEY = "a key for the tests only"


@contextmanager
def running(folder, *args, env=None, **options):
    """`enose run ...`, whose standard error is in the file `process.errors`. It must show no traceback."""
    errors = folder / f"errors-{os.urandom(4).hex()}.txt"
    with errors.open("w") as file:
        command = [*ENOSE, "run", *map(str, args)]
        process = subprocess.Popen(command, stderr=file, env=os.environ | (env or {}), **options)
    process.errors = errors
    try:
        yield process
    finally:
        process.kill()
        process.wait()
    assert "Traceback" not in errors.read_text()


def break_model(monkeypatch, model_id):
    """From now on, this model raises ZeroDivisionError at every row."""
    push = RunningModel.push
    monkeypatch.setattr(RunningModel, "push", lambda one, *row: 1 / (one.id != model_id) and push(one, *row))


def send_model(bench, path, data=None, chunks=10**6, **fields):
    """The node's last reply to an update, which stops after so many `chunks`."""
    data = data or path.read_bytes()
    about = {"model": load(str(path)).id, "size": len(data), **fields}
    reply = bench.ask("update", **about)
    while "have" in reply and (chunks := chunks - 1) >= 0:
        chunk = b64encode(data[reply["have"] :][: reply["chunk_bytes"]]).decode()
        reply = bench.ask("update", **about, offset=reply["have"], data=chunk)
    return reply


class Wire:
    """A transport whose broker acknowledges at once, while it is `online`, even if it `discards`."""

    def __init__(self):
        self.online, self.connected, self.discards, self.count = True, False, False, 0
        self.messages, self.events = [], []

    def poll(self):
        if self.online != self.connected:
            self.connected = self.online
            self.events = [("up",) if self.online else ("down", "no connection to the broker")]
        events, self.events = self.events, []
        return events

    def publish(self, topic, payload, retain=False):
        if not self.online:
            return None
        payload = payload if isinstance(payload, bytes) else b"".join(payload)
        self.count += 1
        self.events.append(("ack", self.count))
        if self.discards:
            pass
        elif topic.endswith("/echo"):
            self.events.append(("message", topic, payload, False))
        else:
            self.messages.append((topic.rpartition("/")[2], json.loads(payload, parse_constant=int)))
        return self.count

    def close(self):
        self.connected = False

    def heard(self, *kinds):
        return [payload for kind, payload in self.messages if kind in kinds]


class Bench:
    """A node on simulated chips and simulated time. A second Bench on one folder is the next boot."""

    def __init__(
        self,
        folder,
        board="ims-serial",
        model=None,
        cause="power",
        key=KEY,
        clock=None,
        source=None,
        **changes,
    ):
        config = boards.load(board, {"mqtt.broker": "mqtt://127.0.0.1:1"}) | changes
        config["mqtt"]["discovery"] = False
        self.clock, self.wire, self.said = clock or SteppedClock(), Wire(), []
        self.port = port = Port(str(folder), {"command_key": key}, self.clock)
        port.real_clock, port.reset_cause, port.say = self.clock, cause, self.said.append
        port.connect = lambda _: self.wire
        source = source or launch.rig_source(config, port, [], simulate=True)
        paths = model if isinstance(model, list) else [model] if model else []
        self.node = launch.make_node(config, source, port, list(map(str, paths)))
        self.heard, self.nonce = self.wire.heard, ""

    def run(self, seconds):
        until_ms = self.clock.uptime_ms() + seconds * 1000
        while self.clock.uptime_ms() < until_ms:
            busy_ms = self.node.step() if self.node.link.busy() else 1000 * bool(self.node.step())
            self.clock.sleep_ms(min(self.node.source.wait_ms(), busy_ms))
        return self

    def deliver(self, data, retained=False):
        """The node's reply to a message on its command topic, or None."""
        before = len(self.heard("reply"))
        self.clock.sleep_ms(100)
        self.node.step()
        self.wire.events.append(("message", "command", data, retained))
        self.node.step()
        replies = self.heard("reply")[before:]
        self.nonce = replies[0].get("nonce", self.nonce) if replies else self.nonce
        return replies[0] if replies else None

    def signed(self, action, key=KEY, node=None, **fields):
        """A command with the current nonce."""
        name = self.node.config["node"]
        self.deliver(seal(KEY, name, b"0" * 16, b"{}"))
        body = json.dumps({"do": action, "nonce": self.nonce, **fields}).encode()
        return seal(key, node or name, os.urandom(8).hex().encode(), body)

    def ask(self, action, **fields):
        return self.deliver(self.signed(action, **fields))
