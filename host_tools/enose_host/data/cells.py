"""A text table or a workbook as numbered rows of text cells."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from enose.errors import EnoseError
from enose_host.data.limits import MAX_FILE_BYTES, SAMPLE_ROWS, Row
from enose_host.data.numbers import is_number

SEPARATORS = ("\t", ";", ",", "|", " ")  # a tie goes to the earlier one
SAMPLE_CHARACTERS = 20_000
MAX_LINE_CHARACTERS = 1 << 20


class Cells:
    """Iterates once over the rows that hold anything, without keeping the file in memory."""

    def __init__(self, path: Path) -> None:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise EnoseError("it is over the limit of 1 GiB for one recording: split it")
        self.unfinished_line = 0  # the last line, if nothing ends it
        if path.suffix.lower() == ".xlsx":
            from enose_host.data import workbook

            self.separator, rows = "", workbook.rows(path)
        else:
            lines = self._watched(text_lines(path))
            head = list(islice(lines, SAMPLE_ROWS))
            self.separator = _separator(head)
            rows = _split(chain(head, lines), self.separator)
        self.rows = (row for row in rows if any(map(str.strip, row[1])))

    def _watched(self, lines: Iterator[str]) -> Iterator[str]:
        for number, line in enumerate(lines, 1):
            if line[-1] != "\n":
                self.unfinished_line = number
            yield line


def text_lines(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            while line := file.readline(MAX_LINE_CHARACTERS):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise EnoseError(f"it has a line over the limit of {len(line):,} characters")
                yield line
    except UnicodeDecodeError:
        raise EnoseError("it is not UTF-8 text. In a spreadsheet, save it as CSV UTF-8 or .xlsx") from None


def _separator(head: list[str]) -> str:
    """The one that yields the most numbers, and then the least other text."""
    filled = [line for line in head if line.strip(" \n\t;,|")]
    sample = filled[-max(2, min(8, SAMPLE_CHARACTERS // max(map(len, filled), default=1))) :]

    def score(separator: str) -> tuple[int, int]:
        cells = [cell for _, row in _split(sample, separator) for cell in row if cell.strip()]
        numbers = sum(map(is_number, cells))
        return numbers, numbers - len(cells)

    present = [mark for mark in SEPARATORS if mark in "".join(sample)] or [","]
    return max(present, key=score) if len(present) > 1 else present[0]


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in filter(None, reader):
            yield reader.line_num, cells
    except csv.Error as error:
        raise EnoseError(f"line {reader.line_num} is not a table row: {error}") from None
