"""Numbering and dating a boot's readings and results."""

import os
from binascii import hexlify

from enose.link import records
from enose.link.records import INTERIM, READING, VERDICT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from enose.link.outbox import Outbox

CLOCK_STEP_MS = 500  # smaller corrections are ignored, to keep rows evenly spaced
MODEL_MS = 60_000  # the context names one model until it has been silent this long; others name themselves


class Journal:
    def __init__(self, channels: list[str], clock: "Any", outbox: "Outbox | None", origin: str = "") -> None:
        """`origin` is "simulated" or "replayed" if the rows are not real. It starts the boot's id."""
        self.channels, self.clock, self.outbox = channels, clock, outbox
        self.boot = (origin and origin + "-") + hexlify(os.urandom(6)).decode()
        self.seq = self.model_until_ms = 0
        self.counts = {READING: 0, INTERIM: 0, VERDICT: 0}
        self.started_ms: int | None = None
        self._renew(None)

    def follow_clock(self) -> None:
        unix_ms = self.clock.unix_ms()
        if unix_ms is None:
            return
        started_ms = unix_ms - self.clock.uptime_ms()
        if self.started_ms is None and self.seq and self.outbox:
            self.outbox.date(self.boot, started_ms)
        if self.started_ms is None or abs(started_ms - self.started_ms) > CLOCK_STEP_MS:
            self.started_ms = started_ms
            self._renew(self.context.model)

    def time(self, uptime_ms: int) -> int | None:
        return None if self.started_ms is None else self.started_ms + uptime_ms

    def reading(self, values: "list[Any]", phase: str, uptime_ms: int) -> "records.Item":
        rank = self._rank(READING)
        return self._add(self.context.reading(rank, self.seq, uptime_ms, phase, values))

    def result(self, result: "dict[str, Any]", model: str, uptime_ms: int) -> "records.Item":
        if self.context.model is None or model != self.context.model and uptime_ms > self.model_until_ms:
            self._renew(model)
        if model == self.context.model:
            self.model_until_ms = uptime_ms + MODEL_MS
        rank = self._rank(VERDICT if result.get("final") else INTERIM)
        return self._add(self.context.result(rank, self.seq, uptime_ms, result, model))

    def _rank(self, kind: int) -> int:
        self.counts[kind] += 1
        return records.rank(kind, self.counts[kind] - 1)

    def _add(self, item: "records.Item") -> "records.Item":
        self.seq += 1
        if self.outbox:
            self.outbox.add(item)
        return item

    def _renew(self, model: str | None) -> None:
        order, bits = (self.outbox.order, self.outbox.bits) if self.outbox else (0, ())
        self.context = records.context(order, self.boot, self.started_ms, model, self.channels, bits)
