"""Signed commands. The exchange is described in docs/mqtt.md.

A command must hold the node's current nonce. The nonce changes after each command and at each restart,
so a recorded command cannot be used again.
"""

import json
import os
from binascii import hexlify
from hashlib import sha256

from enose.errors import EnoseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

ID, BODY = (7, 23), 114  # places in the envelope
NONCE_MS = 60_000
MAX_PER_SECOND = 20
LEAST_KEY_LENGTH = 16
BOARD_CHUNK_BYTES, LINUX_CHUNK_BYTES = 1024, 49_152  # of a model, in one command
BOARD_MAX_BYTES = BOARD_CHUNK_BYTES * 4 // 3 + 512  # of a command: a chunk in base64, and the rest
LINUX_MAX_BYTES = LINUX_CHUNK_BYTES * 4 // 3 + 512


def seal(key: str, node: str, command_id: bytes, body: bytes) -> bytes:
    """Sign a command. The fields have fixed places, so a node checks the signature before it parses."""
    return _head(key, node, command_id, body) + body + b"}"


def _head(key: str, node: str, command_id: bytes, body: "bytes | memoryview") -> bytes:
    signature = hexlify(_hmac(key.encode(), node.encode() + b"\n" + command_id, body))
    return b'{"id":"' + command_id + b'","signature":"' + signature + b'","command":'


def _hmac(key: bytes, start: bytes, rest: "bytes | memoryview") -> bytes:
    """Return the HMAC-SHA-256 of a message, without a copy of its `rest`. A board has no `hmac` module."""
    block = sha256(key).digest() if len(key) > 64 else key
    block += bytes(64 - len(block))
    inner = sha256(bytes(byte ^ 0x36 for byte in block) + start)
    inner.update(rest)
    return sha256(bytes(byte ^ 0x5C for byte in block) + inner.digest()).digest()


class Commands:
    def __init__(self, node: str, key: str | None, max_bytes: int, act: "Callable[[Any], Any]") -> None:
        """`act` carries out a command, and returns what to add to the reply or raises EnoseError."""
        self.node, self.key, self.max_bytes, self.act = node, key, max_bytes, act
        self.nonce = ""
        self.nonce_until_ms = self.second = self.count = 0
        self.last: dict[str, Any] = {}

    def receive(self, data: bytes, retained: bool, now_ms: int) -> "dict[str, Any] | None":
        """Return the reply to a command. Return None if it is retained, or if commands come too fast."""
        if retained or not data:
            return None
        if now_ms // 1000 != self.second:
            self.second, self.count = now_ms // 1000, 0
        self.count += 1
        if self.count > MAX_PER_SECOND:
            return None
        named = data[ID[0] : ID[1]]
        is_id = len(named) == 16 and all(48 <= byte <= 57 or 97 <= byte <= 102 for byte in named)
        reply: dict[str, Any] = {"id": str(named, "ascii") if is_id else None, "ok": False}
        try:
            command = self._verify(data)
            self._admit(command, reply, now_ms)
            reply.update(self.act(command) or {})
            reply["ok"] = True
        except EnoseError as error:
            reply["error"] = str(error)
        except (OSError, MemoryError) as error:
            reply["error"] = f"{type(error).__name__}: {error}"
        return reply

    def _verify(self, data: bytes) -> "dict[str, Any]":
        if not self.key:
            raise EnoseError("commands are off: the node has no command key")
        if len(data) > self.max_bytes:
            raise EnoseError(f"the command has {len(data)} bytes, and the limit is {self.max_bytes}")
        head = _head(self.key, self.node, data[ID[0] : ID[1]], memoryview(data)[BODY:-1])
        # Digests are compared, so that the time taken does not reveal the right signature.
        if sha256(head + b"}").digest() != sha256(data[:BODY] + data[-1:]).digest():
            raise EnoseError("the signature is wrong: the command is unsigned, altered, or has another key")
        try:
            command = json.loads(data[BODY:-1])
        except (ValueError, RuntimeError):  # deep nesting raises RuntimeError
            command = None
        if not isinstance(command, dict):
            raise EnoseError("a command is a JSON object")
        return command

    def _admit(self, command: "dict[str, Any]", reply: "dict[str, Any]", now_ms: int) -> None:
        """Give the reply the next nonce. Raise EnoseError if the command is stale or repeated."""
        fresh = now_ms < self.nonce_until_ms and command.get("nonce") == self.nonce
        repeated = self.last.get("id", "") == reply["id"]
        if now_ms >= self.nonce_until_ms or fresh and not repeated:
            self.nonce, self.nonce_until_ms = hexlify(os.urandom(12)).decode(), now_ms + NONCE_MS
        reply["nonce"] = self.nonce
        if repeated:
            reply["earlier"] = self.last  # for a sender whose reply was lost
            raise EnoseError("the command has been carried out already")
        if not fresh:
            reply["stale"] = True
            raise EnoseError("the nonce is not the current one")
        self.last = reply
