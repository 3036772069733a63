"""A curer's notes: what they smelled, and when each stage began."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from enose.errors import EnoseError
from enose.types import Table
from enose_host.data import times
from enose_host.data.arrays import Array
from enose_host.data.importers.formats import read_text_table
from enose_host.data.names import role, words
from enose_host.data.numbers import Numbers, is_number
from enose_host.data.recording import Recording
from enose_host.data.table import DataTable, NoTable, mapped, run_starts, unguarded
from enose_host.durations import DAY_S

MOST_NOTES = 1000
MOST_STAGE_CHANGES = 60  # a label column with more does not hold stages
MARGIN_H = 24  # a note this near to a log still belongs to it
WORDS = ("note", "stage", "strength")
SPREADSHEET_DAYS = (36_000, 73_000)  # the years 1998 to 2099


@dataclass(frozen=True)
class Note:
    hours: float  # into the log
    words: str
    stage: str
    strength: float  # NaN where none was given

    def as_json(self) -> Table:
        strength = None if np.isnan(self.strength) else float(self.strength)
        return {
            "hours": round(self.hours, 2) or 0.0,
            "note": self.words,
            "stage": self.stage,
            "strength": strength,
        }


def read(path: Path, start_s: float | None) -> list[Note]:
    """Read a table with `hours` or `time`, and any of `note`, `stage` and `strength`."""
    try:
        return _notes(read_text_table(path, _is_header), start_s)
    except NoTable:
        raise EnoseError(
            f"{path} needs a header with `hours` or `time`, and `note`, `stage` or `strength`. "
            f"It must have 1 to {MOST_NOTES} notes"
        ) from None
    except EnoseError as error:
        raise EnoseError(f"{path}: {error}") from None


def within(notes: list[Note], span_h: float) -> list[Note]:
    """Return the notes that belong to a log of this length. One file may hold the notes of many cures."""
    return [note for note in notes if -MARGIN_H <= note.hours <= span_h + MARGIN_H]


def in_columns(log: Recording) -> list[Note]:
    """Return the notes in the `note` and `strength` columns of a joined log."""
    hours, texts = np.asarray(log.time_s) / 3600, np.asarray(log.row_notes)
    strengths = log.other_numbers["strength"]
    rows = np.flatnonzero((texts != "") | ~np.isnan(strengths))
    rows = rows[np.isin(rows, np.r_[run_starts(texts), run_starts(np.nan_to_num(strengths, nan=np.inf))])]
    return [Note(hours[row], unguarded(texts[row]), "", strengths[row]) for row in rows]


def in_labels(log: Recording) -> list[Note]:
    """Return a note for the start of each stage in the label column of a joined log."""
    hours, labels = np.asarray(log.time_s) / 3600, np.asarray(log.row_labels)
    rows = np.flatnonzero(labels != "")
    rows = rows[run_starts(labels[rows])]
    return [Note(hours[row], "", labels[row], np.nan) for row in rows if len(rows) <= MOST_STAGE_CHANGES]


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


def _notes(table: DataTable, start_s: float | None) -> list[Note]:
    if len(table.lines) > MOST_NOTES:
        raise EnoseError(f"it must have 1 to {MOST_NOTES} notes")
    columns = {_kind(name): column for name, column in reversed(table.columns.items())}
    if "hour" in columns:
        hours = _numbers(columns["hour"], table.lines, "hours")
    elif start_s is None:
        raise EnoseError("it gives times, and the log has none: give `hours` from its start instead")
    else:
        hours = (_seconds(columns, table.lines, start_s) - start_s) / 3600
    for row in np.flatnonzero(~np.isfinite(hours))[:1]:
        raise EnoseError(f"line {table.lines[row]} has no time")
    empty = np.full(len(hours), "", object)
    strengths = _numbers(columns.get("strength", empty), table.lines, "strength").tolist()
    texts, stages = (mapped(columns.get(name, empty), unguarded) for name in ("note", "stage"))
    found = map(Note, hours.tolist(), texts, stages, strengths)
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
