"""What is known of each node now."""

from functools import lru_cache

from pydantic_core import from_json

from enose.types import Table
from enose_host.monitor import boot_edits, marks, models
from enose_host.monitor.alerts import Rules, bad_channels, quiet_limit_ms
from enose_host.monitor.database import Db, at_once, one

STATES = ("alert", "warning", "ok", "muted", "removed")
COUNTS = ("readings", "results", "repeats", "missing")
COLUMNS = ("id", "name", "origin", "seen_ms", "offline", "rules", "removed", *COUNTS)


def nodes(db: Db, now_ms: int, removed: bool = False) -> list[Table]:
    """List the fleet's nodes, or the removed ones. Nodes in trouble come first."""
    entries = _entries(db, now_ms, "removed = ?", removed)
    return sorted(entries, key=lambda entry: (STATES.index(entry["state"]), entry["node"].casefold()))


def _entries(db: Db, now_ms: int, which: str, value: int) -> list[Table]:
    found: dict[int, Table] = {}
    for row in at_once(db, COLUMNS, f"nodes WHERE {which}", value):
        unheard: Table = {"status": {}, "health": {}, "reading": None, "result": None}
        found[row[0]] = dict(zip(COLUMNS, row, strict=True), **unheard, alerts=[], models=[])
    theirs = f"node IN (SELECT id FROM nodes WHERE {which})"
    latest = at_once(db, ("node", "kind", "time_ms", "body"), f"latest WHERE {theirs}", value)
    for node, kind, time_ms, body in latest:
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
def _rules(text: str) -> Table:
    return Rules.model_validate_json(text).model_dump()


def _entry(row: Table, now_ms: int) -> Table:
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
        "origin": row["origin"] or "sensors",
        "online": online,
        "last_seen": row["seen_ms"],
        "phase": max(phased, key=lambda body: body["time"])["phase"] if phased else None,
        "backlog": health.get("backlog"),
        "faults": faults,
        "problems": problems,
        **{key: row[key] for key in ("alerts", *COUNTS, "reading", "result", "models", "status", "health")},
        "rules": rules,
    }


def node(db: Db, node_id: int, now_ms: int) -> Table:
    entry = _entries(db, now_ms, "id = ?", node_id)[0]
    times = [entry[kind]["time"] for kind in ("reading", "result") if entry[kind]]
    return entry | {
        "first_ms": one(db, "SELECT min(time_ms) FROM records WHERE node = ?", node_id),
        "last_ms": max(times, default=None),
        "estimated": _estimated(db, node_id),
        "boots": boot_edits.newest(db, node_id),
        "marks": marks.of_node(db, node_id),
        "cures": marks.cures(db, node_id),
    }


def delete_boot(db: Db, node_id: int, boot: str, now_ms: int) -> None:
    entry = _entries(db, now_ms, "id = ?", node_id)[0]
    running = (entry["health"] or entry["reading"] or {}).get("boot") if entry["online"] else None
    boot_edits.delete(db, node_id, boot, str(running))


def set_removed(db: Db, node_id: int, removed: bool) -> None:
    """Take a node off the fleet until it is heard again, or put it back. Nothing is deleted."""
    query = "UPDATE nodes SET removed_seen_ms = iif(?, coalesce(seen_ms, 0), NULL) WHERE id = ?"
    db.execute(query, (removed, node_id))


def _estimated(db: Db, node_id: int) -> bool:
    """Whether some records are dated only by when they arrived."""
    return bool(one(db, "SELECT 1 FROM boots WHERE node = ? AND NOT trusted AND place", node_id))
