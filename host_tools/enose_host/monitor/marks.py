"""What people add to a node: notes, the starts of stages and cures, labelled stretches, and alert rules."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from enose.errors import EnoseError
from enose.types import Table
from enose_host.data.writer import check_label
from enose_host.monitor.alerts import Rules
from enose_host.monitor.database import LAST_MS, Db, one, table
from enose_host.monitor.messages import PHASES
from enose_host.monitor.retention import CURE_MS

MOST_OTHER_CURES = 200
Time = Annotated[int, Field(ge=0, le=LAST_MS)]


class Mark(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    kind: Literal["note", "stage", "cure", "label"]
    from_ms: Time
    to_ms: Time | None = None
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


def add(db: Db, node: int, mark: Mark) -> int:
    to_ms = mark.from_ms if mark.to_ms is None else mark.to_ms
    if to_ms < mark.from_ms:
        raise EnoseError("the stretch ends before it starts")
    if mark.kind == "label":
        check_label(mark.text)
        _check_stretch(db, node, mark.from_ms, to_ms)
    query = "INSERT INTO marks VALUES (NULL, ?, ?, ?, ?, ?) RETURNING id"
    return one(db, query, node, mark.kind, mark.from_ms, to_ms, mark.text)


def _check_stretch(db: Db, node: int, from_ms: int, to_ms: int) -> None:
    query = "SELECT text FROM marks WHERE node = ? AND kind = 'label' AND to_ms >= ? AND from_ms <= ?"
    if other := one(db, query, node, from_ms, to_ms):
        raise EnoseError(f"part of this stretch is already labelled '{other}': delete that label first")
    query = (
        "SELECT 1 FROM records JOIN layouts ON id = layout WHERE node = ? AND time_ms BETWEEN ? AND ? "
        "AND kind = 'reading' AND phase IN (0, ?) LIMIT 1"
    )
    if not one(db, query, node, from_ms, to_ms, PHASES.index("sample")):
        raise EnoseError("this stretch has no readings of the sample phase: make it wider")


def remove(db: Db, node: int, mark: int) -> None:
    db.execute("DELETE FROM marks WHERE id = ? AND node = ?", (mark, node))


def of_node(db: Db, node: int) -> list[Table]:
    return table(db, "SELECT id, kind, from_ms, to_ms, text FROM marks WHERE node = ? ORDER BY from_ms", node)


def cures(db: Db, node: int) -> list[Table]:
    """Return the node's cures and the newest cures of other nodes, newest first.

    A cure ends at its last record before the next cure, and after CURE_MS at the latest.
    """
    return table(
        db,
        """SELECT cure.id, name AS node, text, from_ms, (
            SELECT coalesce(max(time_ms), from_ms) FROM records
            WHERE node = cure.node AND time_ms >= from_ms AND time_ms < (
                SELECT coalesce(min(from_ms), cure.from_ms + ?2) FROM marks WHERE kind = 'cure'
                AND node = cure.node AND from_ms > cure.from_ms AND from_ms < cure.from_ms + ?2
            )
        ) AS to_ms FROM marks AS cure JOIN nodes ON nodes.id = cure.node WHERE cure.id IN (
            SELECT id FROM marks WHERE kind = 'cure' AND node = ?1 UNION ALL SELECT * FROM (
                SELECT id FROM marks WHERE kind = 'cure' AND node != ?1 ORDER BY from_ms DESC LIMIT ?3
            )
        ) ORDER BY from_ms DESC, cure.id DESC""",
        node,
        CURE_MS,
        MOST_OTHER_CURES,
    )


def set_rules(db: Db, node: int, rules: Rules) -> None:
    db.execute("UPDATE nodes SET rules = ? WHERE id = ?", (rules.model_dump_json(), node))
