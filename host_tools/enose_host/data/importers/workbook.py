"""Excel workbooks, with a recording on each sheet."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook

from enose.errors import EnoseError
from enose_host.data.importers.text import MAX_FILE_BYTES, Row
from enose_host.data.table import DataTable, NoTable

MAX_CELLS = 20_000_000  # from A1 to the last cell, since an empty cell takes memory too
FREE_CELLS = 1_000_000  # a larger sheet must have a value in one cell of 20
MAX_CELLS_A_VALUE = 20
FILLED_CELL = re.compile(rb"""<(?:\w+:)?c [^>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^>]*(?<!/)>""")


def read(path: Path, sheet: str, make_table: Callable[[Iterable[Row]], DataTable]) -> list[DataTable]:
    """Return a table for each sheet that holds one, or only for the named sheet."""
    tables, notes = [], []
    try:
        _check_sizes(path)
        book = CalamineWorkbook.from_path(path)
        names = [name for name in book.sheet_names if not sheet or name.casefold() == sheet.casefold()]
        if not names:
            raise EnoseError(f"it has no sheet '{sheet}'. Its sheets are {', '.join(book.sheet_names)}")
        for name in names:
            try:
                tables.append(make_table(_rows(book, name)))
            except NoTable as error:
                notes.append(f"skipped the sheet '{name}': {error}")
                continue
            except EnoseError as error:
                raise EnoseError(f"in the sheet '{name}', {error}. --sheet reads one sheet alone") from None
            tables[-1].format, tables[-1].part = "workbook", name
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
        RuntimeError,
    ) as error:
        raise EnoseError(f"it is not a readable workbook: {error}") from None
    if not tables:
        raise NoTable("it holds no rows of numbers")
    tables[0].notes += notes
    return tables


def _rows(book: CalamineWorkbook, name: str) -> Iterator[Row]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    for number, row in enumerate(sheet.iter_rows() if sheet.end else (), 1):
        cells = [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row]
        if any(map(str.strip, cells)):
            yield number, cells


def _check_sizes(path: Path) -> None:
    """Measure each sheet before calamine loads it, because calamine keeps its empty cells in memory."""
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_FILE_BYTES:
            raise EnoseError("unpacked, it is over the limit of 1 GiB for one recording: split it")
        for name in archive.namelist():
            if name.lower().endswith(".xml") and "sheet" in name.lower():
                with archive.open(name) as file:
                    _check_sheet(file)


def _check_sheet(file: IO[bytes]) -> None:
    filled, height, letters, rest = 0, 0, {b"A"}, b""
    while chunk := file.read(1 << 20):
        text, _, rest = (rest + chunk).rpartition(b"<")
        rest = b"<" + rest[:1000]
        if cells := FILLED_CELL.findall(text):
            columns, rows = zip(*cells, strict=True)
            filled, height = filled + len(cells), max(height, *map(int, set(rows)))
            letters.update(columns)
    last = max(letters, key=lambda name: (len(name), name))
    area = height * sum((letter - 64) * 26**power for power, letter in enumerate(reversed(last)))
    reach = f"a sheet reaches row {height:,} and column {last.decode()}"
    if area > MAX_CELLS:
        raise EnoseError(
            f"{reach}, over the limit of {MAX_CELLS:,} cells. Delete any stray cell, or save as CSV"
        )
    if area > max(FREE_CELLS, MAX_CELLS_A_VALUE * filled):
        raise EnoseError(f"{reach}, but is almost empty. Delete the stray cell there, or save it as CSV")
