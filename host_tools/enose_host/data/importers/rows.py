"""Collecting rows of text cells into a table, and setting aside the lines that are not readings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice

import numpy as np

from enose.errors import EnoseError
from enose_host.data import times
from enose_host.data.arrays import Array
from enose_host.data.importers import layout
from enose_host.data.importers.text import NOISE, Row
from enose_host.data.names import role
from enose_host.data.numbers import Numbers, is_number, is_text, numbers_or_text
from enose_host.data.table import DataTable, NoTable, Remark, distinct_names
from enose_host.wording import counted

CHUNK_CELLS = 50_000
TEXT_ROLES = ("label", "phase", "id", "date", "note")
MAX_TORN_SHARE = 0.1
SUMMARY = re.compile(
    r"(grand )?totals?|sum|mean|average|avg|median|min(imum)?|max(imum)?|st\.?d\.?(ev)?|sd", re.I
)


class Collector:
    """Takes a table's rows in parts, as text or already parsed, and joins them."""

    def __init__(self, found: layout.Layout, separator: str, is_capture: bool = False) -> None:
        """A capture of a serial line may have torn rows. In other files they are an error."""
        self.layout, self.separator, self.is_capture = found, separator, is_capture
        self.width = len(found.names)
        self.places = [i for i, is_numeric in enumerate(found.numeric) if is_numeric]
        self.numeric = [
            is_numeric and role(name) not in TEXT_ROLES
            for name, is_numeric in zip(found.names, found.numeric, strict=True)
        ]
        # Trailing cells may be left off only where nothing that counts is lost.
        others = [i for i, is_numeric in enumerate(found.numeric) if not is_numeric]
        texts = {i for i in others if any(is_text(row[i]) for row in found.sample if i < len(row))}
        self.empty = set(others) - texts  # so far
        counting = (
            i
            for i, n in enumerate(found.names)
            if (n or found.numeric[i]) and (i not in texts or role(n) not in ("smell", "note"))
        )
        self.needed = 1 + max(counting, default=0) if self.places else 1
        cells = [row[i] for row in found.sample for i in self.places if i < len(row) and self.numeric[i]]
        self.numbers = Numbers(cells, separator)
        self.lines: list[Array] = []
        self.parts: list[list[Array]] = [[] for _ in found.names]
        self.above: list[Remark] = []  # titles and boot messages before the first row
        self.remarks: list[Remark] = []
        self.torn: list[Row] = []
        self.notes: list[str] = []

    def add_columns(self, lines: Array, columns: Sequence[Array]) -> None:
        self.lines.append(lines)
        for part, column in zip(self.parts, columns, strict=True):
            part.append(column)

    def add_rows(self, rows: Iterable[Row]) -> None:
        kept = ((line, cells) for line, cells in rows if self._is_plain(cells) or self._keeps(line, cells))
        while chunk := list(islice(kept, CHUNK_CELLS // self.width + 1)):
            lines = [line for line, _ in chunk]
            cells = zip(*(row + [""] * (self.width - len(row)) for _, row in chunk), strict=False)
            columns = [
                self.numbers.convert(column, lines, name or f"column{place + 1}")
                if self.numeric[place]
                else np.array([cell.strip() for cell in column], object)
                for place, (name, column) in enumerate(zip(self.layout.names, cells, strict=False))
            ]
            self.add_columns(np.array(lines), columns)

    def _is_plain(self, cells: list[str]) -> bool:
        """A quick test that most rows pass."""
        if len(cells) != self.width or not self.places or cells == self.layout.header:
            return False
        if self.is_capture:
            return all(is_number(cells[i]) for i in self.places)
        return is_number(cells[self.places[0]]) and is_number(cells[self.places[-1]])

    def _keeps(self, line: int, cells: list[str]) -> bool:
        """Say whether an unusual row is a reading. If it is not, note what it is."""
        if cells == self.layout.header or (self.places and layout.is_units_row(cells, self.places)):
            return False
        if not self.places:
            if any(map(str.strip, cells[self.width :])):
                raise EnoseError(f"line {line} has too many cells: put a text that has commas in quotes")
            return not layout.is_comment(cells) and not cells[0].startswith("```")
        if self._is_remark(cells):
            self._check_not_another_header(line, cells)
            self.remarks.append((line, " ".join(" ".join(cells).split())))
            return False
        extra = [cell for cell in cells[self.width :] if cell.strip()]
        is_long = bool(extra) and not (self.layout.numeric[-1] and all(map(is_text, extra)))
        is_broken = self.is_capture and any(is_text(cells[i]) for i in self.places if i < len(cells))
        if len(cells) < self.needed or is_long or is_broken:
            self.torn.append((line, cells))
            return False
        return True

    def _is_remark(self, cells: list[str]) -> bool:
        filled = [cell.strip() for cell in cells if cell.strip()]
        in_numbers = next(
            (cells[i].strip(" :") for i in self.places if i < len(cells) and cells[i].strip()), ""
        )
        if layout.is_comment(cells) or SUMMARY.fullmatch(in_numbers):
            return True
        if len(filled) == 1 and is_text(filled[0]) and not filled[0][0].isdigit():
            return True
        if any(NOISE.search(cells[i]) for i in self.places if i < len(cells)):
            return True
        texts = sum(is_text(cells[i]) for i in self.places if i < len(cells))
        numbers = sum(is_number(cells[i]) for i in self.places if i < len(cells))
        is_full = len(cells) == self.width and texts + numbers == len(self.places)
        return texts > numbers or (texts == numbers > 0 and not is_full)

    def _check_not_another_header(self, line: int, cells: list[str]) -> None:
        names = [name.lower() for name in self.layout.names if name]
        own = [cell.strip(" #").lower() for cell in cells if cell.strip(" #")]
        is_full = self.separator != " " and len(own) == len(names) > 2 and layout.are_names(cells)
        if own != names and (is_full or len(set(own) & set(names)) > max(1, len(own) / 2)):
            raise EnoseError(f"line {line} is a second header, with other columns. Split the file there")

    def table(self) -> DataTable:
        if not self.lines:
            self.is_capture = False
            self._check_torn(0)
            raise NoTable("it holds no rows of numbers")
        self._drop_totals()
        lines = np.concatenate(self.lines)
        self._check_torn(len(lines))
        table = DataTable({}, lines, has_header=self.layout.header is not None)
        table.remarks, table.notes = self.above + self.remarks, self.notes
        table.units = dict(zip(self.layout.names, self.layout.units, strict=False))
        table.block = np.empty((sum(self.numeric), len(lines)))
        free, channels = iter(table.block), count(1)
        names, columns = list[str](), list[Array]()
        for place, name in enumerate(self.layout.names):
            column = self._joined(place, lines, next(free) if self.numeric[place] else None)
            if name or (np.any(column != "") if column.dtype.kind == "O" else not np.isnan(column).all()):
                names.append(name or self._name(table, place, column, channels))
                columns.append(column)
        table.columns = dict(zip(distinct_names(names), columns, strict=True))
        return table

    def _drop_totals(self) -> None:
        """Set aside last rows such as "Total" or "Mean". A class may be called "average" too."""
        words: list[str] = next(
            (part[-1] for part in self.parts if part[-1].dtype.kind == "O"), np.empty(0, object)
        ).tolist()
        end = len(words)
        while end > 1 and SUMMARY.fullmatch(words[end - 1].rstrip(":")) and words.count(words[end - 1]) == 1:
            end -= 1
        is_class = role(self.layout.names[0]) == "label" and [word.lower() for word in words[end:]] == [
            "average"
        ]
        if end < len(words) and not is_class:
            self.remarks += zip(self.lines[-1][end:].tolist(), words[end:], strict=True)
            for part in (self.lines, *self.parts):
                part[-1] = part[-1][:end]

    def _name(self, table: DataTable, place: int, column: Array, channels: Iterator[int]) -> str:
        """Name a column that has none. Without a header, the columns of numbers are ch1, ch2 and so on."""
        if column.dtype.kind == "f" and not table.has_header:
            return f"ch{next(channels)}"
        if column.dtype.kind == "f":
            table.unnamed.append(f"column{place + 1}")
        return f"column{place + 1}"

    def _joined(self, place: int, lines: Array, out: Array | None) -> Array:
        parts, self.parts[place] = self.parts[place], []
        if any(part.dtype.kind == "M" for part in parts):
            parts = [_as_dates(part, numbers) for part, numbers in zip(parts, self.lines, strict=True)]
        column, name = np.concatenate(parts, out=out), self.layout.names[place]
        if self.places and place in self.empty and role(name) not in TEXT_ROLES:
            return numbers_or_text(column, lines, name, self.separator)
        return column

    def _check_torn(self, rows: int) -> None:
        if not self.torn:
            return
        line, cells = self.torn[0]
        has_noise = any(NOISE.search(remark) for _, remark in self.above + self.remarks)
        if not (self.is_capture or has_noise) or len(self.torn) > 1 + MAX_TORN_SHARE * rows:
            if len(cells) == self.width:
                raise EnoseError(
                    f"line {line} has text among its numbers: {self.separator.join(cells)[:60]!r}"
                )
            raise EnoseError(f"line {line} has {len(cells)} cells, but the table has {self.width} columns")
        self.notes.append(f"left out {counted(len(self.torn), 'torn row')}, the first at line {line}")


def _as_dates(part: Array, lines: Array) -> Array:
    if part.dtype.kind == "M":
        return part
    return np.round(times.from_text(part.tolist(), lines) * 1e6).astype("datetime64[us]")
