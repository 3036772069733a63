"""Judging what a node says of itself: its sensors, its calibration, its name and its records."""

from enose.types import Table
from enose_host.durations import HOUR_MS
from enose_host.monitor.alerts.book import Book, Finding, Key
from enose_host.monitor.alerts.kinds import KINDS
from enose_host.monitor.histories import KnownNode
from enose_host.monitor.refills import Refills
from enose_host.wording import counted, listed

MISSING_MS = HOUR_MS  # how long an alert for missing records stays open
SENSOR = Key("sensor")


def bad_channels(health: Table, results: list[Table]) -> Table:
    """Return why each channel is bad. A model may leave out a channel in which the driver sees no fault."""
    found: dict[str, str] = {}
    for result in results:
        if result.get("model") in health.get("models", [health.get("model", result.get("model"))]):
            found |= dict.fromkeys(map(str, result.get("failed") or ()), "left out by the model")
    return found | (health.get("faults") or {})


class Told:
    """The bad channels that people have been told of, each with the last time that it was bad."""

    def __init__(self, names: object, now_ms: int) -> None:
        self.bad_ms = dict.fromkeys(names if isinstance(names, list) else (), now_ms)
        self.complete_ms = now_ms  # when they last included every bad channel

    def has_news(self, faults: Table, now_ms: int) -> bool:
        """Whether another channel has been bad for long enough to tell. It then counts as told."""
        raise_ms, clear_ms = KINDS["sensor"].holds
        self.bad_ms = {
            name: ms for name, ms in self.bad_ms.items() if name in faults or now_ms - ms < clear_ms
        }
        has_more = bool(faults.keys() - self.bad_ms.keys())
        if has_more and now_ms - self.complete_ms < raise_ms:
            return False
        self.bad_ms |= dict.fromkeys(faults, now_ms)
        self.complete_ms = now_ms
        return has_more


class Health:
    def __init__(self, book: Book, refills: Refills) -> None:
        self.book, self.refills, self.store = book, refills, refills.store
        self.told: dict[int, Told] = {}

    def judge(self, node: KnownNode, now_ms: int) -> list[str]:
        """Raise and clear alerts. Return the node's problems that no alert covers."""
        self._sensors(node, now_ms)
        has_twin = self.store.clashes.is_open(node.topic, now_ms) and not node.offline
        for kind, text in (
            ("calibration", node.health.get("calibration_due") and "Calibration is due"),
            ("clash", has_twin and f"Name clash: two nodes use the name {node.topic}. Rename one"),
            ("missing", self._missing(node, now_ms)),
        ):
            self.book.judge(node, Key(kind), {"": Finding(text)} if text else {}, now_ms, now_ms)
        covered = ("name clash", "safe mode")
        return [text for text in map(str, node.health.get("problems", ())) if not text.startswith(covered)]

    def _sensors(self, node: KnownNode, now_ms: int) -> None:
        """Keep one alert for all bad channels, because a loose cable fails many. Tell of each new one."""
        faults = bad_channels(node.health, node.models.running_results())
        before = self.book.of(node.id).get(SENSOR)
        if not before:
            self.told.pop(node.id, None)
        elif node.id not in self.told:
            self.told[node.id] = Told(before.finding.value, now_ms)
        self.book.judge(node, SENSOR, {"": _failure(faults)} if faults else {}, now_ms, now_ms)
        if before and self.told[node.id].has_news(faults, now_ms):
            self.book.tell(node, SENSOR, now_ms)

    def _missing(self, node: KnownNode, now_ms: int) -> str | None:
        """Report records that cannot be fetched. After an hour, only further losses count."""
        count = node.missing - node.reported_missing
        if count <= 0 or not (why := self.refills.why_missing(node)):
            return None
        alert = self.book.of(node.id).get(Key("missing"))
        if alert and now_ms - alert.raised_ms >= MISSING_MS:
            node.reported_missing = node.missing
            self.store.histories.touched[node.id] = node
        return f"{counted(count, 'record')} missing: {why}"


def _failure(faults: Table) -> Finding:
    causes: dict[str, list[str]] = {}
    for name, why in sorted(faults.items()):
        causes.setdefault(str(why)[:200], []).append(name)
    text = listed((f"{listed(names)} ({why})" for why, names in causes.items()), 10)
    return Finding(f"Sensor failed: {text}", sorted(faults))
