"""The one sheet of an .xlsx file that holds numbers, as numbered rows of text cells."""

import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from enose.errors import EnoseError
from enose_host.data.limits import MAX_FILE_BYTES, SAMPLE_ROWS, Row
from enose_host.data.numbers import is_number

MAX_CELLS = 20_000_000  # from A1 to the last cell: an empty one takes memory too


def rows(path: Path) -> Iterator[Row]:
    try:
        _check_unpacked_size(path)
        sheet = _table_sheet(CalamineWorkbook.from_path(path))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise EnoseError(f"it is not a readable workbook: {error}") from None
    for number, row in enumerate(sheet.iter_rows() if sheet else (), 1):
        yield number, [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row]


def _check_unpacked_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_FILE_BYTES:
            raise EnoseError("unpacked, it is over the limit of 1 GiB for one recording: split it")


def _table_sheet(book: CalamineWorkbook) -> CalamineSheet | None:
    sheets = [sheet for name in book.sheet_names if (sheet := _sheet(book, name))]
    tables = [sheet for sheet in sheets if _holds_numbers(sheet)]
    if len(tables) > 1:
        names = ", ".join(sheet.name for sheet in tables)
        raise EnoseError(f"its sheets {names} each hold numbers: save one recording a file")
    return next(iter(tables or sheets), None)


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet | None:
    """None if it is empty."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.end is None:
        return None
    height, width = (last + 1 for last in sheet.end)
    if height * width > MAX_CELLS:
        raise EnoseError(
            f"its sheet {name} reaches row {height:,} and column {width:,}, over the limit of "
            f"{MAX_CELLS:,} cells. Delete any stray cell there, or save it as CSV"
        )
    return sheet


def _holds_numbers(sheet: CalamineSheet) -> bool:
    return any(
        sum(is_number(str(cell)) for cell in row) > 1 for row in islice(sheet.iter_rows(), SAMPLE_ROWS)
    )
