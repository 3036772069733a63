"""A curer's notes: what they smelled, and when each stage began."""

import csv
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from enose.errors import EnoseError
from enose_host.data import times
from enose_host.data.cells import text_lines
from enose_host.data.numbers import MISSING

MOST_NOTES = 1000
COLUMNS = ("hours", "time", "note", "stage", "strength")


@dataclass(frozen=True)
class Note:
    hours: float  # into the log
    words: str
    stage: str
    strength: float  # NaN where none was given


def read(path: Path, start_s: float | None, span_h: float) -> list[Note]:
    """A table with `hours` or `time`, and any of `note`, `stage` and `strength`."""
    lines, columns = _columns(path)
    if "hours" in columns:
        hours = _numbers(columns["hours"], lines, path)
    elif start_s is None:
        raise EnoseError(f"{path} gives times, and the log has none: give `hours` from its start instead")
    else:
        hours = (_seconds(columns["time"], lines, path) - start_s) / 3600
    for row in np.flatnonzero(~(np.abs(hours - span_h / 2) <= span_h / 2 + 24))[:1]:
        raise EnoseError(
            f"{path}: line {lines[row]} has no time within a day of the log's {span_h:.0f} hours"
        )
    empty = [""] * len(lines)
    strengths = _numbers(columns.get("strength", empty), lines, path).tolist()
    found = map(Note, hours.tolist(), columns.get("note", empty), columns.get("stage", empty), strengths)
    return sorted(found, key=lambda note: note.hours)


def _rows(path: Path) -> list[tuple[int, list[str]]]:
    """The header decides the separator, since prose is full of commas and spaces."""
    try:
        header = next(text_lines(path), "")
        reader = csv.reader(text_lines(path), delimiter=max(",;\t", key=header.count))
        return list(
            islice(((reader.line_num, row) for row in reader if "".join(row).strip()), MOST_NOTES + 2)
        )
    except (EnoseError, csv.Error):
        raise EnoseError(f"{path} is not a table of text. In a spreadsheet, save it as CSV UTF-8") from None


def _columns(path: Path) -> tuple[list[int], dict[str, list[str]]]:
    rows = _rows(path)
    names = [name.strip().lower().removesuffix("s") for name in rows[0][1]] if rows else []
    names = ["hours" if name == "hour" else name for name in names]
    if not ({"hours", "time"} & {*names} and {"note", "stage", "strength"} & {*names}):
        raise EnoseError(f"{path} needs a header with `hours` or `time`, and `note`, `stage` or `strength`")
    if not 1 < len(rows) <= MOST_NOTES + 1:
        raise EnoseError(f"{path} must have 1 to {MOST_NOTES} notes")
    for line, row in rows:
        if any(map(str.strip, row[len(names) :])):
            raise EnoseError(f"{path}: line {line} has too many cells: put a note that has commas in quotes")
    used = {name: i for i, name in enumerate(names) if name in COLUMNS}
    columns = {n: [row[i].strip() if i < len(row) else "" for _, row in rows[1:]] for n, i in used.items()}
    return [line for line, _ in rows[1:]], columns


def _numbers(cells: list[str], lines: list[int], path: Path) -> np.ndarray:
    numbers = []
    for cell, line in zip(cells, lines, strict=True):
        try:
            numbers.append(np.nan if cell.lower() in MISSING else float(cell.replace(",", ".")))
        except ValueError:
            raise EnoseError(f"{path}: line {line} has {cell!r} where a number should be") from None
    return np.array(numbers)


def _seconds(cells: list[str], lines: list[int], path: Path) -> np.ndarray:
    if cells[0].replace(".", "", 1).isdigit():
        return times.from_numbers(_numbers(cells, lines, path), "time")
    try:
        return times.from_text(cells, np.array(lines))
    except EnoseError as error:
        raise EnoseError(f"{path}: {error}") from None
