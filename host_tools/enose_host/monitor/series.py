"""A node's charts over a span of time, at no more points than a screen can show."""

import numpy as np
from pydantic_core import from_json

from enose.types import Table
from enose_host.data.names import roles
from enose_host.data.recording import Array
from enose_host.durations import HOUR_MS
from enose_host.monitor import models, summaries
from enose_host.monitor.database import Db, table
from enose_host.monitor.messages import PHASES
from enose_host.monitor.outputs import CLASSIFIER_KEY, LABEL_MARK
from enose_host.monitor.summaries import COUNT, FINE_MS, HIGH, LOW, MEAN, PART_MS

FINE_FROM_MS = 2 * HOUR_MS  # from these spans on, summaries give enough points
COARSE_FROM_MS = 36 * HOUR_MS
FEWEST_POINTS = 72
MOST_SERIES = 200
MOST_VERDICTS = 200
Cells = dict[str, Array]  # (points, 4) for each name


def read(db: Db, node: int, from_ms: int, to_ms: int, points: int) -> Table:
    """Return a node's charts. Each point has a low, a high and a mean, so a peak shows at any zoom."""
    step_ms, part_ms = _step(to_ms - from_ms, points)
    from_ms -= from_ms % step_ms  # so that the points stay the same as a live chart moves
    points = (to_ms - from_ms) // step_ms + 1
    to_ms = from_ms + points * step_ms
    found: dict[int, Array] = {}
    span = (db, node, from_ms, to_ms)
    batches = summaries.from_hours(*span, part_ms) if part_ms else summaries.from_records(*span)
    for layout, times, more in batches:
        inside = slice(*np.searchsorted(times, [from_ms, to_ms]))
        if inside.start < inside.stop and (layout in found or len(found) < MOST_SERIES):
            cells = found.setdefault(layout, summaries.empty(points, more.shape[2]))
            summaries.merge(cells, (times[inside] - from_ms) // step_ms, more[inside])
    channels, curve, phase = _by_name(db, found, points)
    kinds = dict(zip(channels, roles(list(channels)), strict=True))
    return {
        "from_ms": from_ms,
        "step_ms": step_ms,
        "points": points,
        "channels": [{"name": name, "role": kinds[name], **_lists(channels[name])} for name in channels],
        "outputs": [vars(output) for output in models.outputs_by_key(db, node).values()],
        "curve": {key: _lists(cells) for key, cells in curve.items() if LABEL_MARK not in key},
        "labels": _labels(curve),
        "phases": [_phase(*cell) for cell in phase[:, :MEAN].tolist()],
        "gaps": _gaps(db, node, from_ms, to_ms, step_ms),
    }


def _step(span_ms: int, points: int) -> tuple[int, int | None]:
    """Return the time between points, and the part length of the summaries to read, or None for records."""
    step_ms = -(-span_ms // points)
    if step_ms < FINE_MS and span_ms < FINE_FROM_MS:
        return step_ms, None
    part_ms = FINE_MS if step_ms < PART_MS and span_ms < COARSE_FROM_MS else PART_MS
    # Use whole hours if they give enough points. Otherwise an hourly cycle makes the means zigzag.
    unit_ms = HOUR_MS if span_ms >= FEWEST_POINTS * HOUR_MS else part_ms
    return -(-step_ms // unit_ms) * unit_ms, part_ms


def layout_of(db: Db, layout: int) -> tuple[str, list[str]]:
    kind, names = db.execute("SELECT kind, names FROM layouts WHERE id = ?", (layout,)).fetchone()
    return kind, from_json(names)


def _by_name(db: Db, found: dict[int, Array], points: int) -> tuple[Cells, Cells, Array]:
    """Merge the layouts into the channels, the models' outputs and the phase."""
    named: dict[str, Cells] = {"reading": {}, "result": {}}
    phase, every = summaries.empty(points, 1), np.arange(points)
    for layout, cells in found.items():
        kind, names = layout_of(db, layout)
        for column, name in enumerate(names):
            if name in named[kind] or len(named[kind]) < MOST_SERIES:
                into = named[kind].setdefault(name, summaries.empty(points, 1))
                summaries.merge(into, every, cells[:, :, column : column + 1])
        if kind == "reading":
            summaries.merge(phase, every, cells[:, :, -1:])
    channels, curve = ({name: cells[:, :, 0] for name, cells in group.items()} for group in named.values())
    return channels, curve, phase[:, :, 0]


def _lists(cells: Array) -> dict[str, list[float]]:
    """Return the lows, highs and means, with NaN for no value. A summary holds only seven digits."""
    values = np.where(cells[:, COUNT:] > 0, cells[:, :COUNT], np.nan)
    scale = 10 ** (6 - np.floor(np.log10(np.maximum(np.abs(np.nan_to_num(values)), 1e-16))))
    values = np.round(values * scale) / scale
    return {name: values[:, at].tolist() for name, at in (("low", LOW), ("high", HIGH), ("mean", MEAN))}


def _labels(outputs: Cells) -> dict[str, list[str | None]]:
    """Return the most frequent label at each point, for each output that is a label."""
    counts: dict[str, Cells] = {}
    for name, cells in outputs.items():
        key, mark, label = name.partition(LABEL_MARK)
        if mark:
            counts.setdefault(key, {})[label] = cells[:, COUNT]
    found = {}
    for key, by_label in counts.items():
        labels, rows = list(by_label), np.column_stack(list(by_label.values()))
        found[key] = [labels[row.argmax()] if row.any() else None for row in rows]
    return found


def _phase(low: float, high: float) -> str | None:
    """Return a point's phase, or None if it has no reading."""
    return PHASES[int(low)] if low == high else "mixed" if low < high else None


def _gaps(db: Db, node: int, from_ms: int, to_ms: int, step_ms: int) -> list[Table]:
    return table(
        db,
        "SELECT min(from_ms) AS from_ms, max(to_ms) AS to_ms, total(last_seq - first_seq + 1) AS missing "
        "FROM gaps WHERE node = ? AND to_ms >= ? AND from_ms < ? GROUP BY to_ms / ?",
        *(node, from_ms, to_ms, step_ms),
    )


def verdicts(db: Db, node: int, from_ms: int, to_ms: int) -> list[Table]:
    """Return the newest final verdicts in the span, newest first. Each output has its own limit."""
    query = (
        "SELECT time_ms, rest FROM records INDEXED BY verdicts WHERE verdict AND node = ? AND time_ms "
        "BETWEEN ? AND ? AND coalesce(json_extract(rest, '$.output'), ?) = ? ORDER BY time_ms DESC LIMIT ?"
    )
    found = [
        from_json(rest) | {"output": key, "time": time_ms}
        for key, output in models.outputs_by_key(db, node).items()
        if output.type == "verdict"
        for time_ms, rest in db.execute(query, (node, from_ms, to_ms, CLASSIFIER_KEY, key, MOST_VERDICTS))
    ]
    return sorted(found, key=lambda verdict: -verdict["time"])
