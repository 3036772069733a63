"""Raising and clearing alerts. A condition must last for a while first, so that no alert flickers."""

from collections import Counter
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from enose.types import Table
from enose_host.durations import DAY_MS, HOUR_MS
from enose_host.monitor.database import Db, one, table
from enose_host.monitor.histories import KnownNode
from enose_host.monitor.messages import Message, dumps, number
from enose_host.monitor.outputs import CLASSIFIER_KEY, Output
from enose_host.monitor.refills import Refills
from enose_host.monitor.store import MessageStore
from enose_host.wording import counted, listed

SILENT_MS = 180_000  # three health messages
WILL_MS = 60_000
LONGEST_PERIOD_MS = DAY_MS
MISSING_MS = HOUR_MS  # how long an alert for missing records stays open
ODOUR_MARGIN = 0.05
CONCLUSIVE = ("decided", "unknown")
# How long a condition must last to raise its alert, and be gone to clear it.
# The unit is milliseconds. For odour and smell, it is the results after the first.
HOLDS = {
    "silent": (0, 30_000),
    "sensor": (30_000, 120_000),
    "calibration": (60_000, HOUR_MS),
    "missing": (15_000, 30_000),
    "clash": (0, 60_000),
    "odour": (2, 2),
    "smell": (0, 1),
}
Key = tuple[str, str, str]  # an alert's kind, the key of the output that it is about, and its subject


class Rules(BaseModel):
    """The alert rules of one node."""

    model_config = ConfigDict(extra="forbid", strict=True)
    odour_low: FiniteFloat | None = None
    odour_high: FiniteFloat | None = None
    smells: Annotated[list[Annotated[str, Field(max_length=200)]], Field(max_length=500)] = []
    unknown: bool = True
    muted: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> "Rules":
        if self.odour_low is not None and self.odour_high is not None and self.odour_low >= self.odour_high:
            raise ValueError("the lower odour limit must be below the upper")
        return self


MUTED = Rules(muted=True)


def quiet_limit_ms(status: Table) -> float:
    """Return how long a working node may be silent."""
    period_ms = number(status.get("period_ms"))
    return max(SILENT_MS, 3 * period_ms) if period_ms <= LONGEST_PERIOD_MS else SILENT_MS


def bad_channels(health: Table, results: list[Table]) -> Table:
    """Return why each channel is bad. A model may leave out a channel in which the driver sees no fault."""
    found: dict[str, str] = {}
    for result in results:
        if result.get("model") in health.get("models", [health.get("model", result.get("model"))]):
            found |= dict.fromkeys(map(str, result.get("failed") or ()), "left out by the model")
    return found | (health.get("faults") or {})


class Alerts:
    """Judges every node, inside the caller's transaction. Notices go to `targets`: "mqtt" or "webhook"."""

    def __init__(self, store: MessageStore, refills: Refills, targets: list[str]) -> None:
        self.store, self.db, self.targets = store, store.db, targets
        self.nodes, self.refills = store.histories.nodes, refills
        self.open: dict[int, dict[Key, int]] = {}
        self.since: dict[int, dict[Key, int]] = {}  # when each condition began to disagree with its alert
        self.results: Counter[tuple[int, str]] = Counter()  # by node and output
        self.newest = {node.id: dict(node.models.results) for node in self.nodes.values()}
        self.rules: dict[int, Rules] = {}
        self.default = Rules()
        self.removed: dict[int, int] = {}  # when each removed node was last heard
        self.version: tuple[int, int] | None = None
        query = "SELECT id, node, kind, output, subject FROM alerts WHERE cleared_ms IS NULL"
        for alert, node, kind, output, subject in self.db.execute(query):
            self.open.setdefault(node, {})[kind, output, subject] = alert

    def load_rules(self) -> None:
        """Read the rules again if another connection, such as the page's, has written."""
        before, self.version = self.version, (one(self.db, "PRAGMA data_version"), len(self.nodes))
        if self.version == before:
            return
        rows = self.db.execute("SELECT id, rules FROM nodes WHERE rules != '{}'")
        self.rules = {node: Rules.model_validate_json(text) for node, text in rows}
        self.removed = dict(self.db.execute("SELECT id, removed_seen_ms FROM nodes WHERE removed"))

    def _rules(self, node: KnownNode) -> Rules:
        """Return a node's rules. A removed node is muted until it is heard again."""
        is_removed = self.removed.get(node.id) == (node.seen_ms or 0)
        return MUTED if is_removed else self.rules.get(node.id, self.default)

    def on_result(self, node: KnownNode, message: Message, time_ms: int) -> None:
        """Judge each output that has a rule. Outputs are judged apart, so no model clears another's alert."""
        rules, body = self._rules(node), message.body
        if rules.muted:
            return
        newest = self.newest.setdefault(node.id, {})
        is_late = message.refilled or message.is_before(newest.get(body.get("model", ""), {}))
        if not is_late:
            newest[body.get("model", "")] = body
        model = node.models.of(body)
        for output in model.outputs:
            value = output.value(body)
            if output.name == "odour" and output.type == "number" and isinstance(value, int | float):
                kind, found = "odour", self._odour(node, rules, output, value)
            elif output is model.verdict and model.final_verdict(body) and body["status"] in CONCLUSIVE:
                kind, found = "smell", _smell(rules, output, body)
            else:
                continue
            if found or not is_late:  # a late result may raise an alert, but never clears one
                self.results[node.id, output.key] += 1
                self._judge(node, kind, found, self.results[node.id, output.key], time_ms, output.key)

    def on_tick(self, now_ms: int, listening_ms: int) -> None:
        """Judge silence and health. Silence counts only in `listening_ms`, the time since connecting."""
        for node in self.nodes.values():
            rules = self._rules(node)
            for key in [key for key in self.open.get(node.id, ()) if not _wanted(node, rules, key)]:
                self._clear(node, key, now_ms)
            if rules.muted:
                continue
            limit_ms = WILL_MS if node.offline else quiet_limit_ms(node.status)
            quiet_ms = now_ms - (node.seen_ms or 0)
            if quiet_ms < limit_ms or listening_ms >= limit_ms:
                silent = {"": "Gone silent: check its power and network"} if quiet_ms >= limit_ms else {}
                self._judge(node, "silent", silent, now_ms, now_ms)
            self._judge(
                node,
                "sensor",
                _failure(bad_channels(node.health, node.models.running_results())),
                now_ms,
                now_ms,
            )
            due = {"": "Calibration is due"} if node.health.get("calibration_due") else {}
            self._judge(node, "calibration", due, now_ms, now_ms)
            self._judge(node, "missing", self._missing(node, now_ms), now_ms, now_ms)
            has_twin = self.store.clashes.is_open(node.topic, now_ms) and not node.offline
            clash = {"": f"Name clash: two nodes use the name {node.topic}. Rename one"} if has_twin else {}
            self._judge(node, "clash", clash, now_ms, now_ms)

    def _missing(self, node: KnownNode, now_ms: int) -> dict[str, str]:
        """Report records that cannot be fetched. After an hour, only further losses count."""
        count = node.missing - node.reported_missing
        if count <= 0 or not (why := self.refills.why_missing(node)):
            return {}
        text = f"{counted(count, 'record')} missing: {why}"
        if alert := self.open.get(node.id, {}).get(("missing", "", "")):
            self.db.execute("UPDATE alerts SET text = ?1 WHERE id = ?2 AND text != ?1", (text, alert))
            if now_ms - one(self.db, "SELECT raised_ms FROM alerts WHERE id = ?", alert) >= MISSING_MS:
                node.reported_missing = node.missing
                self.store.histories.touched[node.id] = node
        return {"": text}

    def _odour(self, node: KnownNode, rules: Rules, output: Output, odour: float) -> dict[str, str]:
        """An open alert lasts until the odour is back inside its limit by a margin."""
        low, high, raised = rules.odour_low, rules.odour_high, self.open.get(node.id, {})
        margin = ODOUR_MARGIN * abs((high or 0) - (low or 0))
        if high is not None and odour > (high - margin if ("odour", output.key, "high") in raised else high):
            return {"high": f"{output.title} rose above {high:g}"}
        if low is not None and odour < (low + margin if ("odour", output.key, "low") in raised else low):
            return {"low": f"{output.title} fell below {low:g}"}
        return {}

    def _judge(
        self, node: KnownNode, kind: str, found: dict[str, str], clock: int, time_ms: int, output: str = ""
    ) -> None:
        """Raise or clear alerts. `found` has a text for each subject in trouble. `clock` has HOLDS' unit."""
        raised, since = self.open.setdefault(node.id, {}), self.since.setdefault(node.id, {})
        if not (found or raised or since):
            return
        known = {key for key in (*raised, *since) if key[:2] == (kind, output)}
        for key in sorted(known | {(kind, output, subject) for subject in found}):
            if (key[2] in found) == (key in raised):
                since.pop(key, None)
            elif clock - since.setdefault(key, clock) >= HOLDS[kind][key in raised]:
                del since[key]
                if key in raised:
                    self._clear(node, key, time_ms)
                else:
                    self._raise(node, key, found[key[2]], time_ms)

    def _raise(self, node: KnownNode, key: Key, text: str, time_ms: int) -> None:
        columns = "node, kind, output, subject, text, raised_ms"
        query = f"INSERT INTO alerts ({columns}) VALUES (?, ?, ?, ?, ?, ?) RETURNING id"
        alert = self.open[node.id][key] = one(self.db, query, node.id, *key, text, time_ms)
        self._notify(node, alert, key, "raised", f"{node.name}: {text}", time_ms)

    def _clear(self, node: KnownNode, key: Key, time_ms: int) -> None:
        alert = self.open[node.id].pop(key)
        self.since.get(node.id, {}).pop(key, None)
        text = one(self.db, "UPDATE alerts SET cleared_ms = ? WHERE id = ? RETURNING text", time_ms, alert)
        self._notify(node, alert, key, "cleared", f"{node.name}: cleared: {text}", time_ms)

    def _notify(self, node: KnownNode, alert: int, key: Key, state: str, text: str, time_ms: int) -> None:
        about = {"id": alert, "node": node.name, "kind": key[0], "subject": key[2]}
        if key[1]:
            about["output"] = key[1]
        body = dumps(about | {"state": state, "time": time_ms, "text": text})
        for target in self.targets:
            self.db.execute("INSERT INTO notices VALUES (NULL, ?, ?, ?)", (target, node.topic, body))


def _wanted(node: KnownNode, rules: Rules, key: Key) -> bool:
    """Whether an open alert may stay. It ends with its rule, or when other models have replaced its own."""
    kind, output, subject = key
    running = {one.key for model in node.models.running_declared() for one in model.outputs}
    if rules.muted or (output and running and output not in running):
        return False
    if kind == "odour":
        return (rules.odour_high if subject == "high" else rules.odour_low) is not None
    if kind == "smell":
        return _named(rules, subject) if subject else rules.unknown
    return True


def _named(rules: Rules, label: str) -> bool:
    return label.casefold() in (smell.casefold() for smell in rules.smells)


def _smell(rules: Rules, output: Output, body: Table) -> dict[str, str]:
    source = "" if output.key == CLASSIFIER_KEY else f" ({output.title})"
    if body["status"] == "unknown":
        return {"": f"Smelled something unknown{source}"} if rules.unknown and not body.get("clean") else {}
    label = output.value(body)
    return (
        {label: f"Smelled {label}{source}"}
        if isinstance(label, str) and label and _named(rules, label)
        else {}
    )


def _failure(faults: Table) -> dict[str, str]:
    """Make one alert for all bad channels, because a loose cable fails many at once."""
    return {"": f"Sensor failed: {listed(faults, 3)}"[:300]} if faults else {}


def history(db: Db, most: int = 300) -> list[Table]:
    """Return the open alerts, and then the newest cleared ones."""
    columns = "alerts.id, name AS node, kind, text, raised_ms, cleared_ms"
    query = f"SELECT {columns} FROM alerts JOIN nodes ON nodes.id = node WHERE cleared_ms IS"
    newest = "ORDER BY alerts.id DESC"
    return table(db, f"{query} NULL {newest}") + table(db, f"{query} NOT NULL {newest} LIMIT ?", most)
