"""Choosing the importer for a file, by its suffix and its first lines."""

import re
from collections.abc import Callable, Iterable
from itertools import chain, islice
from pathlib import Path

from enose.errors import EnoseError
from enose_host.data.importers import (
    delimited,
    home_assistant,
    indexed,
    influx,
    json_lines,
    layout,
    pairs,
    plain,
    text,
)
from enose_host.data.importers.rows import Collector
from enose_host.data.importers.serial_monitor import Wrapping
from enose_host.data.importers.text import Block, Row
from enose_host.data.table import DataTable, NoTable

CAPTURES = (".txt", ".log")  # these may come from a serial line, which can tear a row
TEXT = (".csv", ".tsv", *CAPTURES, ".dat", ".data", ".jsonl", ".ndjson", ".libsvm", ".svm")
WORKBOOKS = (".xlsx", ".xlsm")
JSON = (".json", ".bmerawdata", ".bmespecimen")
SUFFIXES = (*TEXT, *WORKBOOKS, *JSON)
MAX_MEMORY_BYTES = 256 << 20  # for text whose lines must all be in memory at once
WITH_UNITS = re.compile(r"(?:-?[\d.]++ ?[^\d\s,;]{1,5}+[,;\s]*+){2,}")
ADVICE = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "save it as .xlsx or CSV"),
    **dict.fromkeys((".zip", ".gz", ".tar", ".7z", ".rar"), "unpack it"),
    **dict.fromkeys((".parquet", ".mat", ".npy", ".npz", ".h5", ".pkl"), "save it as CSV"),
    ".cbor": "export it from Edge Impulse as JSON",
    ".udf": "import it into BME AI-Studio, and export its specimens",
}


def read(path: Path, sheet: str = "") -> list[DataTable]:
    """Return the tables in a file: one, or one for each sheet or device."""
    suffix = _checked_suffix(path)
    if suffix in WORKBOOKS:
        from enose_host.data.importers import workbook

        return workbook.read(path, sheet, delimited.from_rows)
    if suffix not in JSON and not _starts_a_document(path):
        return [_text(path)]
    from enose_host.data.importers import json_files

    try:
        return json_files.read(path, sheet)
    except json_files.NotJson:
        sample = text.sample(next(text.blocks(path)).lines())
        if suffix in JSON and (len(sample) < 2 or not json_lines.matches(sample)):
            raise
    return [_text(path)]


def read_text_table(path: Path, is_header: Callable[[list[str]], bool]) -> DataTable:
    """Return a small table that may hold no numbers, such as notes. Every column is text."""

    def make_table(rows: Iterable[Row]) -> DataTable:
        rows = list(rows)
        if not (found := layout.find_named(rows, is_header)):
            raise NoTable("it has no such header")
        collector = Collector(found, "")
        collector.add_rows(
            (n, [cell.replace("\xa0", " ") for cell in cells]) for n, cells in rows[found.first :]
        )
        return collector.table()

    if _checked_suffix(path) in WORKBOOKS:
        from enose_host.data.importers import workbook

        return workbook.read(path, "", make_table)[0]
    lines = [line for block in islice(text.blocks(path), 2) for line in block.lines()]
    if any("\ufffd" in line for _, line in lines):
        raise EnoseError(text.NOT_UTF8)
    # The header decides the separator, since prose is full of commas and spaces.
    headers = {mark: layout.find_named(list(text.split(lines[:200], mark)), is_header) for mark in ",;\t|"}
    widths = {mark: len(found.names) if found else 0 for mark, found in headers.items()}
    return make_table(text.split(lines, max(widths, key=lambda mark: widths[mark])))


def _starts_a_document(path: Path) -> bool:
    """Say whether a text file starts as a JSON list of objects, whatever its suffix."""
    with path.open("rb") as file:
        return re.match(rb"\s*\[\s*\{", file.read(100)) is not None


def _checked_suffix(path: Path) -> str:
    if not path.is_file():
        raise EnoseError("it is a folder: name the files in it" if path.is_dir() else "no such file")
    if path.stat().st_size > text.MAX_FILE_BYTES:
        raise EnoseError("it is over the limit of 1 GiB for one recording: split it")
    if advice := ADVICE.get(path.suffix.lower()):
        raise NoTable(f"enose does not read {path.suffix} files: {advice}")
    return path.suffix.lower()


def _text(path: Path) -> DataTable:
    blocks = text.blocks(path)
    head = next(blocks, Block(1, b""))
    try:
        return _from_blocks(path, head, blocks)
    except NoTable:
        if b"\0" in head.data and head.data[:2] in (b"\xff\xfe", b"\xfe\xff"):
            raise EnoseError(text.NOT_UTF8) from None
        lines = text.sample(head.lines())
        if len(lines) > 2 and all(WITH_UNITS.fullmatch(line.strip()[:200]) for line in lines[1:]):
            raise EnoseError(
                f"its numbers have units, as in {lines[-1][:40]!r}. Put them in the header"
            ) from None
        raise


def _from_blocks(path: Path, head: Block, rest: Iterable[Block]) -> DataTable:
    size, is_capture = path.stat().st_size, path.suffix.lower() in CAPTURES
    if size == len(head.data) and not is_capture and (whole := plain.read(head)):
        return whole
    first_lines = head.lines()
    sample = text.sample(first_lines)
    if wrapping := Wrapping(sample):
        sample = text.sample(wrapping.removed(first_lines))
    by_header = (one for one in (influx, home_assistant) if one.matches(first_lines))
    by_rows = (one for one in (json_lines, indexed, pairs) if one.matches(sample))
    importer = next(chain(by_header, by_rows), None)
    if not (wrapping or importer):
        return delimited.read(head, first_lines, iter(rest), size, is_capture)
    if size > MAX_MEMORY_BYTES:
        raise EnoseError(f"it is over the limit of {MAX_MEMORY_BYTES >> 20} MiB for this format: split it")
    lines, is_unfinished = [], False
    for block in chain([head], rest):
        lines += wrapping.removed(block.lines())
        is_unfinished = block.is_unfinished
    if importer:
        table: DataTable = importer.read(lines, is_unfinished)
    else:
        table = delimited.from_lines(lines, is_unfinished, is_capture, bool(wrapping.stamp))
    wrapping.add_times(table)
    return table
