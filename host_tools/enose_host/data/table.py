"""A file's table as named columns, of numbers or of text."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, compress, count, islice
from pathlib import Path

import numpy as np

from enose.errors import EnoseError
from enose_host.data import layout
from enose_host.data.cells import SAMPLE_ROWS, Cells, Row, text_lines
from enose_host.data.names import role
from enose_host.data.numbers import Numbers, is_text
from enose_host.data.recording import Array

CHUNK_CELLS = 50_000
TEXT_ROLES = ("label", "phase", "id", "date")
Places = dict[str, int]  # columns, by name


@dataclass
class Table:
    lines: Array  # each row's line in the file
    numbers: dict[str, Array]
    texts: dict[str, list[str]]
    notes: list[str] = field(default_factory=list)
    has_header: bool = True


def read_table(path: Path) -> Table:
    cells = Cells(path)
    sample = list(islice(cells.rows, SAMPLE_ROWS))
    found = layout.find(sample)
    sample = sample[found.first :]
    named = {name: place for place, name in enumerate(found.names) if name}
    numeric = {n: place for n, place in named.items() if found.numeric[place] and role(n) not in TEXT_ROLES}
    texts = {name: place for name, place in named.items() if name not in numeric}
    has_header = found.header is not None
    if sample and (tidy := _read_tidy(path, cells.separator, sample[0][0], len(found.names), numeric, texts)):
        return replace(tidy, has_header=has_header)
    numbers = Numbers(
        [row[i] for _, row in sample for i in numeric.values() if i < len(row)], cells.separator
    )
    notes: list[str] = []
    table = _read_rows(_even_rows(chain(sample, cells.rows), found, cells, notes), numbers, numeric, texts)
    return replace(table, notes=notes, has_header=has_header)


def _read_tidy(
    path: Path, separator: str, first_line: int, width: int, numeric: Places, texts: Places
) -> Table | None:
    """numpy's parser is several times faster, but takes only a flawless table."""
    if not separator:
        return None
    places = set(numeric.values())
    kinds = [(str(place), float if place in places else object) for place in range(width)]
    counter = count(1)
    lines = compress(islice(text_lines(path), first_line - 1, None), counter)  # passes and counts every line
    try:
        rows = np.loadtxt(lines, kinds, comments=None, delimiter=separator, quotechar='"', ndmin=1)
    except ValueError:
        return None
    if len(rows) != next(counter) - 1:
        return None  # it passed over empty lines, so errors would name the wrong ones
    return Table(
        first_line + np.arange(len(rows)),
        {name: rows[str(place)] for name, place in numeric.items()},
        {name: [cell.strip() for cell in rows[str(place)]] for name, place in texts.items()},
    )


def _read_rows(rows: Iterator[Row], numbers: Numbers, numeric: Places, texts: Places) -> Table:
    lines, parts = [], {name: [np.empty(0)] for name in numeric}
    words: dict[str, list[str]] = {name: [] for name in texts}
    while chunk := list(islice(rows, CHUNK_CELLS // (len(numeric) + len(texts)) + 1)):
        numbered = [line for line, _ in chunk]
        columns = list(zip(*(row for _, row in chunk), strict=False))
        lines.append(np.array(numbered))
        for name, place in numeric.items():
            parts[name].append(numbers.convert(columns[place], numbered, name))
        for name, place in texts.items():
            words[name] += map(sys.intern, map(str.strip, columns[place]))
    if not lines:
        raise layout.NoTable("it holds no rows of numbers")
    return Table(np.concatenate(lines), {name: np.concatenate(parts.pop(name)) for name in numeric}, words)


def _even_rows(rows: Iterator[Row], found: layout.Layout, cells: Cells, notes: list[str]) -> Iterator[Row]:
    """Rows of the table's width, without comments or a repeat of the header."""
    width = len(found.names)
    # Trailing cells may be left off only where nothing that counts is lost.
    needed = 1 + max(
        i for i, name in enumerate(found.names) if name and (found.numeric[i] or role(name) != "smell")
    )
    for line, row in rows:
        if row == found.header or (row[0][:1] == "#" and layout.is_comment(row)):
            continue
        if len(row) < needed and line == cells.unfinished_line and not all(map(is_text, row)):
            notes.append(f"line {line}, the last, is unfinished and was left out")
        elif len(row) < needed or (len(row) > width and any(map(str.strip, row[width:]))):
            raise EnoseError(f"line {line} has {len(row)} cells, but the table has {width} columns")
        else:
            yield line, row if len(row) >= width else row + [""] * (width - len(row))
