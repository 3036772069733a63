"""Sending over a transport: live messages first, then the outbox in order, then refills."""

import json

from enose.link import records
from enose.link.echo import Echo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from enose.interfaces import Payload, Transport
    from enose.link.outbox import Outbox
    from enose.link.refill import Refiller
    from enose.types import Table

KEEPALIVE_S = 30
# The bytes in flight grow while acknowledgements come within SLOW_MS, so a reply never waits much longer.
MIN_WINDOW_BYTES, MAX_WINDOW_BYTES, SLOW_MS = 2000, 64_000, 1000
# Mosquitto queues 1,000 messages for a subscriber and drops the rest, so a backlog must not outrun one.
MAX_PER_SECOND, BURST_MS = 2500, 100
MAX_LIVE = 8
REQUEST = b'{"refill":"'
MAX_REQUESTS, MAX_REQUEST_BYTES = 3, 1024
REFILL_EVERY_MS = 50
REFILL_WAIT_MS = 2000  # a request waits this long for a backlog; a refill ends after this long idle


def settings(config: "Table", password: str | None, will: bytes = b"", device: str = "") -> "Table":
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
        "client_id": f"enose-{config['node']}-{device}",
        "keepalive_s": KEEPALIVE_S,
        "will": (prefix + "status", will),
        "subscriptions": [prefix + "command", prefix + "echo"],
    }


class Uplink:
    def __init__(self, node: str, boot: str, transport: "Transport", outbox: "Outbox") -> None:
        self.prefix, self.boot = f"enose/{node}/", boot
        self.transport, self.outbox = transport, outbox
        self.echo = Echo(boot, outbox)
        self.refiller: Refiller | None = None
        self.doubts = (False, "")
        self.flight_bytes, self.window_bytes = 0, MIN_WINDOW_BYTES
        self.connections = self.allowed_ms = self.asked_ms = self.refilled_ms = 0
        self.live: list[tuple[str, Payload, bool]] = []  # topic, payload, retain
        self._reset("")

    def poll(self, now_ms: int) -> "list[tuple[Any, ...]]":
        """Return ("up",) if the status must be sent, and ("message", topic, data, retained) for commands."""
        news = []
        for event in self.transport.poll():
            if event[0] == "ack":
                self._acknowledged(event[1], now_ms)
            elif event[0] == "down":
                self._reset(event[1])
            elif event[0] == "up":
                self.connected, self.fault = True, ""
                self.connections += 1
                news.append(event)
            elif not self._receive(event[1], event[2], event[3], now_ms):
                news.append(event)
        # The broker may have discarded the retained status, or a twin may have replaced it.
        if (doubts := (self.echo.misses > 0, self.echo.twin)) != self.doubts:
            self.doubts = doubts
            news.append(("up",))
        return news

    def post(self, kind: str, payload: "Table") -> None:
        """Send a reply, or a status or health. Those two are retained."""
        self.queue(self.prefix + kind, json.dumps(payload).encode(), kind != "reply")

    def queue(self, topic: str, payload: "Payload", retain: bool) -> None:
        """Send a message if connected. One that is retained replaces one of its topic that still waits."""
        self.live = [message for message in self.live if not retain or message[0] != topic]
        if self.connected and (retain or len(self.live) < MAX_LIVE):
            self.live.append((topic, payload, retain))

    def send(self, now_ms: int, ending: bool = False) -> None:
        """With `ending`, the last records are confirmed without delay."""
        if not self.connected:
            return
        if echo := self.echo.poll(now_ms, ending):
            self.live.append((self.prefix + "echo", echo, False))
        if not self._send_live(now_ms) or not self.echo.allows_records():
            return
        self.allowed_ms = max(self.allowed_ms, now_ms - BURST_MS)
        allowed = (now_ms - self.allowed_ms) * MAX_PER_SECOND // 1000
        sent, self.drained = 0, False
        while sent < allowed and self.flight_bytes < self.window_bytes and self._send_record(now_ms):
            sent += 1
        self.allowed_ms += -(-sent * 1000 // MAX_PER_SECOND)
        self._refill(now_ms)

    def busy(self) -> bool:
        """Whether a message is on its way, or ready to go."""
        waiting = self.in_flight or self.live or self.echo.awaited or self.requests or self.refiller
        return self.connected and bool(waiting or not self.drained)

    def backlog(self) -> int:
        """Return how many records are not delivered. One that only waits for the next echo is left out."""
        return max(self.outbox.backlog - (self.outbox.unconfirmed if self.echo.trusted else 0), 0)

    def sent(self) -> int:
        """Return the first `seq` of this boot that the broker has not acknowledged."""
        order, seq = self.outbox.acked
        return seq + 1 if order == self.outbox.order else 0

    def problems(self) -> list[str]:
        found = [self.fault]
        if self.echo.unheard():
            found.append(
                "the broker acknowledges messages but does not pass them on, so records are kept: "
                f"check that this login may read and write {self.prefix}#"
            )
        if self.echo.twin:
            found.append("name clash: another node has the same name. Give each its own with --node")
        return found

    def _receive(self, topic: str, data: bytes, retained: bool, now_ms: int) -> bool:
        """Handle an echo or a request for a refill. Return False for any other message."""
        if topic.endswith("/echo"):
            if not retained and self.echo.receive(data, now_ms):
                self._rewind(True)
            return True
        is_mine = data.startswith(REQUEST + self.boot.encode()) and not retained
        if is_mine and len(data) <= MAX_REQUEST_BYTES and len(self.requests) < MAX_REQUESTS:
            self.asked_ms = self.asked_ms if self.requests else now_ms
            self.requests.append(data)
        return data.startswith(REQUEST)

    def _send_live(self, now_ms: int) -> bool:
        while self.live:
            if not self._publish(self.live[0], None, now_ms):
                return False
            self.live.pop(0)
        return True

    def _send_record(self, now_ms: int) -> bool:
        self.ready: list[records.Item] = self.ready or self.outbox.take()
        if not self.ready:
            self.drained = True
            return False
        item = self.ready[0]
        kind, text = records.message(item, self.outbox.starts.get(item[0].boot))
        if not self._publish((self.prefix + kind, text.encode(), False), records.position(item), now_ms):
            return False
        self.ready.pop(0)
        return True

    def _refill(self, now_ms: int) -> None:
        """Answer one request, when no record waits to be sent."""
        if not self.requests:
            if self.refiller and now_ms - self.refilled_ms > REFILL_WAIT_MS:
                self.refiller = None  # so that a board can free its code
            return
        has_turn = self.drained or now_ms - self.asked_ms > REFILL_WAIT_MS
        if has_turn and now_ms - self.refilled_ms >= REFILL_EVERY_MS:
            request, self.refilled_ms, self.asked_ms = self.requests.pop(0), now_ms, now_ms
            if not self.refiller:
                try:
                    from enose.link.refill import Refiller
                except MemoryError:
                    return  # the monitor asks again
                self.refiller = Refiller(self.boot, self.outbox)
            if answer := self.refiller.answer(request, min(self.window_bytes, self.outbox.store.batch_bytes)):
                self.live.append((self.prefix + "refill", answer, False))
                self._send_live(now_ms)

    def _publish(
        self, message: "tuple[str, Payload, bool]", place: "records.Position | None", now_ms: int
    ) -> bool:
        token = self.transport.publish(*message)
        if token is None:
            return False
        if message[1] is self.echo.awaited:
            self.echo.token = token
        self.in_flight.append([token, place, len(message[1]), now_ms])
        self.flight_bytes += len(message[1])
        return True

    def _acknowledged(self, token: int, now_ms: int) -> None:
        """Note an acknowledgement. The outbox gets them in the order in which the records were sent."""
        self.echo.acknowledged(token, now_ms)
        for entry in self.in_flight:
            if entry[0] == token:
                entry[0], size = None, entry[2]
                if now_ms - entry[3] > SLOW_MS:
                    self.window_bytes = max(self.window_bytes - size, MIN_WINDOW_BYTES)
                elif 2 * self.flight_bytes >= self.window_bytes:
                    self.window_bytes = min(self.window_bytes + size, MAX_WINDOW_BYTES)
                self.flight_bytes -= size
                break
        while self.in_flight and self.in_flight[0][0] is None:
            if place := self.in_flight.pop(0)[1]:
                self.outbox.acknowledge(place)

    def _rewind(self, to_delivered: bool) -> None:
        for entry in self.in_flight:
            entry[1] = None
        self.ready, self.drained = [], False
        self.outbox.rewind(to_delivered)

    def _reset(self, fault: str) -> None:
        self.connected, self.fault = False, fault
        self.in_flight: list[list[Any]] = []  # [token, or None once acknowledged; position; bytes; uptime]
        self.flight_bytes, self.window_bytes = 0, MIN_WINDOW_BYTES
        self.requests: list[bytes] = []
        self.live = []
        self.echo.reset()
        self._rewind(False)
