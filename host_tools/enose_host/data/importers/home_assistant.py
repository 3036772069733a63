"""Home Assistant's history, as its CSV download and its REST API give it. Each row is one change of state."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from enose_host.data.importers import text, torn
from enose_host.data.importers.text import Line
from enose_host.data.table import DataTable, NoTable

COLUMNS = ["entity_id", "state", "last_changed"]


def matches(head: Sequence[Line]) -> bool:
    return bool(head) and head[0][1].startswith(",".join(COLUMNS))


def read(lines: Sequence[Line], is_unfinished: bool) -> DataTable:
    """The states stay text, because one entity may have numbers and the next one words."""
    rows = [(line, cells) for line, cells in text.split(lines, ",") if cells[:3] != COLUMNS]
    notes = []
    if is_unfinished and len(rows) > 1 and len(rows[-1][1][-1]) < len(rows[-2][1][-1]):
        notes.append(torn.left_out(rows.pop()[0]))
    table = _table([(line, cells[:3]) for line, cells in rows if len(cells) >= len(COLUMNS)])
    table.remarks = [(line, ",".join(cells)) for line, cells in rows if len(cells) < len(COLUMNS)]
    table.notes = notes
    return table


def from_json(history: list[list[dict[str, Any]]]) -> DataTable:
    """The API gives a list for each entity, and may name the entity only in its first state."""
    states = (
        [one[0]["entity_id"], state["state"], state["last_changed"]] for one in history for state in one
    )
    return _table([(number, list(map(str, cells))) for number, cells in enumerate(states, 1)])


def _table(rows: list[text.Row]) -> DataTable:
    if not rows:
        raise NoTable("it holds no rows of numbers")
    columns = np.array([[cell.strip() for cell in cells] for _, cells in rows], object).T
    return DataTable(dict(zip(COLUMNS, columns, strict=True)), np.array([line for line, _ in rows]))
