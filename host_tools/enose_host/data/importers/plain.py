"""A short way through a small, flawless CSV file, since a data set may have thousands of them.

The search for the layout is skipped. Any doubt sends the file to `delimited`, which gives the same table.
"""

import re
from dataclasses import replace
from functools import lru_cache
from string import ascii_letters, digits

from enose_host.data.importers import layout, quick
from enose_host.data.importers.rows import TEXT_ROLES, Collector
from enose_host.data.importers.text import Block
from enose_host.data.names import role
from enose_host.data.numbers import is_number
from enose_host.data.table import MAX_COLUMNS, DataTable

ROW_BYTES = f"{ascii_letters}{digits}_.+-:, \r\n".encode()
HEADER = re.compile(r"[^\W\d][\w .%°/()\[\]-]*(,[\w .%°/()\[\]-]+)+")

_bytes_read = 0  # many small files repay the loading of a faster parser, as one large file does


def read(file: Block) -> DataTable | None:
    """Return the table of a whole file, if it has a header and then only complete rows."""
    global _bytes_read
    header, _, body = file.data.partition(b"\n")
    if not body.endswith(b"\n") or body.translate(None, ROW_BYTES) or not (named := _named(header)):
        return None
    first = body[: body.index(b"\n")].decode().rstrip("\r").split(",")
    if len(first) != len(named.names) or not all(map(_suits, named.names, first)):
        return None
    collector = Collector(replace(named, numeric=list(map(is_number, first)), sample=[first]), ",")
    _bytes_read += len(body)
    parse = quick.plain_parser(collector, _bytes_read)
    return collector.table() if quick.add(Block(2, body), parse, collector) else None


@lru_cache(16)
def _named(header: bytes) -> layout.Layout | None:
    """Return the part of the layout that the first line gives, if that line is a row of names."""
    line = header.decode("utf-8-sig", "replace").rstrip("\r")
    cells = line.split(",")
    is_header = len(cells) <= MAX_COLUMNS and HEADER.fullmatch(line) and layout.are_names(cells)
    return layout.Layout(layout.header_names(cells), [], cells, 1, []) if is_header else None


def _suits(name: str, cell: str) -> bool:
    """Say whether one cell is enough to tell how its column is read."""
    is_date = role(name) == "time" and quick.ISO_TIME.fullmatch(cell) is not None
    return is_number(cell) or is_date or role(name) in TEXT_ROLES
