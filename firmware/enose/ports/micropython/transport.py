"""An MQTT client that never waits: QoS 1, a last will, verified TLS, and a deadline on every answer."""

import errno
import gc
import select
import socket

from enose.backoff import Backoff
from enose.errors import EnoseError
from enose.ports.micropython import packets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator, Iterator
    from typing import Any

    from enose.interfaces import Payload
    from enose.ports.micropython.clock import Clock
    from enose.ports.micropython.wifi import Wifi

CONNECT_MS = 30_000  # a Pico needs several seconds for a TLS handshake
ANSWER_MS = 15_000
FAILURES_TO_REJOIN = 12
# When lwIP's buffers are full, even a non-blocking write blocks for 10 s, and the watchdog resets the board.
WINDOW_BYTES = 3072
WRITE_BYTES = 1024
COPIED_BYTES = 512  # a longer payload is not joined to its head, to save memory
READS_PER_POLL = 64
CONNECT, PING, SUBSCRIBE = -1, 0, 1  # keys of `awaited`; publishes are numbered from 2


class Transport:
    """An MQTT client that reconnects by itself. Only the outbox sends a message again."""

    def __init__(self, settings: "dict[str, Any]", clock: "Clock", wifi: "Wifi") -> None:
        self.settings, self.clock, self.wifi = settings, clock, wifi
        self.backoff = Backoff()
        self.tls: Any = None
        self.reserved: list[bytearray] = []
        if settings["tls"]:
            from enose.ports.micropython.certificates import context

            self.tls = context(settings["ca_file"])
        self.buffer = memoryview(bytearray(256))
        self.sock: Any = None
        self.stream: Any = None
        self.number = SUBSCRIBE
        self.failures = self.retry_at_ms = 0
        self._disconnect()

    def poll(self) -> "list[tuple[Any, ...]]":
        """Return events: ("up",), ("down", reason), ("ack", token), ("message", topic, data, retained)."""
        self.wifi.poll()
        self.events: list[tuple[Any, ...]] = []
        if self.clock.uptime_ms() >= self.retry_at_ms:
            self.session: Generator[None, None, None] | None = self.session or self._session()
            try:
                next(self.session)
            except (EnoseError, OSError, ValueError, MemoryError) as error:
                self._disconnect()
                self._fail(error)
        return self.events

    def publish(self, topic: str, payload: "Payload", retain: bool = False) -> int | None:
        """Send a message. Return the token that its "ack" event will have, or None if it must wait."""
        if not self.connected or self.window_bytes >= WINDOW_BYTES:
            return None
        self.number = self.number + 1 if self.number < 0xFFFF else SUBSCRIBE + 1
        head = packets.publish_head(self.number, topic, len(payload), retain)
        is_small = isinstance(payload, bytes) and len(payload) < COPIED_BYTES
        self._send(self.number, [head + payload] if is_small else [head, payload])  # type: ignore[operator]
        return self.number

    def close(self) -> None:
        """Disconnect. The broker sends the last will only if the socket is too busy for DISCONNECT."""
        if self.connected:
            self._send(PING, [b"\xe0\0"])
        self._disconnect()

    def _session(self) -> "Generator[None, None, None]":
        yield from self._open()
        self._send(CONNECT, [packets.connect(self.settings)])
        splitter = packets.Splitter()
        while True:
            if self.tls and not self.connected:
                self._shake_hands(splitter)
            else:
                self._write()
                self._read(splitter)
            self._check_deadlines()
            yield

    def _shake_hands(self, splitter: packets.Splitter) -> None:
        """Certificates are checked in one long call. With early collections it could outlast the watchdog."""
        threshold = gc.threshold()  # type: ignore[attr-defined]
        gc.threshold(-1)  # type: ignore[attr-defined]
        try:
            self._write()
            self._read(splitter)
        finally:
            gc.threshold(threshold)  # type: ignore[attr-defined]

    def _open(self) -> "Generator[None, None, None]":
        address = yield from self.wifi.address(self.settings["host"], self.settings["port"])
        self.sock = self.stream = socket.socket()
        self.sock.setblocking(False)
        try:
            self.sock.connect(address)
        except OSError as error:
            if error.errno != errno.EINPROGRESS:
                raise
        poller = select.poll()
        poller.register(self.sock, select.POLLOUT)
        self.heard_ms = self.clock.uptime_ms()
        while not poller.poll(0):
            if self.clock.uptime_ms() - self.heard_ms > CONNECT_MS:
                raise OSError(errno.ETIMEDOUT)
            yield
        if self.tls:
            gc.collect()
            self.reserved = []  # collected only when a buffer needs it, so nothing small gets there first
            self.stream = self.tls.wrap_socket(
                self.sock, server_hostname=self.settings["host"], do_handshake_on_connect=False
            )

    def _send(self, number: int, parts: "list[Payload]") -> None:
        size = sum(map(len, parts))
        self.sent_ms = self.clock.uptime_ms()
        self.awaited[number] = (self.sent_ms, size)
        self.window_bytes += size
        for part in parts:
            self.unsent.append(memoryview(part) if isinstance(part, bytes) else iter(part))
        if self.connected:
            try:
                self._write()
            except OSError:
                pass  # the next poll meets the same fault, and reports it
            except MemoryError:
                self.stream.close()  # the packet cannot be finished

    def _write(self) -> None:
        while self.unsent:
            first = self.unsent[0]
            if not isinstance(first, memoryview):
                try:
                    self.unsent.insert(0, memoryview(next(first)))
                except StopIteration:
                    self.unsent.pop(0)
            elif not (count := self.stream.write(first[:WRITE_BYTES])):
                return  # TLS must be offered the same bytes again
            elif count < len(first):
                self.unsent[0] = first[count:]
            else:
                self.unsent.pop(0)

    def _read(self, splitter: packets.Splitter) -> None:
        for _ in range(READS_PER_POLL):
            count = self.stream.readinto(self.buffer)
            if count is None:
                return
            if not count:
                raise EnoseError("the broker closed the connection")
            self.heard_ms = self.wifi.heard_ms = self.clock.uptime_ms()
            for first, body in splitter.feed(self.buffer[:count]):
                self._receive(first, body)
            if self.events:  # so a flood of messages never piles up in memory
                return

    def _receive(self, first: int, body: bytes) -> None:
        number = int.from_bytes(body[:2], "big")
        if first == 0x20 and len(body) == 2 and self._answered(CONNECT):
            self._accepted(body[1])
        elif first & 0xFE == 0x30 and self.connected:
            topic = str(body[2 : 2 + number], "utf-8")
            self.events.append(("message", topic, body[2 + number :], bool(first & 1)))
        elif first == 0x40 and number > SUBSCRIBE and self._answered(number):
            self.failures = self.wifi.heap_failures = 0
            self.backoff.reset()  # not at the login, because a broker may disconnect right after it
            self.events.append(("ack", number))
        elif first not in (0x90, 0xD0) or not self._answered(number):
            raise EnoseError("the server does not speak MQTT")

    def _answered(self, number: int) -> bool:
        if number not in self.awaited:
            return False
        self.window_bytes -= self.awaited.pop(number)[1]
        return True

    def _accepted(self, code: int) -> None:
        if code in (4, 5):
            raise EnoseError("the broker rejected the login: check the user and password")
        if code:
            raise EnoseError(f"the broker refused the connection with code {code}")
        self.connected = True
        self.events.append(("up",))
        if self.settings["subscriptions"]:
            self._send(SUBSCRIBE, [packets.subscribe(SUBSCRIBE, self.settings["subscriptions"])])

    def _check_deadlines(self) -> None:
        """Detect a dead connection by a late answer. Every packet that we send has one."""
        now = self.clock.uptime_ms()
        if self.awaited:
            limit_ms = min(ANSWER_MS, self.settings["keepalive_s"] * 1000) if self.connected else CONNECT_MS
            late_ms = now - min(self.awaited.values())[0]
            # An answer may be queued behind a long message, so wait longer while bytes still arrive.
            if late_ms > limit_ms and (now - self.heard_ms > limit_ms or late_ms > 8 * limit_ms):
                raise EnoseError(f"the broker has not answered for {late_ms // 1000} s")
        if self.connected and not self.awaited and now - self.sent_ms > self.settings["keepalive_s"] * 500:
            self._send(PING, [b"\xc0\0"])

    def _fail(self, error: Exception) -> None:
        reason = " ".join(str(error).split())
        if not isinstance(error, EnoseError):
            kind = "TLS refused" if isinstance(error, ValueError) else "no connection to"
            reason = f"{kind} the broker {self.settings['host']}: {reason}"
        self.events.append(("down", reason))
        self.retry_at_ms = self.clock.uptime_ms() + self.backoff.failed(jitter=True)
        self.failures += 1
        lacks_heap = isinstance(error, MemoryError) or getattr(error, "errno", 0) == errno.ENOMEM
        self.wifi.heap_failures = self.wifi.heap_failures + 1 if lacks_heap else 0
        if self.failures % FAILURES_TO_REJOIN == 0:
            self.wifi.rejoin()

    def _disconnect(self) -> None:
        if self.sock:
            self.stream.close()
            self.sock.close()  # after a failed handshake, closing the stream does not close it
        self.sock = self.stream = self.session = None
        if self.tls and not self.reserved:
            from enose.ports.micropython.certificates import reserve

            self.reserved = reserve()
        self.connected = False
        self.awaited: dict[int, tuple[int, int]] = {}  # number: (uptime when sent, bytes)
        self.window_bytes = 0
        self.unsent: list[memoryview | Iterator[bytes]] = []
