"""Parsing a block of flawless rows at speed: with pyarrow for a large file, and otherwise with numpy."""

import io
import re
from collections.abc import Callable
from importlib.util import find_spec

import numpy as np

from enose_host.data.arrays import Array
from enose_host.data.importers.rows import Collector
from enose_host.data.importers.text import Block
from enose_host.data.names import role

LARGE_BYTES = 4 << 20  # below this, loading pyarrow takes longer than it saves
CHUNK_BYTES = 1 << 21  # what one thread of pyarrow parses
ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,6})?(Z|[-+]\d\d:\d\d)?")
Parser = Callable[[bytes], list[Array]]  # raises ValueError for a block with any flaw


def parser(collector: Collector, file_bytes: int) -> Parser | None:
    """Return the fastest parser for this table, or None if its numbers need the careful one."""
    if collector.numbers.thousands:
        return None
    if file_bytes > LARGE_BYTES and collector.separator != " " and find_spec("pyarrow"):
        return _arrow_parser(collector)
    return _numpy_parser(collector) if collector.numbers.decimal == "." else None


def add(block: Block, parse: Parser, collector: Collector) -> bool:
    """Add a block's rows to the collector, and say whether that worked."""
    if not block.data or block.data.isspace():
        return True
    try:
        columns = parse(block.data)
    except ValueError:
        return False
    lines = np.arange(block.line_ends)
    if len(lines) != len(columns[0]):  # the parsers pass over empty lines
        lines = np.flatnonzero([bool(line.strip(b"\r")) for line in block.data.split(b"\n")])
    if len(lines) != len(columns[0]) or _has_row_without_numbers(columns):
        return False
    collector.add_columns(block.first_line + lines, columns)
    return True


def _has_row_without_numbers(columns: list[Array]) -> bool:
    """Such a row may be a remark or bare separators, which the careful parser tells apart."""
    empty = np.ones(len(columns[0]), bool)
    for column in columns:
        if column.dtype.kind == "f" and empty.any():
            empty &= np.isnan(column)
    return bool(empty.any())


def _numpy_parser(collector: Collector) -> Parser:
    kinds = [(str(place), float if numeric else object) for place, numeric in enumerate(collector.numeric)]
    delimiter = None if collector.separator == " " else collector.separator

    def parse(data: bytes) -> list[Array]:
        lines = io.StringIO(data.decode())
        rows = np.loadtxt(lines, kinds, comments=None, delimiter=delimiter, quotechar='"', ndmin=1)
        return [rows[name] if kind is float else _cleaned(rows[name].tolist()) for name, kind in kinds]

    return parse


def _cleaned(cells: list[str]) -> Array:
    texts = {cell: cell.strip() for cell in set(cells)}
    if any('"' in text or "\x1b" in text for text in texts):
        raise ValueError("a cell has quotes or colour codes")
    return np.array([texts[cell] for cell in cells], object)


def _arrow_parser(collector: Collector) -> Parser:
    import pyarrow
    from pyarrow import csv

    def kind(place: int) -> "pyarrow.DataType":
        if collector.numeric[place]:
            return pyarrow.float64()
        stamps = [ISO_TIME.fullmatch(row[place]) for row in collector.layout.sample if place < len(row)]
        if stamps and stamps[0] and all(stamps) and role(collector.layout.names[place]) != "label":
            return pyarrow.timestamp("us", "UTC" if stamps[0][2] else None)
        return pyarrow.dictionary(pyarrow.int32(), pyarrow.string())

    kinds = {str(place): kind(place) for place in range(collector.width)}
    reading = csv.ReadOptions(column_names=list(kinds), block_size=CHUNK_BYTES)
    parsing = csv.ParseOptions(delimiter=collector.separator)
    converting = csv.ConvertOptions(column_types=kinds, decimal_point=collector.numbers.decimal)

    def parse(data: bytes) -> list[Array]:
        reading.use_threads = len(data) > CHUNK_BYTES
        table = csv.read_csv(pyarrow.py_buffer(data), reading, parsing, converting).combine_chunks()
        return [as_array(column.chunk(0)) for column in table.columns]

    def as_array(column: "pyarrow.Array") -> Array:
        """View the buffers directly, because `to_numpy` loads pandas."""
        if pyarrow.types.is_dictionary(column.type):
            places = np.frombuffer(column.indices.buffers()[1], np.int32, len(column))
            return _cleaned(column.dictionary.to_pylist())[places]
        is_time = pyarrow.types.is_timestamp(column.type)
        validity, data = column.buffers()
        values = np.frombuffer(data, "datetime64[us]" if is_time else float, len(column))
        if not column.null_count:
            return values
        known = np.unpackbits(np.frombuffer(validity, np.uint8), count=len(column), bitorder="little")
        return np.where(known, values, np.datetime64("NaT") if is_time else np.nan)

    return parse
