"""An MQTT client for one running node. It hears what the node publishes, and sends it commands."""

import json
import math
import os
import secrets
import threading
import time
from base64 import b64decode, b64encode
from collections import deque
from collections.abc import Callable
from functools import partial

from enose.backoff import Backoff
from enose.errors import EnoseError
from enose.link import uplink
from enose.link.commands import MAX_PER_SECOND, seal
from enose.model.file import Model
from enose.ports.linux.transport import Transport
from enose.types import Table
from enose_host import payloads
from enose_host.deployment import logins

REPORTS = ("status", "health", "reading")
POLL_S = 0.005
RETAINED_S = 2  # the time for the broker to hand over a node's status and health
ECHO_S = 5
RESEND_MS = 3000
# A chunk doubles while its reply comes within QUICK_S, so that a slow link has time for each.
FIRST_CHUNK_BYTES, QUICK_S = 1024, 1
BURST_S = 1.25  # a node counts commands over one second, and may read them a little late


class Remote:
    """Connects at once, or raises EnoseError. `config` has a board's `node` and `mqtt`.

    `key` signs commands, and each reply may take `timeout_s`. `kinds` are the topics to subscribe to.
    Another thread can set `stopping` to end any wait.
    """

    def __init__(
        self,
        config: Table,
        key: str = "",
        timeout_s: float = 20,
        kinds: tuple[str, ...] = ("reply", "status"),
        stopping: threading.Event | None = None,
    ) -> None:
        self.stopping = stopping or threading.Event()
        self.node, self.key, self.timeout_s, self.kinds = config["node"], key, timeout_s, kinds
        if not config["mqtt"]["broker"]:
            raise EnoseError(f"{self.node} is reached through its broker. Give --broker, or set mqtt.broker")
        self.status: Table = {}
        self.health: Table = {}
        self.refill: Table = {}  # the newest answer to a request for stored records
        self.readings: list[Table] = []
        self.replies: dict[str, Table] = {}  # by the command's id
        self.nonce = ""
        self.sent_s: deque[float] = deque(maxlen=MAX_PER_SECOND - 1)
        self.prefix = f"enose/{self.node}/"
        settings = uplink.settings(config, logins.from_environment().get("mqtt_password"))
        # With the node's own client id, the broker would disconnect the node.
        own = {"client_id": f"enose-remote-{os.urandom(4).hex()}", "will": None}
        self.transport = Transport(settings | own | {"subscriptions": [self.prefix + kind for kind in kinds]})
        self.close = self.transport.close
        self.wait(lambda: self.transport.connected, math.inf)  # the transport has its own deadline

    @property
    def online(self) -> bool:
        return self.status.get("state") == "online"

    def poll(self) -> None:
        """Take in the messages that have arrived. Raises EnoseError if the connection is lost."""
        for event, *details in self.transport.poll():
            if event == "down":
                raise EnoseError(details[0])
            if event == "message":
                self._receive(details[0].rpartition("/")[2], details[1])

    def wait(self, done: Callable[[], object], most_s: float) -> bool:
        """Poll until `done` is true or the time is up, and return whether it is true."""
        until_s = time.monotonic() + most_s
        while not done() and time.monotonic() < until_s:
            if self.stopping.is_set():
                raise EnoseError("it was stopped")
            time.sleep(POLL_S)
            self.poll()
        return bool(done())

    def find_node(self) -> None:
        """Raise EnoseError unless the node is online."""
        self.wait(lambda: self.status and (self.health or "health" not in self.kinds), RETAINED_S)
        if not self.status:
            raise EnoseError(
                f"{self.node} is offline or misspelt: {self.transport.broker} has not heard of {self.node}. "
                "Check the node's name, its power, its network and its login"
            )
        if not self.online:
            raise EnoseError(f"{self.node} is offline. Check its power and its network")

    def echo(self) -> bool:
        """Whether a message to the node's topics comes back. A broker acknowledges even a forbidden one."""
        probe = os.urandom(8).hex()  # a reply to no command, which other clients ignore
        self.transport.publish(self.prefix + "reply", json.dumps({"id": probe, "ok": True}).encode())
        try:
            return self.wait(lambda: probe in self.replies, ECHO_S)
        except EnoseError:  # some brokers disconnect instead
            return False

    def ask(self, action: str, **fields: object) -> Table:
        """Send a command and return the reply. Sending it again is safe: a node remembers the last id."""
        command_id, before = os.urandom(8).hex(), self.status
        self._pace()
        until_s, unanswered = time.monotonic() + self.timeout_s, ""
        backoff = Backoff(RESEND_MS)
        while time.monotonic() < until_s:
            self._send(command_id, {"do": action, "nonce": self.nonce, **fields})
            reply = self._reply(command_id, min(until_s - time.monotonic(), backoff.failed() / 1000))
            if reply and not reply.get("stale"):
                return self._outcome(reply)
            if action == "restart" and self.status.get("boot") != before.get("boot"):
                return {"ok": True}  # the reply was lost, and the node has forgotten the id
            if action == "update" and not reply and fields["model"] in _models(self.status) - _models(before):
                return {"ok": True, "model": fields["model"]}
            if action == "rollback" and unanswered not in ("", self.nonce):  # twice would go too far
                raise EnoseError(f"the reply was lost, and {self.node} may have rolled back: ask its status")
            if reply:
                backoff.reset()
            else:
                unanswered = self.nonce
        gone = "may be offline" if self.online else "has gone offline"
        raise EnoseError(f"{self.node} has not answered for {self.timeout_s:g} s, and {gone}")

    def update(self, model: Model, progress: Callable[[str, int, int], None], **fields: object) -> Table:
        """Send a model, from where an earlier try stopped. `fields` may be `add=True` or `replace=ID`."""
        data = bytes(model.data)
        about = {"model": model.id, "size": len(data), **fields}
        reply, size = self.ask("update", **about), FIRST_CHUNK_BYTES
        while "have" in reply:
            have, size, started_s = reply["have"], min(size, reply["chunk_bytes"]), time.monotonic()
            progress("Sending", have, len(data))
            chunk = b64encode(data[have : have + size]).decode()
            reply = self.ask("update", **about, offset=have, data=chunk)
            took_s = time.monotonic() - started_s
            size = 2 * size if took_s < QUICK_S else max(int(size * QUICK_S / took_s), FIRST_CHUNK_BYTES)
        return reply

    def download(self, model_id: str, progress: Callable[[str, int, int], None]) -> bytes:
        """Return the file of a model that the node runs."""
        data = b""
        while chunk := (reply := self.ask("download", model=model_id, offset=len(data))).get("data"):
            data += b64decode(chunk)
            progress("Copying the node's model", len(data), reply["size"])
        return data

    def stored_readings(self, first: int, last: int) -> list[Table]:
        """Return the readings of the running boot that the node still holds, from one `seq` to another."""
        boot, found = self.status["boot"], []
        while first <= last:
            request = {
                "refill": boot,
                "id": secrets.randbelow(2**30),
                "boot": boot,
                "ranges": [[first, last]],
            }
            self.transport.publish(
                self.prefix + "command", json.dumps(request, separators=(",", ":")).encode()
            )
            if not self.wait(partial(self._has_refill, request["id"]), self.timeout_s):
                raise EnoseError(f"{self.node} has not sent its stored readings for {self.timeout_s:g} s")
            found += [payload for kind, payload in self.refill["records"] if kind == "reading"]
            first = max(self.refill["through"], first) + 1
        return found

    def _has_refill(self, request_id: object) -> bool:
        return self.refill.get("id") == request_id

    def _receive(self, kind: str, data: bytes) -> None:
        try:
            payload = payloads.well_typed(kind, json.loads(data))
        except (AttributeError, ValueError, RecursionError):  # not a JSON object
            return
        if kind == "status" and "state" in payload:
            self.status = payload
        elif kind == "health":
            self.health = payload
        elif kind == "reading" and payloads.is_complete_reading(payload):
            self.readings.append(payload)
        elif kind == "refill":
            self.refill = payload
        elif kind == "reply" and payload.get("id"):
            self.replies[payload["id"]] = payload

    def _pace(self) -> None:
        """Stay under the rate past which a node ignores commands."""
        if len(self.sent_s) == self.sent_s.maxlen:
            time.sleep(max(self.sent_s[0] + BURST_S - time.monotonic(), 0))

    def _send(self, command_id: str, command: Table) -> None:
        body = json.dumps(command, separators=(",", ":")).encode()
        self.transport.publish(self.prefix + "command", seal(self.key, self.node, command_id.encode(), body))
        self.sent_s.append(time.monotonic())

    def _reply(self, command_id: str, most_s: float) -> Table:
        """The reply to a command, or {} if none comes in time."""
        self.wait(lambda: command_id in self.replies, most_s)
        reply = self.replies.pop(command_id, {})
        self.nonce = reply.get("nonce", self.nonce)
        return reply

    def _outcome(self, reply: Table) -> Table:
        reply = reply.get("earlier", reply)
        if not reply.get("ok"):
            raise EnoseError(f"{self.node} refused: {reply.get('error')}")
        return reply


def _models(status: Table) -> set[object]:
    listed = [model for model in status.get("models", []) if isinstance(model, dict)]
    return {str(status.get("model")), *(str(model.get("id")) for model in listed)}
