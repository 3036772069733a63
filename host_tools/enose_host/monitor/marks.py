"""What people add to a node: notes, the starts of stages, cures, and labelled stretches."""

from itertools import groupby, islice
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, StringConstraints

from enose.errors import EnoseError
from enose.types import Table
from enose_host.data.writer import check_label
from enose_host.monitor.database import LAST_MS, Db, one, table
from enose_host.monitor.messages import PHASES

SAMPLE = PHASES.index("sample")
COLUMNS = "kind, from_ms, to_ms, text, strength"
READINGS = (
    f"SELECT time_ms, phase IN (0, {SAMPLE}), boot FROM records CROSS JOIN layouts ON id = layout "
    "WHERE node = ? AND time_ms BETWEEN ? AND ? AND kind = 'reading' ORDER BY time_ms"
)
Time = Annotated[int, Field(ge=0, le=LAST_MS)]


class Mark(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    kind: Literal["note", "stage", "cure", "label"]
    from_ms: Time
    to_ms: Time | None = None
    text: Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]
    strength: FiniteFloat | None = None


def add(db: Db, node: int, mark: Mark, mark_id: int | None = None) -> int:
    span = mark.from_ms, mark.from_ms if mark.to_ms is None else mark.to_ms
    if not mark.text and (mark.kind != "note" or mark.strength is None):
        raise EnoseError(
            f"the {mark.kind} is blank: type {'some words' if mark.kind == 'note' else 'a name'}"
        )
    if span[1] < span[0]:
        raise EnoseError("the stretch ends before it starts")
    if mark.kind in ("label", "stage"):
        check_label(mark.text)
    if mark.kind == "label":
        span = _label_span(db, node, *span)
    query = f"INSERT INTO marks (id, node, {COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id"
    return one(db, query, mark_id, node, mark.kind, *span, mark.text, mark.strength)


def edit(db: Db, node: int, mark_id: int, changes: Table) -> None:
    """Change only the keys that are given. If that is refused, the transaction keeps the mark as it was."""
    query = f"DELETE FROM marks WHERE id = ? AND node = ? RETURNING {COLUMNS}"
    if not (found := table(db, query, mark_id, node)):
        raise EnoseError("that has been deleted")
    if found[0]["to_ms"] == found[0]["from_ms"]:
        found[0]["to_ms"] = None
    add(db, node, Mark.model_validate(found[0] | changes), mark_id)


def _label_span(db: Db, node: int, from_ms: int, to_ms: int) -> tuple[int, int]:
    """Return a label's span, without the slivers of other exposures that a finger takes in at its ends."""
    rows = groupby(db.execute(READINGS, (node, from_ms, to_ms)), lambda row: row[1:])
    runs = [[row[0] for row in run] for (is_sample, _), run in rows if is_sample]
    if not runs:
        raise EnoseError("this stretch has no readings of the sample phase: make it wider")
    longest = max(runs, key=len)
    if runs[0] is not longest and _is_sliver(db, f"{READINGS} DESC", (node, 0, runs[0][-1]), runs[0]):
        from_ms = runs[1][0]
    if runs[-1] is not longest and _is_sliver(db, READINGS, (node, runs[-1][0], LAST_MS), runs[-1]):
        to_ms = runs[-2][-1]
    query = "SELECT text FROM marks WHERE node = ? AND kind = 'label' AND to_ms >= ? AND from_ms <= ?"
    if other := one(db, query, node, from_ms, to_ms):
        raise EnoseError(f"part of this stretch is already labelled '{other}': change that label first")
    return from_ms, to_ms


def _is_sliver(db: Db, query: str, span: tuple[int, int, int], run: list[int]) -> bool:
    """Whether a run of rows is less than half of its exposure. `query` reads it from the inner end."""
    _, exposure = next(groupby(db.execute(query, span), lambda row: row[1:]))
    return len(list(islice(exposure, 2 * len(run) + 1))) > 2 * len(run)


def remove(db: Db, node: int, mark: int) -> None:
    db.execute("DELETE FROM marks WHERE id = ? AND node = ?", (mark, node))


def of_node(db: Db, node: int) -> list[Table]:
    return table(db, f"SELECT id, {COLUMNS} FROM marks WHERE node = ? ORDER BY from_ms, id", node)
