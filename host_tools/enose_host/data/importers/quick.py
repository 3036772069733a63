"""Parsing a block of flawless rows at speed: with pyarrow for a large file, and otherwise with numpy."""

import io
import re
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import numpy as np

from enose_host.data.arrays import Array
from enose_host.data.importers.rows import Collector
from enose_host.data.importers.text import Block, count
from enose_host.data.names import role

LARGE_BYTES = 4 << 20  # below this, loading pyarrow takes longer than it saves
LARGE_WITH_GAPS_BYTES = 1 << 18  # numpy takes no empty cell, and the careful parser is ten times slower
ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,6})?(Z|[-+]\d\d:\d\d)?")
Parser = Callable[[bytes], list[Array]]  # raises ValueError for a block with any flaw


def parser(collector: Collector, file_bytes: int) -> Parser | None:
    """Return the fastest parser for this table, or None if its numbers need the careful one."""
    if collector.numbers.thousands:
        return None
    has_gaps = any(row[i : i + 1] == [""] for row in collector.layout.sample for i in collector.places)
    is_large = file_bytes > (LARGE_WITH_GAPS_BYTES if has_gaps else LARGE_BYTES)
    if is_large and collector.separator != " " and find_spec("pyarrow"):
        return _arrow_parser(collector)
    return _numpy_parser(collector) if collector.numbers.decimal == "." else None


def plain_parser(collector: Collector, bytes_read: int) -> Parser:
    """Return the fastest parser for small files with commas and no quotes, once so many bytes were read."""
    is_worth_loading = bytes_read > LARGE_BYTES and find_spec("pyarrow")
    return partial(_by_cells, collector.numeric) if is_worth_loading else _numpy_parser(collector)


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
        if column.dtype.kind == "f":
            empty &= np.isnan(column)
            if not empty.any():
                break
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


def _by_cells(numeric: list[bool], data: bytes) -> list[Array]:
    """Let pyarrow convert the numbers. Its CSV reader would wait for another thread for each small file."""
    import pyarrow

    data = data.replace(b"\r\n", b"\n") if b"\r" in data else data
    codes = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero((codes == ord(",")) | (codes == ord("\n"))).reshape(-1, len(numeric))
    if b"\r" in data or count(data, "\n") != len(ends) or np.any(codes[ends[:, -1]] != ord("\n")):
        raise ValueError("a row has another number of cells")
    places = np.arange(ends.size, dtype=np.int64).reshape(ends.shape)
    buffers = np.append(0, ends - places), data.translate(None, b",\n"), places.T[numeric].ravel()
    offsets, characters, wanted = map(pyarrow.py_buffer, buffers)
    cells = pyarrow.LargeStringArray.from_buffers(ends.size, offsets, characters)
    cells = cells.take(pyarrow.Array.from_buffers(pyarrow.int64(), len(buffers[2]), [None, wanted]))
    values = np.frombuffer(cells.cast(pyarrow.float64()).buffers()[1], float, len(cells))
    numbers = iter(values.reshape(-1, len(ends)))
    texts = [] if all(numeric) else data.decode().replace("\n", ",").split(",")[:-1]
    return [next(numbers) if one else _cleaned(texts[n :: len(numeric)]) for n, one in enumerate(numeric)]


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
    reading = csv.ReadOptions(column_names=list(kinds), block_size=1 << 21)
    parsing = csv.ParseOptions(delimiter=collector.separator)
    converting = csv.ConvertOptions(column_types=kinds, decimal_point=collector.numbers.decimal)

    def parse(data: bytes) -> list[Array]:
        table = csv.read_csv(pyarrow.py_buffer(data), reading, parsing, converting)
        (batch,) = table.combine_chunks().to_batches()
        return list(map(as_array, batch.columns, kinds.values()))

    def as_array(column: "pyarrow.Array", kind: "pyarrow.DataType") -> Array:
        """View the buffers directly, because `to_numpy` loads pandas."""
        if pyarrow.types.is_dictionary(kind):
            places = np.frombuffer(column.indices.buffers()[1], np.int32, len(column))
            return _cleaned(column.dictionary.to_pylist())[places]
        is_time = pyarrow.types.is_timestamp(kind)
        validity, data = column.buffers()
        values = np.frombuffer(data, "datetime64[us]" if is_time else float, len(column))
        if not column.null_count:
            return values
        known = np.unpackbits(np.frombuffer(validity, np.uint8), count=len(column), bitorder="little")
        return np.where(known, values, np.datetime64("NaT") if is_time else np.nan)

    return parse
