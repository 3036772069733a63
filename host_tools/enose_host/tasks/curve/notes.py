"""A curer's notes: what they smelled, and when each stage began."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from enose.errors import EnoseError
from enose_host.data import times
from enose_host.data.arrays import Array
from enose_host.data.importers.formats import read_text_table
from enose_host.data.names import role, words
from enose_host.data.numbers import Numbers, is_number
from enose_host.data.table import DataTable, NoTable
from enose_host.durations import DAY_S

MOST_NOTES = 1000
WORDS = ("note", "stage", "strength")
SPREADSHEET_DAYS = (36_000, 73_000)  # the years 1998 to 2099


@dataclass(frozen=True)
class Note:
    hours: float  # into the log
    words: str
    stage: str
    strength: float  # NaN where none was given


def read(path: Path, start_s: float | None, span_h: float | None) -> list[Note]:
    """Read a table with `hours` or `time`, and any of `note`, `stage` and `strength`.

    The notes must lie within a day of the log's `span_h` hours, unless that is None.
    """
    try:
        return _notes(read_text_table(path, _is_header), start_s, span_h)
    except NoTable:
        raise EnoseError(
            f"{path} needs a header with `hours` or `time`, and `note`, `stage` or `strength`. "
            f"It must have 1 to {MOST_NOTES} notes"
        ) from None
    except EnoseError as error:
        raise EnoseError(f"{path}: {error}") from None


def _kind(name: str) -> str:
    """Return what a column holds, from a name such as `Notes` or `Strength (1-5)`."""
    first = "".join(words(name)[:1]).removesuffix("s")
    if first in (*WORDS, "hour"):
        return first
    if role(name) == "time" and times.named_unit(name) == 3600:
        return "hour"
    return role(name) if role(name) in ("time", "date") else ""


def _is_header(cells: list[str]) -> bool:
    kinds = set(map(_kind, cells))
    return bool(kinds & {"hour", "time", "date"} and kinds & {*WORDS})


def _notes(table: DataTable, start_s: float | None, span_h: float | None) -> list[Note]:
    if len(table.lines) > MOST_NOTES:
        raise EnoseError(f"it must have 1 to {MOST_NOTES} notes")
    columns = {_kind(name): column for name, column in reversed(table.columns.items())}
    if "hour" in columns:
        hours = _numbers(columns["hour"], table.lines, "hours")
    elif start_s is None:
        raise EnoseError("it gives times, and the log has none: give `hours` from its start instead")
    else:
        hours = (_seconds(columns, table.lines, start_s) - start_s) / 3600
    is_placed = np.isfinite(hours) if span_h is None else np.abs(hours - span_h / 2) <= span_h / 2 + 24
    for row in np.flatnonzero(~is_placed)[:1]:
        where = "" if span_h is None else f" within a day of the log's {span_h:.0f} hours"
        raise EnoseError(f"line {table.lines[row]} has no time{where}")
    empty = np.full(len(hours), "", object)
    strengths = _numbers(columns.get("strength", empty), table.lines, "strength").tolist()
    found = map(Note, hours.tolist(), columns.get("note", empty), columns.get("stage", empty), strengths)
    return sorted(found, key=lambda note: note.hours)


def _numbers(cells: Array, lines: Array, name: str) -> Array:
    return Numbers(cells.tolist(), ";").convert(cells.tolist(), lines.tolist(), name)


def _seconds(columns: dict[str, Array], lines: Array, start_s: float) -> Array:
    """Add up the date and the time, of which each may be text or a spreadsheet's number."""
    parts = [columns[kind] for kind in ("date", "time") if kind in columns]
    if not is_number(parts[0][0]):
        cells = parts[0] + " " + parts[1] if len(parts) > 1 else parts[0]
        return times.from_text(cells.tolist(), lines, start_s)
    numbers = _numbers(parts[0], lines, "time")
    is_days = SPREADSHEET_DAYS[0] < numbers[0] < SPREADSHEET_DAYS[1] and times.unix_unit(start_s)
    seconds = times.from_spreadsheet(numbers) if is_days else numbers * (times.unix_unit(numbers[0]) or 1)
    if len(parts) > 1 and is_number(parts[1][0]):
        return seconds + _numbers(parts[1], lines, "time") * DAY_S
    return seconds + times.from_text(parts[1].tolist(), lines) % DAY_S if len(parts) > 1 else seconds
