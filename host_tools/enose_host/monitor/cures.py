"""Cures. One ends where it was ended, or else at the next one, and after CURE_MS at the latest."""

from starlette.exceptions import HTTPException

from enose.types import Table
from enose_host.monitor.database import Db, table
from enose_host.monitor.retention import CURE_MS

MOST_LISTED = 200
EARLY_STAGE_MS = 600_000  # a grower may start the first stage, and only then the cure
# `until_ms` is the last moment that can belong to a cure. `to_ms` is its end, or its last record so far.
CURES = f"""
    SELECT id, node_id, node, text, from_ms, until_ms, ended, iif(ended, until_ms, (
        SELECT coalesce(max(time_ms), from_ms) FROM records
        WHERE records.node = node_id AND time_ms BETWEEN from_ms AND until_ms
    )) AS to_ms FROM (
        SELECT cure.id, cure.node AS node_id, name AS node, text, from_ms, to_ms > from_ms AS ended,
        iif(to_ms > from_ms, to_ms, (
            SELECT coalesce(min(from_ms), cure.from_ms + {CURE_MS}) - 1 FROM marks WHERE kind = 'cure'
            AND node = cure.node AND from_ms > cure.from_ms AND from_ms < cure.from_ms + {CURE_MS}
        )) AS until_ms FROM marks AS cure JOIN nodes ON nodes.id = cure.node WHERE cure.id IN ({{}})
    ) ORDER BY from_ms DESC, id DESC"""
IDS = "SELECT id FROM marks WHERE kind = 'cure'"


def around(db: Db, node: int) -> list[Table]:
    """Return the node's cures and the newest cures of other nodes, newest first."""
    others = f"{IDS} AND node != ?1 ORDER BY from_ms DESC LIMIT ?2"
    return table(
        db, CURES.format(f"{IDS} AND node = ?1 UNION ALL SELECT * FROM ({others})"), node, MOST_LISTED
    )


def newest(db: Db, skip: int) -> list[Table]:
    """Return the fleet's newest cures, each with its `stages` and `notes`."""
    query = CURES.format(f"{IDS} ORDER BY from_ms DESC, id DESC LIMIT ? OFFSET ?")
    return [_with_marks(db, cure) for cure in table(db, query, MOST_LISTED, skip)]


def find(db: Db, cure: int) -> Table:
    if not (found := table(db, CURES.format(f"{IDS} AND id = ?"), cure)):
        raise HTTPException(404, f"there is no cure {cure}")
    return _with_marks(db, found[0])


def _with_marks(db: Db, cure: Table) -> Table:
    query = (
        "SELECT id, kind, from_ms, text, strength FROM marks "
        "WHERE node = ? AND kind = ? AND from_ms BETWEEN ? AND ? ORDER BY from_ms, id"
    )

    def since(kind: str, from_ms: int) -> list[Table]:
        return table(db, query, cure["node_id"], kind, from_ms, cure["until_ms"])

    stages, notes = since("stage", cure["from_ms"] - EARLY_STAGE_MS), since("note", cure["from_ms"])
    return cure | {"stages": stages, "notes": notes}
