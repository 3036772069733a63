"""The MQTT 3.1.1 packets that a node sends, and the splitting of those that it receives."""

import struct

from enose.errors import EnoseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_INCOMING_BYTES = 3072


def connect(settings: "dict[str, Any]") -> bytes:
    flags = 0x2E  # a clean session, and a will that is retained at QoS 1
    fields = [settings["client_id"], settings["will"][0], settings["will"][1]]
    for flag, key in ((0x80, "user"), (0x40, "password")):
        if settings["user"] and settings[key]:
            flags |= flag
            fields.append(settings[key])
    start = b"\0\4MQTT\4" + struct.pack("!BH", flags, settings["keepalive_s"])
    return _packet(0x10, start + b"".join(map(_field, fields)))


def subscribe(number: int, topics: list[str]) -> bytes:
    """Subscribe at QoS 0. QoS 1 gains nothing, because a clean session gets no message twice."""
    return _packet(0x82, struct.pack("!H", number) + b"".join(_field(topic) + b"\0" for topic in topics))


def publish_head(number: int, topic: str, payload_bytes: int, retain: bool) -> bytes:
    return _packet(0x33 if retain else 0x32, _field(topic) + struct.pack("!H", number), payload_bytes)


def _packet(first: int, body: bytes, more_bytes: int = 0) -> bytes:
    head, length = [first], len(body) + more_bytes
    while length > 127:
        head.append(length & 127 | 128)
        length >>= 7
    return bytes(head + [length]) + body


def _field(value: str | bytes) -> bytes:
    data = value.encode() if isinstance(value, str) else value
    return struct.pack("!H", len(data)) + data


class Splitter:
    """Cuts a stream into packets, and skips any packet that is too large to hold."""

    def __init__(self) -> None:
        self.held, self.skip_bytes = b"", 0

    def feed(self, data: memoryview) -> list[tuple[int, bytes]]:
        """Return (first byte, body) of each packet that `data` completes."""
        if self.skip_bytes >= len(data):
            self.skip_bytes -= len(data)
            return []
        held, self.skip_bytes = self.held + data[self.skip_bytes :], 0
        whole = []
        at, length = 1, 0
        while at < len(held):
            length |= (held[at] & 127) << 7 * (at - 1)
            at += 1
            if held[at - 1] > 127:
                if at > 4:
                    raise EnoseError("the server does not speak MQTT")
                continue
            if length > MAX_INCOMING_BYTES:
                self.skip_bytes = max(0, at + length - len(held))
            elif at + length > len(held):
                break
            else:
                whole.append((held[0], held[at : at + length]))
            held, at, length = held[at + length :], 1, 0
        self.held = held
        return whole
