"""Sending over a transport: live messages first, then the outbox in order."""

import json

from enose.link import records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from enose.link.outbox import Outbox

KEEPALIVE_S = 30
WINDOW = 256
# Mosquitto queues 1,000 messages for a subscriber and drops the rest, so a backlog must not outrun one.
MAX_PER_SECOND = 2500
MAX_LIVE = 8


def settings(config: "dict[str, Any]", password: str | None, will: bytes = b"") -> "dict[str, Any]":
    """Return a transport's settings, from a board's checked settings."""
    mqtt, prefix = config["mqtt"], f"enose/{config['node']}/"
    scheme, _, place = mqtt["broker"].rstrip("/").partition("://")
    host, _, port = place.rpartition(":") if ":" in place.rpartition("]")[2] else (place, "", "")
    return {
        "host": host.strip("[]"),
        "port": int(port or (8883 if scheme == "mqtts" else 1883)),
        "tls": scheme == "mqtts",
        "ca_file": mqtt["ca_file"],
        "user": mqtt["user"],
        "password": password,
        "client_id": "enose-" + config["node"],
        "keepalive_s": KEEPALIVE_S,
        "will": (prefix + "status", will),
        "subscriptions": [prefix + "command"],
    }


class Uplink:
    def __init__(self, node: str, transport: "Any", outbox: "Outbox") -> None:
        self.prefix = f"enose/{node}/"
        self.transport, self.outbox = transport, outbox
        self.connections = self.allowed_ms = 0
        self.live: list[tuple[str, bytes, bool]] = []  # topic, payload, retain
        self._reset("")

    def poll(self) -> "list[tuple[Any, ...]]":
        """Return the transport's events ("up",) and ("message", topic, data, retained)."""
        events = self.transport.poll()
        for event in events:
            if event[0] == "ack":
                self._acknowledged(event[1])
            elif event[0] == "down":
                self._reset(event[1])
            elif event[0] == "up":
                self.connected, self.fault = True, ""
                self.connections += 1
        return [event for event in events if event[0] in ("up", "message")]

    def post(self, kind: str, payload: "dict[str, Any]") -> None:
        """Send a message if connected. A status or health is retained, and replaces one that still waits."""
        topic, retain = self.prefix + kind, kind != "reply"
        self.live = [message for message in self.live if not retain or message[0] != topic]
        if self.connected and (retain or len(self.live) < MAX_LIVE):
            self.live.append((topic, json.dumps(payload).encode(), retain))

    def send(self, now_ms: int) -> None:
        while self.connected and (self.live or self._announce()):
            if not self._publish(self.live[0], None):
                return
            self.live.pop(0)
        self.allowed_ms = max(self.allowed_ms, now_ms - 1000 * WINDOW // MAX_PER_SECOND)
        allowed = (now_ms - self.allowed_ms) * MAX_PER_SECOND // 1000
        sent = 0
        while self.connected and sent < allowed and len(self.in_flight) < WINDOW and self._send_record():
            sent += 1
        self.allowed_ms += -(-sent * 1000 // MAX_PER_SECOND)

    def busy(self) -> bool:
        """Whether a message is unacknowledged or ready to send."""
        return self.connected and bool(
            self.in_flight or self.live or self.outbox.backlog > len(self.outbox.held)
        )

    def _send_record(self) -> bool:
        self.ready: list[records.Item] = self.ready or self.outbox.take()
        if not self.ready:
            return False
        item = self.ready[0]
        kind, text = records.message(item, self.outbox.starts.get(item[0].boot))
        if not self._publish((self.prefix + kind, text.encode(), False), records.position(item)):
            return False
        self.ready.pop(0)
        return True

    def _announce(self) -> bool:
        try:
            for topic, payload in self.announcements:
                self.live.append((topic, payload, True))
                return True
        except MemoryError:
            pass  # skip discovery instead of crashing; the broker still has the last copy
        self.announcements: Iterator[tuple[str, bytes]] = iter(())
        return False

    def _publish(self, message: tuple[str, bytes, bool], place: tuple[int, int] | None) -> bool:
        token = self.transport.publish(*message)
        if token is not None:
            self.in_flight.append([token, place])
        return token is not None

    def _acknowledged(self, token: int) -> None:
        """Note an acknowledgement. A record counts as delivered only after all earlier records."""
        for entry in self.in_flight:
            if entry[0] == token:
                entry[0] = None
                break
        while self.in_flight and self.in_flight[0][0] is None:
            if place := self.in_flight.pop(0)[1]:
                self.outbox.acknowledge(place)

    def _reset(self, fault: str) -> None:
        self.connected, self.fault = False, fault
        self.in_flight: list[list[Any]] = []  # [token, or None once acknowledged; a record's position]
        self.live, self.ready, self.announcements = [], [], iter(())
        self.outbox.rewind()
