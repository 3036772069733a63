"""Judging numbers by their limits."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from enose.model.compatibility import channel_key
from enose.types import Table
from enose_host.monitor.alerts.book import Book, Finding, Key
from enose_host.monitor.alerts.recent import Recent, Sample
from enose_host.monitor.alerts.rules import Limit, Rules
from enose_host.monitor.histories import KnownNode
from enose_host.monitor.messages import number
from enose_host.monitor.outputs import Output

CHANNEL_MS = 15_000  # how long a channel must be past a limit that has no duration
MORE_RESULTS = 2  # and how many more results must follow an output's first


class Gauge(NamedTuple):
    """A channel or an output that has a limit."""

    about: Key
    limit: Limit
    title: str
    unit: str
    output: Output | None = None

    def value(self, record: Table) -> float:
        if self.output:
            return number(self.output.value(record))
        return number(record.get("values", {}).get(self.about.source))

    def sample(self, node: KnownNode, recent: Recent) -> Sample | None:
        return recent.of(node, self.output) if self.output else recent.channels.get(self.about.source)

    def words(self, value: float) -> str:
        digits = f"{value:.4g}" if abs(value) < 1000 else f"{value:,.0f}"
        return f"{digits} {self.unit}".strip()

    def past(self, value: float, raised: set[str]) -> dict[str, Finding]:
        """Return the side that a value is past. A side that is `raised` reaches inward by the margin."""
        low, high, margin = self.limit.low, self.limit.high, self.limit.margin_or_usual() if raised else 0
        if high is not None and value > (high - margin if "high" in raised else high):
            return {"high": self._finding("rose above", high, value)}
        if low is not None and value < (low + margin if "low" in raised else low):
            return {"low": self._finding("fell below", low, value)}
        return {}

    def _finding(self, verb: str, limit: float, value: float) -> Finding:
        # The text stays on the page and in reminders after the node or its model has stopped.
        text = f"{self.title} {verb} {self.words(limit)}. The last value is {self.words(value)}"
        return Finding(text, value)

    def hold(self, record: Table) -> int:
        """How long a value must last: in results if `counts_results`, and else in milliseconds."""
        if self.counts_results:
            return 0 if "final" in record else MORE_RESULTS  # a whole exposure needs no second one
        return CHANNEL_MS if self.limit.duration_s is None else round(1000 * self.limit.duration_s)

    @property
    def counts_results(self) -> bool:
        return bool(self.output) and self.limit.duration_s is None


def of_channels(node: KnownNode, rules: Rules, names: list[str]) -> Iterator[Gauge]:
    for name in names:
        if limit := rules.by_key.get(channel_key(name)):
            yield Gauge(Key("limit", name), limit, name, str(node.status.get("units", {}).get(name) or ""))


def of_outputs(rules: Rules, outputs: list[Output]) -> Iterator[Gauge]:
    for output in outputs if rules.by_key else ():
        if limit := rules.limit_on(output):
            about = Key("odour" if output.name == "odour" else "limit", output.key)
            yield Gauge(about, limit, output.title, output.unit, output)


@dataclass(slots=True)
class LateRun:
    """Late records in a row that are past one side of a limit."""

    side: str
    since_ms: int
    count: int = 0
    is_told: bool = False


class Limits:
    def __init__(self, book: Book) -> None:
        self.book = book
        self.late: dict[tuple[int, Key], LateRun] = {}

    def judge(
        self,
        node: KnownNode,
        gauge: Gauge,
        recent: Recent,
        now_ms: int,
        time_ms: int,
        new: Table | None = None,
    ) -> None:
        """Judge a gauge's newest value. Time alone may raise an alert, but only a `new` record clears one."""
        if not (sample := gauge.sample(node, recent)):
            return
        value, hold = number(sample.value), gauge.hold(sample.record)
        if self.book.is_empty(node.id) and not gauge.past(value, set()):
            return
        clock = recent.counts[gauge.about.source] if gauge.counts_results else recent.now(now_ms)
        raised = {key.subject for key in self.book.of(node.id) if key[:2] == gauge.about[:2]}
        found = gauge.past(value, raised)
        if not found and sample.record is not new:
            return
        back = Finding(f"{gauge.title} is back at {gauge.words(value)}", value) if raised else None
        self.book.judge(node, gauge.about, found, clock, time_ms, (hold, hold), back)

    def judge_anew(self, node: KnownNode, gauge: Gauge, recent: Recent, now_ms: int) -> None:
        """Judge at once, because the limit is new. Only a duration that the user gave is waited for."""
        sample = gauge.sample(node, recent)
        found = gauge.past(number(sample.value), set()) if sample else {}
        for key in (gauge.about._replace(subject=side) for side in ("low", "high")):
            self.book.doubts.get(node.id, {}).pop(key, None)
            is_open = key in self.book.of(node.id)
            if is_open and key.subject not in found:
                self.book.end(node, key, now_ms, "rule changed")
            elif key.subject in found and not is_open and not gauge.limit.duration_s:
                self.book.add(node, key, found[key.subject], now_ms)

    def judge_late(self, node: KnownNode, gauge: Gauge, record: Table, time_ms: int) -> None:
        """Raise one alert for each run of late records that was past a limit. These never clear one."""
        place, value = (node.id, gauge.about), gauge.value(record)
        if math.isnan(value):
            return
        before = self.late.pop(place, LateRun("", 0))
        for side, finding in gauge.past(value, {before.side}).items():
            run = self.late[place] = before if before.side == side else LateRun(side, time_ms)
            lasted = run.count if gauge.counts_results else time_ms - run.since_ms
            run.count += 1
            if lasted >= gauge.hold(record) and not run.is_told:
                run.is_told = True
                if (key := gauge.about._replace(subject=side)) not in self.book.of(node.id):
                    self.book.add(node, key, finding, time_ms)
