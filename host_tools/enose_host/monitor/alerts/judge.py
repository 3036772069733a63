"""Judging every node, as its records arrive and as time passes."""

from collections.abc import Iterator

from enose.model.compatibility import channel_key
from enose.types import Table
from enose_host.durations import HOUR_MS
from enose_host.monitor.alerts import coverage, limits, rules
from enose_host.monitor.alerts.book import Book, Finding, Key
from enose_host.monitor.alerts.events import Events, is_conclusive
from enose_host.monitor.alerts.health import Health
from enose_host.monitor.alerts.kinds import RANKS
from enose_host.monitor.alerts.limits import Gauge, Limits
from enose_host.monitor.alerts.recent import Recent
from enose_host.monitor.alerts.rules import Rules
from enose_host.monitor.database import one
from enose_host.monitor.histories import KnownNode
from enose_host.monitor.messages import Message, dumps
from enose_host.monitor.refills import Refills
from enose_host.monitor.store import MessageStore

WILL_MS = 60_000
STAGE_MS = 6 * HOUR_MS  # how long the alert for a new stage stays open, unless it is acknowledged
USUAL = Rules()
# What a card says while an alert's cause has gone, and the alert has not yet cleared.
WATCHED = Finding("It is watched again")
MENDED = {"sensor": "The sensors work again", "unwatched": WATCHED.text}


class Judge:
    """It works inside the caller's transaction. What it finds is in `alerts`, and in `nodes.troubles`."""

    def __init__(self, store: MessageStore, refills: Refills, targets: list[str]) -> None:
        self.store, self.db, self.nodes = store, store.db, store.histories.nodes
        self.book = Book(self.db, targets)
        self.limits, self.events = Limits(self.book), Events(self.book, list(self.nodes.values()))
        self.health = Health(self.book, refills)
        self.recent = {node.id: Recent(node) for node in self.nodes.values()}
        self.rules: dict[int, Rules] = {}
        self.judged: dict[int, Rules] = {}  # the rules that each node was last reviewed by
        self.removed: dict[int, int] = {}  # when each removed node was last heard
        self.acknowledged: set[int] = set()
        self.version: tuple[int, int] | None = None
        self.listening_from_ms = 0
        self.load_rules()
        self.judged = dict(self.rules)

    def load_rules(self) -> None:
        """Read the rules again if another connection, such as the page's, has written."""
        before, self.version = self.version, (one(self.db, "PRAGMA data_version"), len(self.nodes))
        if self.version == before:
            return
        rows = self.db.execute("SELECT id, rules FROM nodes WHERE rules != '{}'")
        self.rules = {node: rules.parse(text) for node, text in rows}
        self.removed = dict(self.db.execute("SELECT id, removed_seen_ms FROM nodes WHERE removed"))
        query = "SELECT id FROM alerts WHERE cleared_ms IS NULL AND acknowledged_ms"
        self.acknowledged = {alert for (alert,) in self.db.execute(query)}

    def on_record(self, node: KnownNode, message: Message, time_ms: int) -> None:
        """Judge a new reading or result. Outputs are judged apart, so no model clears another's alert."""
        own, recent, body = self.rules.get(node.id, USUAL), self._recent(node), message.body
        if own is not self.judged.get(node.id, USUAL):
            self._apply(node, own, message.arrived_ms)
        is_late = not recent.take(node, message) or coverage.is_behind(node, body)
        if self._why_off(node):
            return
        if message.kind == "reading":
            names = list(body.get("values", ())) if is_late else recent.channel_names(own.by_key)
            gauges = limits.of_channels(node, own, names)
        else:
            outputs = [output for output in node.models.of(body).outputs if is_conclusive(output, body)]
            gauges = limits.of_outputs(own, outputs)
            for output in outputs:
                recent.counts[output.key] += not is_late
                self.events.judge(node, own, output, body, recent.counts[output.key], time_ms, is_late)
        for gauge in gauges:
            if is_late:
                self.limits.judge_late(node, gauge, body, time_ms)
            else:
                self.limits.judge(node, gauge, recent, message.arrived_ms, time_ms, body)

    def review(self, node: KnownNode, now_ms: int) -> None:
        """Judge all that depends on time or on the node's state, and store its troubles."""
        own, troubles = self.rules.get(node.id, USUAL), None
        if own is not self.judged.get(node.id, USUAL):
            self._apply(node, own, now_ms)
        for key, ending in list(self._endings(node, own, now_ms)):
            self.book.end(node, key, now_ms, ending)
        if self._why_off(node):
            self.book.doubts.pop(node.id, None)
        else:
            remarks = self._presence(node, own, now_ms)
            for gauge in [] if self.book.is_empty(node.id) else self._gauges(node, own):
                self.limits.judge(node, gauge, self._recent(node), now_ms, now_ms)
            remarks += [{"kind": "problem", "text": text} for text in self.health.judge(node, now_ms)]
            troubles = dumps(sorted([*self._troubles(node), *remarks], key=lambda one: RANKS[one["kind"]]))
        if troubles != node.troubles:
            node.troubles = troubles
            self.store.histories.touched[node.id] = node

    def is_calm(self, node: KnownNode) -> bool:
        """Whether a node had no trouble at its last review, and has had none since."""
        return node.troubles == "[]" and self.book.is_empty(node.id)

    def _recent(self, node: KnownNode) -> Recent:
        return self.recent.get(node.id) or self.recent.setdefault(node.id, Recent(node))

    def _why_off(self, node: KnownNode) -> str | None:
        """A removed node is not judged until it is heard again."""
        if self.removed.get(node.id) == (node.seen_ms or 0):
            return "removed"
        return "muted" if self.rules.get(node.id, USUAL).muted else None

    def _gauges(self, node: KnownNode, own: Rules) -> list[Gauge]:
        if not own.by_key:
            return []
        names = self._recent(node).channel_names(own.by_key)
        return [*limits.of_channels(node, own, names), *limits.of_outputs(own, node.models.running_outputs())]

    def _apply(self, node: KnownNode, own: Rules, now_ms: int) -> None:
        """Judge the newest values at once by the limits that are new."""
        before, self.judged[node.id] = self.judged.get(node.id, USUAL), own
        known = [] if before.muted else self._gauges(node, before)
        for gauge in [] if self._why_off(node) else self._gauges(node, own):
            if gauge not in known:
                self.limits.judge_anew(node, gauge, self._recent(node), now_ms)

    def _endings(self, node: KnownNode, own: Rules, now_ms: int) -> Iterator[tuple[Key, str]]:
        """Yield the open alerts that end although their cause may remain. Doubts of that sort are dropped."""
        doubts = self.book.doubts.get(node.id, {})
        for key in [key for key in doubts if _why_ended(node, own, key)]:
            del doubts[key]
        for key, alert in self.book.of(node.id).items():
            is_old = alert.id in self.acknowledged or now_ms - alert.raised_ms >= STAGE_MS
            passed = "passed" if key.kind == "stage" and is_old else None
            if ending := self._why_off(node) or _why_ended(node, own, key) or passed:
                yield key, ending

    def _presence(self, node: KnownNode, own: Rules, now_ms: int) -> list[Table]:
        """Judge whether the node is heard and watched. The monitor's own absence is no silence."""
        limit_ms = WILL_MS if node.offline else coverage.quiet_limit_ms(node.status)
        is_quiet, listening_ms = now_ms - (node.seen_ms or 0) >= limit_ms, now_ms - self.listening_from_ms
        is_raised = Key("silent") in self.book.of(node.id)
        if not is_quiet or listening_ms >= limit_ms:
            silent = {"": Finding("Gone silent: check its power and network")} if is_quiet else {}
            self.book.judge(
                node, Key("silent"), silent, now_ms, now_ms, all_clear=Finding("It is heard again")
            )
            is_raised = is_quiet
        if is_quiet or node.offline:
            text = "Offline" if node.offline else "Not heard since the monitor connected"
            return [] if is_raised else [{"kind": "silent" if node.offline else "waiting", "text": text}]
        gaps = sorted(set(coverage.gaps(node, own, self._recent(node), now_ms, listening_ms)))
        # An alert for a fault stays open until the node is watched again.
        is_fault = gaps and (gaps[0][0] == "unwatched" or Key("unwatched") in self.book.of(node.id))
        for kind in ("unwatched", "waiting"):
            is_meant = gaps and (kind == "unwatched") == bool(is_fault)
            found = {"": Finding(f"Not watched: {gaps[0][1]}")} if is_meant else {}
            if not (is_fault and kind == "waiting" and Key(kind) in self.book.of(node.id)):
                self.book.judge(node, Key(kind), found, now_ms, now_ms, all_clear=WATCHED)
        return []

    def _troubles(self, node: KnownNode) -> Iterator[Table]:
        """Yield the open alerts, and the conditions that have not yet lasted long enough to be one."""
        raised, doubts = self.book.of(node.id), self.book.doubts.get(node.id, {})
        for key, alert in raised.items():
            text = MENDED.get(key.kind) if key in doubts else None
            yield {"kind": key.kind, "text": text or alert.finding.text, "alert": alert.id}
        for key, doubt in doubts.items():
            if doubt.finding:
                yield {"kind": key.kind, "text": doubt.finding.text}


def _why_ended(node: KnownNode, own: Rules, key: Key) -> str | None:
    """An alert ends with its rule, or when other models have replaced its own."""
    kind, source, subject = key
    if not source:
        return None
    outputs = {output.key: output for output in node.models.running_outputs()}
    is_output = kind != "limit" or node.models.has_declared(source)
    if is_output and source not in outputs and node.models.running_declared():
        return "no longer measured"
    if kind in ("limit", "odour"):
        limit = own.limit_on(outputs[source]) if source in outputs else None
        limit = limit or own.by_key.get("odour" if kind == "odour" else channel_key(source))
        is_wanted = limit is not None and getattr(limit, subject) is not None
    elif kind == "smell":
        is_wanted = own.names(subject) if subject else own.unknown
    else:
        is_wanted = own.stages if kind == "stage" else own.unusual
    return None if is_wanted else "rule changed"
