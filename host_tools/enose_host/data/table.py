"""The table that every importer gives."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from enose.errors import EnoseError
from enose.model.compatibility import channel_key
from enose_host.data.arrays import Array

MAX_COLUMNS = 5000  # the widest scan that a board may ask for has 2,001
Remark = tuple[int, str]  # a line's number, and its text


class NoTable(EnoseError):
    """The file holds no readings at all. In a folder, such a file is skipped and named."""


@dataclass
class DataTable:
    """Named columns of equal length. A column holds floats, datetime64 values, or strings (as objects)."""

    columns: dict[str, Array]
    lines: Array  # each row's line in the file, for messages
    format: str = "table"
    part: str = ""  # its sheet or device, where a file holds several tables
    part_kind: str = "sheet"  # or "sitting", or "device" where the parts were recorded side by side
    has_header: bool = True
    unnamed: list[str] = field(default_factory=list)  # columns of numbers that the header leaves blank
    added: list[str] = field(default_factory=list)  # columns that the importer made, which `names` skips
    roles: dict[str, str] = field(default_factory=dict)  # those that the format fixes
    units: dict[str, str] = field(default_factory=dict)  # from a row under the header
    titles: dict[str, str] = field(default_factory=dict)  # what the file calls a column with a fixed name
    row_is_sample: bool = False
    period_ms: int | None = None  # where the format states it
    remarks: list[Remark] = field(default_factory=list)  # lines of text between the rows
    notes: list[str] = field(default_factory=list)
    block: Array | None = None  # (columns, rows): the memory that its columns of numbers share, if they do

    def take(self, rows: slice | Array) -> "DataTable":
        """Return a table of these rows."""
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[rows], notes=list(self.notes), block=None)

    def stacked(self, names: list[str]) -> Array:
        """Return these columns of numbers as the rows of one array, without a copy where that is possible."""
        wanted = [self.columns[name] for name in names]
        if self.block is not None:
            places = {row.ctypes.data: place for place, row in enumerate(self.block)}
            found = [places.get(column.ctypes.data, -1) for column in wanted]
            if found[0] >= 0 and found == list(range(found[0], found[0] + len(found))):
                return self.block[found[0] : found[-1] + 1]
        return np.array(wanted)

    def find(self, name: str) -> str | None:
        """Return the column with this name in any case, as the table spells it."""
        key = channel_key(name)
        return (
            name
            if name in self.columns
            else next((own for own in self.columns if channel_key(own) == key), None)
        )


def is_numeric(column: Array) -> bool:
    return column.dtype.kind == "f"


def as_text(column: Array) -> Array:
    """Return any column as strings. A missing value is an empty string."""
    if column.dtype.kind == "O":
        return column
    values, places = np.unique(column, return_inverse=True)
    texts = ["" if np.isnan(value) else str(value).removesuffix(".0") for value in values]
    return np.array(texts, object)[places]


def unguarded(cell: str) -> str:
    """Remove the quote that stops a spreadsheet from running a text such as `+2 racks` as a formula."""
    return re.sub(r"^'(?=\s*[-=+@])", "", cell)


def run_starts(column: Array) -> Array:
    """Return the first row of each run of equal values."""
    return np.flatnonzero(np.r_[True, column[1:] != column[:-1]][: len(column)])


def mapped(column: Array, change: Callable[[str], str], dtype: type = object) -> Array:
    """Apply `change` to a column of strings, once for each distinct string."""
    starts = run_starts(column)
    changed = {cell: change(cell) for cell in dict.fromkeys(column[starts])}
    runs: Array = np.array([changed[cell] for cell in column[starts]], dtype)
    return np.repeat(runs, np.diff(starts, append=len(column)))


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number the repeats of a name: `mix`, `mix_2`. Empty names stay empty."""
    names = list(names)
    check_width(len(names))
    taken, seen = {channel_key(name) for name in names}, dict[str, int]()
    for place, name in enumerate(names):
        key = channel_key(name)
        if key and key in seen:
            while channel_key(names[place]) in taken:
                seen[key] += 1
                names[place] = f"{name}_{seen[key]}"
            taken.add(channel_key(names[place]))
        seen.setdefault(key, 1)
    return names


def check_width(count: int) -> None:
    if count > MAX_COLUMNS:
        raise EnoseError(f"it has {count:,} columns, and the limit is {MAX_COLUMNS:,}: is a row a sample?")
