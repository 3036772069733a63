"""What is known of each node now."""

import re
from typing import NamedTuple

from pydantic_core import from_json

from enose.types import Table
from enose_host.monitor import boot_edits, cures, marks, models
from enose_host.monitor.alerts import book, rules
from enose_host.monitor.alerts.coverage import quiet_limit_ms
from enose_host.monitor.alerts.health import bad_channels
from enose_host.monitor.alerts.kinds import KINDS, RANKS
from enose_host.monitor.database import Db, at_once, one, table
from enose_host.monitor.histories import COUNTS

COLUMNS = ("id", "name", "origin", "seen_ms", "offline", "rules", "removed", "troubles", *COUNTS)
UNWATCHED = ("monitor", "silent", "unwatched", "waiting")
BLIND = {"kind": "monitor", "text": "Not watched: the monitor cannot hear it"}
UNJUDGED = '[{"kind": "waiting", "text": "Not checked yet"}]'


class Watch(NamedTuple):
    """When the nodes were last judged, and whether that still goes on."""

    judged_ms: int
    is_on: bool


def nodes(db: Db, watch: Watch, removed: bool = False) -> list[Table]:
    """List the fleet's nodes, or the removed ones. The gravest trouble comes first."""
    return sorted(_entries(db, watch, "removed = ?", removed), key=_order)


def _order(entry: Table) -> tuple[bool, list[int], str]:
    ranks = [*(RANKS[trouble["kind"]] for trouble in entry["troubles"]), len(RANKS)]
    return (
        entry["state"] == "muted",
        ranks,
        re.sub(r"[0-9]+", lambda n: n[0].zfill(20), entry["node"].casefold()),
    )


def _entries(db: Db, watch: Watch, which: str, value: int) -> list[Table]:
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
    query = f"SELECT node, {book.COLUMNS} FROM alerts WHERE cleared_ms IS NULL AND {theirs} ORDER BY id"
    for alert in table(db, query, value):
        found[alert.pop("node")]["alerts"].append(book.shown(alert))
    return [_entry(row, watch) for row in found.values()]


def _entry(row: Table, watch: Watch) -> Table:
    status, health, own = row["status"], row["health"], rules.shown(row["rules"])
    phased = [body for body in (row["reading"], health) if body and body.get("phase")]
    results = [model["result"] for model in row["models"] if model["result"]]
    is_off = row["removed"] or own["muted"]
    troubles = [] if is_off else _troubles(row, watch)
    state = "alert" if row["alerts"] else "warning" if troubles else "ok"
    return {
        "node": row["name"],
        "state": "removed" if row["removed"] else "muted" if own["muted"] else state,
        "watched": not is_off and not any(trouble["kind"] in UNWATCHED for trouble in troubles),
        "troubles": troubles,
        "origin": row["origin"] or "sensors",
        "online": not row["offline"] and watch.judged_ms - (row["seen_ms"] or 0) < quiet_limit_ms(status),
        "last_seen": row["seen_ms"],
        "phase": max(phased, key=lambda body: body["time"])["phase"] if phased else None,
        "backlog": health.get("backlog"),
        "faults": bad_channels(health, results),
        "problems": health.get("problems") or [],
        **{key: row[key] for key in ("alerts", *COUNTS, "reading", "result", "models", "status", "health")},
        "rules": own,
    }


def _troubles(row: Table, watch: Watch) -> list[Table]:
    found = ([] if watch.is_on else [BLIND]) + from_json(row["troubles"] or UNJUDGED)
    return [one | {"title": KINDS[one["kind"]].title, "level": KINDS[one["kind"]].level} for one in found]


def node(db: Db, node_id: int, watch: Watch) -> Table:
    entry = _entries(db, watch, "id = ?", node_id)[0]
    times = [entry[kind]["time"] for kind in ("reading", "result") if entry[kind]]
    return entry | {
        "first_ms": one(db, "SELECT min(time_ms) FROM records WHERE node = ?", node_id),
        "last_ms": max(times, default=None),
        "estimated": _estimated(db, node_id),
        "boots": boot_edits.newest(db, node_id),
        "marks": marks.of_node(db, node_id),
        "cures": cures.around(db, node_id),
        "lost_models": models.NodeModels(db, node_id).lost(),
    }


def delete_boot(db: Db, node_id: int, boot: str, watch: Watch) -> None:
    entry = _entries(db, watch, "id = ?", node_id)[0]
    running = (entry["health"] or entry["reading"] or {}).get("boot") if entry["online"] else None
    boot_edits.delete(db, node_id, boot, str(running))


def set_removed(db: Db, node_id: int, removed: bool) -> None:
    """Take a node off the fleet until it is heard again, or put it back. Nothing is deleted."""
    query = "UPDATE nodes SET removed_seen_ms = iif(?, coalesce(seen_ms, 0), NULL) WHERE id = ?"
    db.execute(query, (removed, node_id))


def _estimated(db: Db, node_id: int) -> bool:
    """Whether some records are dated only by when they arrived."""
    return bool(one(db, "SELECT 1 FROM boots WHERE node = ? AND NOT trusted AND place", node_id))
