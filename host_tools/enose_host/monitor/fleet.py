"""What is known of each node now."""

from functools import lru_cache
from typing import Any

from pydantic_core import from_json

from enose_host.monitor import marks, models
from enose_host.monitor.alerts import Rules, bad_channels, quiet_limit_ms
from enose_host.monitor.database import Db, at_once, one

Entry = dict[str, Any]
STATES = ("alert", "warning", "ok", "muted", "removed")
COUNTS = ("readings", "results", "repeats", "missing")
COLUMNS = ("id", "name", "seen_ms", "offline", "rules", "removed", *COUNTS)


def nodes(db: Db, now_ms: int, removed: bool = False) -> list[Entry]:
    """The fleet, or those taken off it. Those in trouble come first."""
    entries = _entries(db, now_ms, "removed = ?", removed)
    return sorted(entries, key=lambda entry: (STATES.index(entry["state"]), entry["node"].casefold()))


def _entries(db: Db, now_ms: int, which: str, value: int) -> list[Entry]:
    found: dict[int, Entry] = {
        row[0]: dict(
            zip(COLUMNS, row, strict=True),
            status={},
            health={},
            reading=None,
            result=None,
            alerts=[],
            models=[],
        )
        for row in at_once(db, COLUMNS, f"nodes WHERE {which}", value)
    }
    theirs = f"node IN (SELECT id FROM nodes WHERE {which})"
    for node, kind, time_ms, body in at_once(
        db, ("node", "kind", "time_ms", "body"), f"latest WHERE {theirs}", value
    ):
        message = found[node][kind] = from_json(body)
        if time_ms is not None:
            message["time"] = time_ms
    for node, model in models.running(db, theirs, value):
        found[node]["models"].append(model)
    raised = f"alerts WHERE cleared_ms IS NULL AND {theirs}"
    for node, kind, text, raised_ms in at_once(db, ("node", "kind", "text", "raised_ms"), raised, value):
        found[node]["alerts"].append({"kind": kind, "text": text, "raised_ms": raised_ms})
    return [_entry(row, now_ms) for row in found.values()]


@lru_cache
def _rules(text: str) -> Entry:
    return Rules.model_validate_json(text).model_dump()


def _entry(row: Entry, now_ms: int) -> Entry:
    status, health, rules = row["status"], row["health"], _rules(row["rules"])
    online = not row["offline"] and now_ms - (row["seen_ms"] or 0) < quiet_limit_ms(status)
    phased = [body for body in (row["reading"], health) if body and body.get("phase")]
    results = [model["result"] for model in row["models"] if model["result"]]
    faults, problems = bad_channels(health, results), health.get("problems") or []
    worried = not online or faults or problems or health.get("calibration_due")
    state = "muted" if rules["muted"] else "alert" if row["alerts"] else "warning" if worried else "ok"
    return {
        "node": row["name"],
        "state": "removed" if row["removed"] else state,
        "online": online,
        "last_seen": row["seen_ms"],
        "phase": max(phased, key=lambda body: body["time"])["phase"] if phased else None,
        "backlog": health.get("backlog"),
        "faults": faults,
        "problems": problems,
        **{key: row[key] for key in ("alerts", *COUNTS, "reading", "result", "models", "status", "health")},
        "rules": rules,
    }


def node(db: Db, node_id: int, now_ms: int) -> Entry:
    entry = _entries(db, now_ms, "id = ?", node_id)[0]
    times = [entry[kind]["time"] for kind in ("reading", "result") if entry[kind]]
    return entry | {
        "first_ms": one(db, "SELECT min(time_ms) FROM records WHERE node = ?", node_id),
        "last_ms": max(times, default=None),
        "estimated": _estimated(db, node_id),
        "marks": marks.of_node(db, node_id),
        "cures": marks.cures(db, node_id),
    }


def set_removed(db: Db, node_id: int, removed: bool) -> None:
    """Take a node off the fleet until it is heard again, or put it back. Nothing is deleted."""
    query = "UPDATE nodes SET removed_seen_ms = iif(?, coalesce(seen_ms, 0), NULL) WHERE id = ?"
    db.execute(query, (removed, node_id))


def _estimated(db: Db, node_id: int) -> bool:
    """Whether some records are dated only by when they arrived."""
    return bool(one(db, "SELECT 1 FROM boots WHERE node = ? AND NOT trusted AND place", node_id))
