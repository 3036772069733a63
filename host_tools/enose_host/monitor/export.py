"""CSV files: readings, results, notes, cures, and labelled stretches as recordings that `train` reads."""

import csv
import io
import math
import sqlite3
import struct
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice, pairwise

from pydantic_core import from_json

from enose.model.compatibility import channel_key
from enose.types import Table
from enose_host.durations import HOUR_MS
from enose_host.monitor import marks
from enose_host.monitor.database import LAST_MS, Db
from enose_host.monitor.messages import PHASES, dumps
from enose_host.monitor.outputs import LABEL_MARK
from enose_host.monitor.retention import MARGIN_MS
from enose_host.monitor.series import layout_of

EPOCH = datetime(1970, 1, 1)
BASELINE, SAMPLE = PHASES.index("baseline"), PHASES.index("sample")
RESULT_FIELDS = (
    "status",
    "label",
    "best",
    "confidence",
    "final",
    "quality",
    "failed",
    "model",
    "candidates",
    "reason",
)
CHUNK_ROWS = 2000
Spans = list[tuple[int, int]]
OF_KIND = "FROM records CROSS JOIN layouts ON layouts.id = layout"
IN_SPAN = "WHERE records.node = ? AND time_ms BETWEEN ? AND ? AND kind = ?"


def as_bytes(lines: Iterator[str]) -> Iterator[bytes]:
    while chunk := "".join(islice(lines, CHUNK_ROWS)):
        yield chunk.encode()


def _line(cells: Iterable[object]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(map(_cell, cells))
    return text.getvalue()


def _cell(value: object) -> object:
    """Put a quote before text that a spreadsheet would run as a formula."""
    value = dumps(value) if isinstance(value, list | dict | bool) else value
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value


def _stamp(time_ms: int) -> str:
    return (EPOCH + timedelta(milliseconds=time_ms)).isoformat(timespec="milliseconds") + "Z"


def _header(fixed: list[str], channels: Iterable[str], last: Sequence[str] = ()) -> str:
    """Return the header line. A name that is already taken, ignoring case, gets a `_` at its end."""
    taken = {channel_key(name): name for name in (*fixed, *last)}
    for name in channels:
        while channel_key(name) in taken:
            name += "_"
        taken[channel_key(name)] = name
    return _line([*fixed, *list(taken.values())[len(fixed) + len(last) :], *last])


class Columns:
    """All the channels in some spans of time. Records have different ones if the rig was changed."""

    def __init__(self, db: Db, node: int, kind: str, spans: Iterable[tuple[int, int]]) -> None:
        query = f"SELECT DISTINCT layout {OF_KIND} {IN_SPAN}"
        used = {layout for span in spans for (layout,) in db.execute(query, (node, *span, kind))}
        self.layouts = {layout: layout_of(db, layout)[1] for layout in sorted(used)}
        self.names = list(dict.fromkeys(name for names in self.layouts.values() for name in names))

    def cells(self, layout: int, numbers: bytes) -> str:
        """Return a record's values, each after a comma. JSON writes numbers faster than `csv` does."""
        names = self.layouts[layout]
        values: Sequence[float | None] = struct.unpack(f"<{len(names)}d", numbers)
        if names != self.names:
            values = list(map(dict(zip(names, values, strict=True)).get, self.names))
        return f",{dumps(values)[1:-1]}".replace("null", "") if values else ""


def _records(db: Db, node: int, kind: str, from_ms: int, to_ms: int) -> sqlite3.Cursor:
    """Return the records in the order in which they were made, even if the clock stepped back."""
    return db.execute(
        f"SELECT time_ms, phase, place, seq, layout, numbers, rest {OF_KIND} "
        f"CROSS JOIN boots ON boots.id = boot {IN_SPAN} ORDER BY place, max(seq, -1), time_ms",
        (node, from_ms, to_ms, kind),
    )


def readings(db: Db, node: int, from_ms: int, to_ms: int) -> Iterator[str]:
    """Yield a line for each reading. `boot` counts the node's starts from 1."""
    columns = Columns(db, node, "reading", [(from_ms, to_ms)])
    yield _header(["time", "boot", "seq", "phase"], columns.names)
    for time_ms, phase, boot, seq, layout, numbers, _ in _records(db, node, "reading", from_ms, to_ms):
        yield f"{_place(time_ms, boot, seq)},{PHASES[phase or SAMPLE]}{columns.cells(layout, numbers)}\r\n"


def results(db: Db, node: int, from_ms: int, to_ms: int) -> Iterator[str]:
    """Yield a line for each result. Each output has a column, named by its key."""
    columns = Columns(db, node, "result", [(from_ms, to_ms)])
    keys = dict.fromkeys(name.partition(LABEL_MARK)[0] for name in columns.names)
    names = [*(key for key in keys if key not in RESULT_FIELDS), *RESULT_FIELDS]
    yield _header(["time", "boot", "seq"], names)
    for time_ms, _, boot, seq, layout, numbers, rest in _records(db, node, "result", from_ms, to_ms):
        cells = {key: value for key, value in from_json(rest or "{}").items() if key in RESULT_FIELDS}
        for name, (value,) in zip(columns.layouts[layout], struct.iter_unpack("<d", numbers), strict=True):
            key, mark, label = name.partition(LABEL_MARK)
            cells[key] = label if mark else None if math.isnan(value) else value
        yield f"{_place(time_ms, boot, seq)},{_line(map(cells.get, names))}"


def _place(time_ms: int, boot: int, seq: int) -> str:
    return f"{_stamp(time_ms)},{boot},{seq if seq >= 0 else ''}"


def notes(db: Db, node: int, from_ms: int, to_ms: int) -> Iterator[str]:
    """Yield the notes and the starts of cures. Stages and strengths have columns if there are any."""
    found = [one for one in marks.of_node(db, node) if from_ms <= one["from_ms"] <= to_ms]
    width = 4 if any(one["kind"] == "stage" or one["strength"] is not None for one in found) else 2
    yield _line(["time", "note", "stage", "strength"][:width])
    for mark in found:
        if mark["kind"] != "label":
            words = ["", mark["text"]] if mark["kind"] == "stage" else [mark["text"], ""]
            yield _line([_stamp(mark["from_ms"]), *words, mark["strength"]][:width])


def cure(db: Db, about: Table) -> Iterator[str]:
    """Yield a cure's readings. `label` has the stage, and each note stands in the first row after it."""
    node, span = about["node_id"], (about["from_ms"], about["to_ms"])
    columns = Columns(db, node, "reading", [span])
    said = deque(sorted(about["notes"] + about["stages"], key=lambda mark: mark["from_ms"]))
    width = 3 if about["stages"] else 2
    yield _header(["time", "phase"], columns.names, ["label", "note", "strength"][-width:])
    stage, plain = "", _line([""] * width)
    rows = _records(db, node, "reading", *span)
    following = rows.fetchone()
    while following:
        (time_ms, phase, _, _, layout, numbers, _), following = following, rows.fetchone()
        words = plain
        if due := _take_due(said, time_ms if following else LAST_MS):
            begun = [mark["text"] for mark in due if mark["kind"] == "stage" and mark["from_ms"] <= time_ms]
            stage = begun[-1] if begun else stage
            note = "; ".join(mark["text"] for mark in due if mark["kind"] == "note" and mark["text"])
            strengths = [mark["strength"] for mark in due if mark["strength"] is not None]
            words = _line([stage, note, strengths[-1] if strengths else None][-width:])
            plain = _line([stage, "", ""][-width:])
        yield f"{_stamp(time_ms)},{PHASES[phase or SAMPLE]}{columns.cells(layout, numbers)},{words}"


def _take_due(said: deque[Table], time_ms: int) -> list[Table]:
    due = []
    while said and said[0]["from_ms"] <= time_ms:
        due.append(said.popleft())
    return due


def last_boots_readings(db: Db, node: int, from_ms: int, to_ms: int) -> list[Table]:
    """Return the readings of the last boot in a span, as the node sent them."""
    query = (
        f"SELECT boot, time_ms, seq, uptime_ms, phase, names, numbers {OF_KIND} {IN_SPAN} ORDER BY time_ms"
    )
    rows = db.execute(query, (node, from_ms, to_ms, "reading")).fetchall()
    return [
        {"time": time_ms, "seq": seq, "uptime_ms": uptime_ms, "phase": PHASES[phase or SAMPLE]}
        | {"values": dict(zip(from_json(names), memoryview(numbers).cast("d"), strict=True))}
        for boot, time_ms, seq, uptime_ms, phase, names, numbers in rows
        if boot == rows[-1][0]
    ]


def recordings(db: Db, node: int, from_ms: int, to_ms: int) -> Iterator[str]:
    """Yield every labelled stretch that touches the span, after the baseline of its first exposure."""
    labels = [
        mark
        for mark in marks.of_node(db, node)
        if mark["kind"] == "label" and mark["to_ms"] >= from_ms and mark["from_ms"] <= to_ms
    ]
    baselines = _baselines(db, node, [mark["from_ms"] for mark in labels])
    stretches = [[*b, (mark["from_ms"], mark["to_ms"])] for mark, b in zip(labels, baselines, strict=True)]
    columns = Columns(db, node, "reading", [span for spans in stretches for span in spans])
    yield _header(["time", "id", "label", "phase"], columns.names)
    for mark, spans in zip(labels, stretches, strict=True):
        about = _line([mark["id"], mark["text"]]).rstrip()
        for span in spans:
            for time_ms, phase, _, _, layout, numbers, _ in _records(db, node, "reading", *span):
                values = columns.cells(layout, numbers)
                yield f"{_stamp(time_ms)},{about},{PHASES[phase or SAMPLE]}{values}\r\n"


def _baselines(db: Db, node: int, starts_ms: list[int]) -> Iterator[Spans]:
    """Yield each stretch's baseline. Stretches of one exposure share it, so it is looked up only once."""
    found: Spans = []
    for earlier_ms, from_ms in pairwise([-1, *starts_ms]):
        least_ms = from_ms - MARGIN_MS
        found = _baseline(db, node, from_ms, earlier_ms, found)
        yield [(max(first, least_ms), last) for first, last in found if last >= least_ms]


def _baseline(db: Db, node: int, from_ms: int, earlier_ms: int, earlier: Spans) -> Spans:
    """Return the span of the baseline that comes before a stretch, if there is one."""
    query = f"SELECT time_ms, phase, boot {OF_KIND} {IN_SPAN} ORDER BY time_ms"
    first = db.execute(query, (node, from_ms, from_ms + 24 * HOUR_MS, "reading")).fetchone()
    if not first or first[1] not in (BASELINE, SAMPLE):
        return []
    times: list[int] = []
    before = (node, from_ms - MARGIN_MS, from_ms - 1, "reading")
    for time_ms, phase, boot in db.execute(f"{query} DESC", before):
        if boot == first[2] and phase == BASELINE:
            times.append(time_ms)
        elif boot != first[2] or times or not phase == first[1] == SAMPLE:
            break
        elif time_ms < earlier_ms:
            return earlier
    return [(times[-1], times[0])] if times else []


TABLES = {"readings": readings, "results": results, "notes": notes, "recordings": recordings}
