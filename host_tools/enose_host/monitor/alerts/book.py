"""The `alerts` table, and the notices that tell of it. A condition must last, so that no alert flickers."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from pydantic_core import from_json

from enose.errors import EnoseError
from enose.types import Table
from enose_host.monitor.alerts.kinds import KINDS, RANKS
from enose_host.monitor.database import Db, now_ms, one, table
from enose_host.monitor.messages import dumps

MACHINES = ("mqtt", "webhook")  # every other target is a person's phone or mail
MOST_CLEARED = 300
COLUMNS = "alerts.id, kind, subject, output, text, value, raised_ms, acknowledged_ms"


class Owner(Protocol):
    id: int
    name: str
    topic: str


class Key(NamedTuple):
    kind: str
    source: str = ""  # the channel or the output's key
    subject: str = ""


class Finding(NamedTuple):
    text: str
    value: float | str | list[str] | None = None


@dataclass(slots=True)
class Alert:
    id: int
    raised_ms: int
    finding: Finding


@dataclass(slots=True)
class Doubt:
    """A condition that disagrees with its alert. `finding` is None if the condition has gone."""

    since: int
    finding: Finding | None


class Book:
    """Raises and clears alerts, inside the caller's transaction. Each of `targets` gets the notices."""

    def __init__(self, db: Db, targets: list[str]) -> None:
        self.db, self.targets = db, targets
        self.open: dict[int, dict[Key, Alert]] = {}
        self.doubts: dict[int, dict[Key, Doubt]] = {}
        query = "SELECT node, id, raised_ms, text, value, kind, output, subject FROM alerts"
        for node, alert, raised_ms, text, value, *key in db.execute(f"{query} WHERE cleared_ms IS NULL"):
            self.of(node)[Key(*key)] = Alert(alert, raised_ms, Finding(text, from_json(value)))

    def of(self, node: int) -> dict[Key, Alert]:
        return self.open.setdefault(node, {})

    def is_empty(self, node: int) -> bool:
        """Whether a node has no open alert, and no condition that may become one."""
        return not (self.open.get(node) or self.doubts.get(node))

    def judge(
        self,
        node: Owner,
        about: Key,
        found: dict[str, Finding],
        clock: int,
        time_ms: int,
        holds: tuple[int, int] | None = None,
        all_clear: Finding | None = None,
    ) -> None:
        """Judge all subjects of one kind and source. `found` has those that are in trouble now.

        `clock` has the unit of `holds`, which are the kind's unless they are given.
        """
        if not found and self.is_empty(node.id):
            return
        raised, doubts = self.of(node.id), self.doubts.setdefault(node.id, {})
        known = {key for key in (*raised, *doubts) if key[:2] == about[:2]}
        for key in sorted(known | {about._replace(subject=subject) for subject in found}):
            finding, alert = found.get(key.subject), raised.get(key)
            if bool(finding) == bool(alert):
                doubts.pop(key, None)
                if finding and alert and finding.text != alert.finding.text:
                    self._rewrite(alert, finding)
                continue
            doubts[key] = Doubt(doubts[key].since if key in doubts else clock, finding)
            if clock - doubts[key].since >= (holds or KINDS[key.kind].holds)[bool(alert)]:
                if finding:
                    self.add(node, key, finding, time_ms)
                else:
                    self.end(node, key, time_ms, "cleared", all_clear)

    def add(self, node: Owner, key: Key, finding: Finding, time_ms: int) -> None:
        columns = "node, kind, output, subject, text, value, raised_ms"
        query = f"INSERT INTO alerts ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id"
        alert = one(self.db, query, node.id, *key, finding.text, dumps(finding.value), time_ms)
        self.doubts.get(node.id, {}).pop(key, None)
        self.of(node.id)[key] = Alert(alert, time_ms, finding)
        self.tell(node, key, time_ms)

    def tell(self, node: Owner, key: Key, time_ms: int) -> None:
        """Send the notice of an open alert. If it is sent again, it must be acknowledged again."""
        alert = self.open[node.id][key]
        query = "UPDATE alerts SET acknowledged_ms = NULL, told_ms = ? WHERE id = ?"
        self.db.execute(query, (now_ms(), alert.id))
        queue(self.db, self.targets, node.topic, notice(node.name, alert.id, key, alert.finding, time_ms))

    def end(self, node: Owner, key: Key, time_ms: int, ending: str, now: Finding | None = None) -> None:
        """End an alert. Only the ending `cleared` is an all-clear, and a muted node sends nothing."""
        alert = self.open[node.id].pop(key)
        self.doubts.get(node.id, {}).pop(key, None)
        self.db.execute(
            "UPDATE alerts SET cleared_ms = ?, ending = ? WHERE id = ?", (time_ms, ending, alert.id)
        )
        if ending not in ("muted", "removed"):
            text, value = now or alert.finding
            body = notice(node.name, alert.id, key, Finding(f"{ending}: {text}", value), time_ms, "cleared")
            targets = [target for target in self.targets if ending == "cleared" or target in MACHINES]
            queue(self.db, targets, node.topic, body)

    def _rewrite(self, alert: Alert, finding: Finding) -> None:
        alert.finding = finding
        row = (finding.text, dumps(finding.value), alert.id)
        self.db.execute("UPDATE alerts SET text = ?, value = ? WHERE id = ?", row)


def notice(node: str, alert: int, key: Key, finding: Finding, time_ms: int, state: str = "raised") -> Table:
    """Return a notice, as schemas/alert.json describes it."""
    about = {"id": alert, "node": node, "kind": key.kind, "subject": key.subject, **_source(*key[:2])}
    text = f"{node}: {finding.text}" if node else finding.text
    return about | {"state": state, "time": time_ms, "value": finding.value, "text": text}


def _source(kind: str, source: str) -> Table:
    channel = {"channel": source} if kind in ("limit", "odour") else {}
    return channel | ({"output": source} if source and kind != "limit" else {})


def queue(db: Db, targets: list[str], topic: str, body: Table) -> None:
    rows = [(target, topic, dumps(body)) for target in targets]
    db.executemany("INSERT INTO notices VALUES (NULL, ?, ?, ?)", rows)


def shown(row: Table) -> Table:
    """Return a row with COLUMNS as the API shows it."""
    source, value = row.pop("output"), from_json(row["value"])
    return row | _source(row["kind"], source) | {"value": value, "level": KINDS[row["kind"]].level}


def history(db: Db) -> list[Table]:
    """Return the open alerts, gravest first, and then the newest cleared ones."""
    query = (
        f"SELECT {COLUMNS}, name AS node, cleared_ms, ending FROM alerts LEFT JOIN nodes ON nodes.id = node "
        "WHERE cleared_ms IS {} ORDER BY alerts.id DESC LIMIT ?"
    )
    rows = sorted(table(db, query.format("NULL"), -1), key=lambda row: RANKS[row["kind"]])
    return list(map(shown, rows + table(db, query.format("NOT NULL"), MOST_CLEARED)))


def acknowledge(db: Db, alert: int) -> None:
    """Stop an alert's reminders. It stays open while its cause lasts."""
    query = "UPDATE alerts SET acknowledged_ms = coalesce(acknowledged_ms, ?) WHERE id = ? RETURNING id"
    if not one(db, query, now_ms(), alert):
        raise EnoseError(f"there is no alert {alert}")
