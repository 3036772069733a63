"""Asking for an address (DNS) and for the time (SNTP). Each is a generator that yields while it waits.

`getaddrinfo` would block for longer than a Pico's watchdog allows whenever the router has lost its uplink.
"""

import os
import socket
import struct

from enose.errors import EnoseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator
    from typing import Any

    from enose.ports.micropython.clock import Clock

DNS_PORT = 53
MDNS = ("224.0.0.251", 5353)
TRIES = 3
WAIT_MS = 2000
NTP_TO_UNIX_S = 2_208_988_800


def address(host: str, port: int, name_server: str, clock: "Clock") -> "Generator[None, None, Any]":
    """Return an address that a socket can connect to. A `.local` name is looked up with mDNS."""
    if not host.replace(".", "").isdigit():
        mark = os.urandom(2)
        labels = b"".join(bytes([len(label)]) + label for label in host.encode().split(b".") if label)
        question = mark + b"\1\0\0\1\0\0\0\0\0\0" + labels + b"\0\0\1\0\1"
        server = MDNS if host.endswith(".local") else (name_server, DNS_PORT)
        reply, _ = yield from _ask(socket.getaddrinfo(*server)[0][-1], question, 0, mark, clock)
        found = reply and _first_address(reply)
        if not found:
            raise EnoseError(f"cannot find the address of {host}")
        host = found
    return socket.getaddrinfo(host, port)[0][-1]


def unix_ms(server: "Any", clock: "Clock") -> "Generator[None, None, int]":
    mark = os.urandom(8)  # a server sends our transmit time back, so it serves to match the reply
    reply, trip_ms = yield from _ask(server, b"\x23" + bytes(39) + mark, 24, mark, clock)
    # An alarm in the leap bits, or a stratum outside 1 to 15, says that the server's own clock is not set.
    if len(reply) < 48 or reply[0] & 7 != 4 or reply[0] >> 6 == 3 or not 0 < reply[1] < 16:
        raise EnoseError("no time from the time server")
    seconds, fraction = struct.unpack_from("!IH", reply, 40)
    # The count starts again in 2036.
    return (seconds - NTP_TO_UNIX_S) % (1 << 32) * 1000 + (fraction * 1000 >> 16) + trip_ms // 2


def _ask(
    server: "Any", question: bytes, at: int, mark: bytes, clock: "Clock"
) -> "Generator[None, None, tuple[bytes, int]]":
    """Send a question. Return the reply (empty if none has `mark` at offset `at`) and its delay in ms."""
    for _ in range(TRIES):
        sock = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            sock.setblocking(False)
            sock.sendto(question, server)
            sent_ms = clock.uptime_ms()
            while clock.uptime_ms() - sent_ms < WAIT_MS:
                yield
                try:
                    reply = sock.recv(512)
                except OSError:
                    continue
                if reply[at : at + len(mark)] == mark:
                    return reply, clock.uptime_ms() - sent_ms
        finally:
            sock.close()
    return b"", 0


def _first_address(reply: bytes) -> str | None:
    """Return the first IPv4 address in a DNS reply."""
    try:
        at = 12
        for index in range(reply[5] + reply[7]):
            while 0 < reply[at] < 0xC0:
                at += reply[at] + 1
            at += 2 if reply[at] else 1  # a name ends in a pointer or a zero
            if index < reply[5]:
                at += 4
            elif reply[at : at + 2] == b"\0\1":
                return ".".join(str(reply[at + 10 + byte]) for byte in range(4))
            else:
                at += 10 + (reply[at + 8] << 8 | reply[at + 9])
    except IndexError:
        pass
    return None
