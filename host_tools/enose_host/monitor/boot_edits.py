"""Listing a history's boots, deleting one, and moving boots to another history."""

from enose.errors import EnoseError
from enose.types import Table
from enose_host.durations import HOUR_MS
from enose_host.monitor import summaries
from enose_host.monitor.database import Db, note_edit, now_ms, one, table

MOST_LISTED = 100


def newest(db: Db, node: int) -> list[Table]:
    """List the newest boots that have records. `number` is the `boot` of the exports."""
    columns = "name AS boot, place AS number, start_ms, last_ms, next_seq AS records"
    query = f"SELECT {columns} FROM boots WHERE node = ? AND place AND name != '' AND NOT deleted"
    return table(db, f"{query} ORDER BY place DESC LIMIT ?", node, MOST_LISTED)


def delete(db: Db, node: int, name: str, running: str) -> None:
    """Delete a boot's records for good. They are not fetched again. `running` is the boot that runs now."""
    boot = one(db, "SELECT id FROM boots WHERE node = ? AND name = ? AND name != ''", node, name)
    if boot is None:
        raise EnoseError(f"this node has no boot '{name[:100]}'")
    if name == running:
        raise EnoseError("this boot is still running: stop or restart the node first")
    theirs = _take_out(db, [boot], node, None)
    for rows in ("records", "gaps", "latest"):
        db.execute(f"DELETE FROM {rows} WHERE {theirs}")
    db.execute("UPDATE boots SET deleted = 1 WHERE id = ?", (boot,))
    note_edit(db)


def move(db: Db, boots: list[int], source: int, target: int) -> None:
    """Move boots, with their records and gaps, to the end of another history."""
    theirs = _take_out(db, boots, source, target)
    for rows in ("records", "gaps", "latest"):
        db.execute(f"UPDATE OR REPLACE {rows} SET node = ? WHERE {theirs}", (target,))
    query = f"SELECT id, place FROM boots WHERE id IN ({_listed(boots)}) ORDER BY place"
    for boot, place in db.execute(query).fetchall():
        place = place and one(db, "SELECT coalesce(max(place), 0) + 1 FROM boots WHERE node = ?", target)
        db.execute("UPDATE boots SET node = ?, place = ? WHERE id = ?", (target, place, boot))
    declared = "SELECT ?, id, declaration FROM models WHERE node = ?"
    db.execute(f"INSERT OR IGNORE INTO models (node, id, declaration) {declared}", (target, source))
    seen = "SELECT seen_ms FROM nodes WHERE id = ?"
    db.execute(f"UPDATE nodes SET seen_ms = coalesce(seen_ms, ({seen})) WHERE id = ?", (source, target))


def _take_out(db: Db, boots: list[int], source: int, target: int | None) -> str:
    """Correct the counts and summaries for boots that leave. Return an SQL condition for their rows."""
    theirs = f"node = {source} AND boot IN ({_listed(boots)})"
    hours = db.execute(
        f"SELECT time_ms / {HOUR_MS}, sum(kind = 'reading'), sum(kind = 'result') "
        f"FROM records CROSS JOIN layouts ON id = layout WHERE {theirs} GROUP BY 1"
    ).fetchall()
    missing = one(db, f"SELECT total(last_seq - first_seq + 1) FROM gaps WHERE {theirs} AND from_ms NOT NULL")
    counts = [sum(hour[1] for hour in hours), sum(hour[2] for hour in hours), int(min(missing, 2**62))]
    for node, sign in [(source, -1), (target, 1)] if target else [(source, -1)]:
        changes = "readings = readings + ?, results = results + ?, missing = max(missing + ?, 0)"
        db.execute(f"UPDATE nodes SET {changes} WHERE id = ?", (*(sign * n for n in counts), node))
        for hour, *_ in hours:
            summaries.mark_stale(db, node, hour, now_ms())
    db.execute(f"UPDATE models SET boot = NULL, time_ms = NULL, result = NULL WHERE {theirs}")
    return theirs


def _listed(ids: list[int]) -> str:
    return ", ".join(map(str, ids))
