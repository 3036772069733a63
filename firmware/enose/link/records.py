"""Readings and results as the outbox stores them, and as JSON. The layout is in docs/formats.md."""

import json
import struct
from binascii import crc32

from enose.errors import EnoseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    Item = tuple["Context", bytes]
    Position = tuple[int, int]  # a boot's order, and a record's `seq`

MARK = 0xE5
MAX_BODY_BYTES = 0xFFFF
PHASES = ("warmup", "baseline", "sample", "purge", "rest")
LARGEST = 3e38  # of a float32
NAN = float("nan")
# A full outbox drops the lowest rank first. Within a kind, half the records have each rank or a higher one.
READING, INTERIM, VERDICT, CONTEXT = 0, 32, 64, 255
RANKS_PER_KIND = 16
FIRST, MORE = 254, 253  # in place of a rank: the first frame of a chain of packed records, and a later one
NOWHERE = (0, 0)  # a position before every record
MODEL_FIELD = '"model":"%s",'


class Context:
    """The fields that a run of records shares. Their checksums depend on it, so they cannot be mixed up."""

    def __init__(self, record: bytes) -> None:
        self.record = record
        self.seed = crc32(record[:-4])
        fields = json.loads(record[4:-4])
        self.order, self.boot, self.started_ms, self.model, channels = fields[:5]
        self.bits: list[int] = fields[5:]  # with none, the records are not packed
        self.layout = f"<IQB{len(channels)}f"
        self.template = ",".join(json.dumps(name).replace("%", "%%") + ":%s" for name in channels)

    def reading(
        self, rank: int, seq: int, uptime_ms: int, phase: str, values: "list[float | None]"
    ) -> "Item":
        numbers = [v if v is not None and -LARGEST < v < LARGEST else NAN for v in values]
        body = struct.pack(self.layout, seq, uptime_ms, PHASES.index(phase), *numbers)
        return self, framed(rank, body, self.seed)

    def result(self, rank: int, seq: int, uptime_ms: int, result: "dict[str, Any]", model: str) -> "Item":
        finite = {k: None if isinstance(v, float) and not abs(v) < LARGEST else v for k, v in result.items()}
        text = json.dumps(finite, separators=(",", ":"))[1:-1]
        text = text if model == self.model else MODEL_FIELD % model + text
        return self, framed(rank, struct.pack("<IQ", seq, uptime_ms) + text.encode(), self.seed)


def context(
    order: int,
    boot: str,
    started_ms: int | None,
    model: str | None,
    channels: list[str],
    bits: "Sequence[int]",
) -> Context:
    """`order` rises from boot to boot, and `started_ms` is the Unix time at an uptime of 0.

    `bits` says how much of each channel's fraction is kept when a reading is packed.
    """
    fields = [order, boot, started_ms, model, channels] + list(bits)
    return Context(framed(CONTEXT, json.dumps(fields, separators=(",", ":")).encode(), 0))


def rank(kind: int, count: int) -> int:
    """Rank a kind's `count`th record, so that thinning keeps every second one, then every fourth."""
    steps = 0
    while steps < RANKS_PER_KIND - 1 and not count >> steps & 1:
        steps += 1
    return kind + steps


def position(item: "Item") -> "Position":
    """Return a key that sorts records in the order of recording, across boots."""
    return item[0].order, struct.unpack_from("<I", item[1], 4)[0]


def message(item: "Item", started_ms: int | None = None) -> tuple[str, str]:
    """Return a record's kind and JSON. `started_ms` dates a record made before the clock was trusted."""
    context, record = item
    seq, uptime_ms = struct.unpack_from("<IQ", record, 4)
    started_ms = context.started_ms or started_ms
    time = "null" if started_ms is None else started_ms + uptime_ms
    head = '{"boot":"%s","seq":%d,"time":%s,"uptime_ms":%d,' % (context.boot, seq, time, uptime_ms)
    if record[1] >= INTERIM:
        text = str(record[16:-4], "utf-8")
        model = "" if text.startswith('"model"') else MODEL_FIELD % context.model
        return "result", head + model + text + "}"
    numbers = struct.unpack_from(context.layout, record, 4)[3:]
    values = context.template % tuple("%.7g" % v if v == v else "null" for v in numbers)
    return "reading", '%s"phase":"%s","values":{%s}}' % (head, PHASES[record[16]], values)


def framed(rank: int, body: "bytes | bytearray", seed: int) -> bytes:
    if len(body) > MAX_BODY_BYTES:
        raise EnoseError(f"there are too many channels: a record has room for {MAX_BODY_BYTES} bytes")
    data = struct.pack("<BBH", MARK, rank, len(body)) + body
    return data + struct.pack("<I", crc32(data, seed))
