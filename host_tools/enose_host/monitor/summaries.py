"""Lows, highs and means over spans of time. They are stored by the hour, so long charts read few rows."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from enose_host.data.recording import Array
from enose_host.durations import HOUR_MS
from enose_host.monitor.database import Db

PART_MS = 300_000
FINE_MS = 20_000
DENSE_ROWS = 600  # an hour with fewer is read as fast from its records as from fine parts
CHUNK_ROWS = 4000
LOW, HIGH, MEAN, COUNT = range(4)
Batches = Iterator[tuple[int, Array, Array]]  # a layout, times, and a cell for each time
IN_HOUR = f"records WHERE node = ?1 AND time_ms >= ?2 * {HOUR_MS} AND time_ms < (?2 + 1) * {HOUR_MS}"
# The first and last hour of each run of hours that have records but no usable summary.
UNSUMMARISED = """
    SELECT min(hour), max(hour) FROM (
        SELECT hour, hour - row_number() OVER (ORDER BY hour) AS run FROM hours
        WHERE node = ?1 AND hour BETWEEN ?2 AND ?3 AND (stale OR NOT EXISTS (
            SELECT 1 FROM summaries WHERE node = ?1 AND hour = hours.hour AND part_ms = ?4
        ))
    ) GROUP BY run"""


def empty(parts: int, columns: int) -> Array:
    """Return empty cells of shape (parts, 4, columns). The 4 are the low, high, mean and count."""
    cells = np.zeros((parts, 4, columns))
    cells[:, :MEAN] = math.nan
    return cells


def merge(cells: Array, places: Array, more: Array) -> None:
    """Add each cell of `more` to the part of `cells` that `places` names. `places` must be sorted."""
    starts = np.flatnonzero(np.diff(places, prepend=-1))
    at = places[starts]
    count = cells[at, COUNT] + np.add.reduceat(more[:, COUNT], starts)
    sums = np.add.reduceat(np.multiply(more[:, MEAN], more[:, COUNT], dtype=float), starts)
    cells[at, LOW] = np.fmin(cells[at, LOW], np.fmin.reduceat(more[:, LOW], starts))
    cells[at, HIGH] = np.fmax(cells[at, HIGH], np.fmax.reduceat(more[:, HIGH], starts))
    cells[at, MEAN] = (cells[at, MEAN] * cells[at, COUNT] + sums) / np.maximum(count, 1)
    cells[at, COUNT] = count


def from_records(db: Db, node: int, from_ms: int, to_ms: int) -> Batches:
    """Read one cell from each record. The last column is the phase."""
    cursor = db.execute(
        "SELECT time_ms, phase, layout, numbers FROM records WHERE node = ? AND time_ms >= ? AND time_ms < ? "
        "ORDER BY time_ms",
        (node, from_ms, to_ms),
    )
    while chunk := cursor.fetchmany(CHUNK_ROWS):
        for layout, rows in _by_layout(chunk).items():
            times, phases, _, blobs = zip(*rows, strict=True)
            numbers = np.frombuffer(b"".join(blobs), "<f8").reshape(len(rows), len(blobs[0]) // 8)
            values = np.column_stack([numbers, phases])
            present = ~np.isnan(values)
            cells = np.stack([values, values, np.where(present, values, 0), present], 1)
            yield layout, np.array(times), cells


def from_hours(db: Db, node: int, from_ms: int, to_ms: int, part_ms: int) -> Batches:
    """Read cells from the summaries, and from the records of hours that have no summary."""
    span, parts = (node, from_ms // HOUR_MS, (to_ms - 1) // HOUR_MS), HOUR_MS // part_ms
    cursor = db.execute(
        "SELECT hour, part_ms, layout, cells FROM summaries JOIN hours USING (node, hour) "
        "WHERE node = ? AND hour BETWEEN ? AND ? AND part_ms = ? AND NOT stale ORDER BY hour",
        (*span, part_ms),
    )
    while chunk := cursor.fetchmany(CHUNK_ROWS // parts):
        for layout, rows in _by_layout(chunk).items():
            hours, _, _, blobs = zip(*rows, strict=True)
            times = (np.array(hours)[:, None] * HOUR_MS + np.arange(parts) * part_ms).ravel()
            yield layout, times, np.frombuffer(b"".join(blobs), "<f4").reshape(len(times), 4, -1)
    for first, last in db.execute(UNSUMMARISED, (*span, part_ms)).fetchall():
        yield from from_records(db, node, max(first * HOUR_MS, from_ms), min((last + 1) * HOUR_MS, to_ms))


def _by_layout(rows: list[Any]) -> dict[int, list[Any]]:
    groups: dict[int, list[Any]] = {}
    for row in rows:
        groups.setdefault(row[2], []).append(row)
    return groups


def summarise(db: Db, node: int, hour: int, now_ms: int) -> None:
    span = (node, hour * HOUR_MS, (hour + 1) * HOUR_MS)
    counts = [n for (n,) in db.execute(f"SELECT count(*) FROM {IN_HOUR} GROUP BY layout", (node, hour))]
    is_dense = counts and sum(counts) >= DENSE_ROWS * max(len(counts) / 2, 1)  # two layouts are usual
    found: dict[tuple[int, int], Array] = {}
    for layout, times, more in from_records(db, *span):
        for part_ms in (PART_MS, FINE_MS) if is_dense else (PART_MS,):
            cells = found.setdefault((part_ms, layout), empty(HOUR_MS // part_ms, more.shape[2]))
            merge(cells, times % HOUR_MS // part_ms, more)
    forget(db, node, hour)
    for key, cells in found.items():
        row = (node, hour, *key, cells.astype("<f4").tobytes())
        db.execute("INSERT INTO summaries VALUES (?, ?, ?, ?, ?)", row)
    if found:
        db.execute("INSERT INTO hours VALUES (?, ?, 0, ?)", (node, hour, now_ms))


def mark_stale(db: Db, node: int, hour: int, now_ms: int) -> None:
    db.execute("REPLACE INTO hours VALUES (?, ?, 1, ?)", (node, hour, now_ms))


def forget(db: Db, node: int, hour: int) -> None:
    for name in ("summaries", "hours"):
        db.execute(f"DELETE FROM {name} WHERE node = ? AND hour = ?", (node, hour))


def catch_up(db: Db, current: dict[int, int | None], now_ms: int) -> Iterator[None]:
    """Summarise one stale hour at each step. Each node's `current` hour is left for later."""
    for node, hour in db.execute("SELECT node, hour FROM hours WHERE stale ORDER BY stored_ms").fetchall():
        if current.get(node) != hour:
            summarise(db, node, hour, now_ms)
            yield
