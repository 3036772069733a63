"""Parsing nodes' messages. Fields may be extra or absent. Known fields of a wrong type are dropped."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from pydantic_core import from_json, to_json

from enose.types import Table
from enose_host import payloads
from enose_host.monitor.database import LAST_MS

KINDS = ("status", "reading", "result", "health", "refill")
PHASES = ("", "warmup", "baseline", "sample", "purge", "rest")
ORIGINS = ("simulated", "replayed")  # a boot's id starts with one, unless the sensors are real
MOST_BYTES = 65_536
MOST_REFILL_BYTES = 1_000_000
MOST_CHANNELS = 500
LONGEST_NAME = 100
LONGEST_UPTIME_MS = 2**40
LARGEST = 1e38  # summaries are float32
HEAD = ("boot", "seq", "time", "uptime_ms", "phase")
NUMBER = (int, float)


class Malformed(Exception):
    """A message that cannot be used. It is counted and skipped."""


@dataclass(slots=True)
class Message:
    node: str
    kind: str
    body: Table
    arrived_ms: int
    retained: bool  # the broker kept it while the monitor was away, so its sender may be gone
    boot: str
    seq: int | None
    time_ms: int | None
    uptime_ms: int | None
    refilled: bool = False  # it was sent again on request, so it is old news

    @property
    def origin(self) -> str:
        word = self.boot.partition("-")[0]
        return word if word in ORIGINS else ""

    def is_before(self, other: Table) -> bool:
        """Whether this message is older than another of the same boot. A broker may deliver late."""
        same_boot = self.boot != "" and str(other.get("boot")) == self.boot
        return same_boot and self.uptime_ms is not None and self.uptime_ms < number(other.get("uptime_ms"))


def number(value: object) -> float:
    """Return the value if it is a number that can be charted, and else NaN."""
    return value if isinstance(value, NUMBER) and -LARGEST < value < LARGEST else math.nan


def dumps(value: object) -> str:
    return to_json(value, inf_nan_mode="null").decode()


def parse(topic: str, payload: bytes, arrived_ms: int, retained: bool = False) -> Message:
    node, _, kind = topic.removeprefix("enose/").partition("/")
    if kind not in KINDS or not 0 < len(node) <= LONGEST_NAME:
        raise Malformed(f"the topic is not enose/NODE/KIND with a name of 1 to {LONGEST_NAME} characters")
    return _message(node, kind, _body(kind, payload), arrived_ms, retained)


def refilled(answer: Message) -> Iterator[Message]:
    """Yield the readings and results in an answer. One that is malformed stays missing."""
    for entry in answer.body.get("records", ()):
        match entry:
            case ["reading" | "result" as kind, dict(body)]:
                with suppress(Malformed):
                    yield _message(answer.node, kind, body, answer.arrived_ms, False, True)


def ends(answer: Message) -> Iterator[Message]:
    """Yield the boots that an answer lists. Each has the `seq` and times of its last record."""
    for body in answer.body.get("boots", ()):
        with suppress(Malformed):
            if isinstance(body, dict) and body.get("boot"):
                yield _message(answer.node, "reading", body, answer.arrived_ms, False, True)


def _message(
    node: str, kind: str, body: Table, arrived_ms: int, retained: bool, again: bool = False
) -> Message:
    boot, seq = body.get("boot"), body.get("seq")
    if boot is not None and not (type(boot) in (str, int) and len(str(boot)) <= LONGEST_NAME):
        raise Malformed("its boot is not a short string or an integer")
    if seq is not None and _whole(seq, 2**53) != seq:
        raise Malformed("its seq is not a whole number from 0")
    body = payloads.well_typed(kind, body)
    if kind in ("reading", "result"):
        _check_record(kind, body)
    uptime_ms = _whole(body.get("uptime_ms"), LONGEST_UPTIME_MS)
    # Ignore a time that would start the boot before 1970, or end it after the last date.
    time_ms = _whole(body.get("time"), LAST_MS - LONGEST_UPTIME_MS, uptime_ms or 0)
    place = ("", None) if boot is None else (str(boot), _whole(seq, 2**53))
    return Message(node, kind, body, arrived_ms, retained, *place, time_ms, uptime_ms, again)


def _body(kind: str, payload: bytes) -> Table:
    if len(payload) > (most := MOST_REFILL_BYTES if kind == "refill" else MOST_BYTES):
        raise Malformed(f"it has more than {most} bytes")
    if kind == "status" and payload in (b"online", b"offline"):
        return {"state": payload.decode()}
    try:
        body = from_json(payload)
    except ValueError:
        raise Malformed("it is not JSON") from None
    if not isinstance(body, dict):
        raise Malformed("it is not a JSON object")
    return body


def _check_record(kind: str, body: Table) -> None:
    if "seq" not in body and body.keys() <= set(HEAD):
        raise Malformed("it has no seq and no content")
    if kind == "reading" and len(body.get("values", ())) > MOST_CHANNELS:
        raise Malformed(f"it has more than {MOST_CHANNELS} channels")


def _whole(value: object, most: int, least: int = 0) -> int | None:
    if isinstance(value, NUMBER) and not isinstance(value, bool) and least <= value <= most:
        return int(value)
    return None
