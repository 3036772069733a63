"""Tables of text with a separator between the cells: CSV and its relatives."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from enose_host.data.importers import layout, quick, text, torn
from enose_host.data.importers.rows import Collector
from enose_host.data.importers.text import Block, Line, Row
from enose_host.data.numbers import is_number, is_text
from enose_host.data.table import DataTable
from enose_host.wording import counted

SMALLEST_BLOCK_BYTES = 1 << 15  # a flawed block is halved down to this, so one remark slows little
END_ROWS = 12  # the end may be torn or hold totals, so it always gets the careful parser
HEAD_ROWS = 2000
END_LINES = 60


def read(
    head: Block, lines: Sequence[Line], rest: Iterator[Block], file_bytes: int, is_capture: bool
) -> DataTable:
    """Read a file that may be large. `head` is its first block, and `lines` are that block's lines."""
    collector, rows = _start(_both_ends(lines), is_capture)
    parse = quick.parser(collector, file_bytes)
    last = head.from_line(rows[0][0]) if rows else Block(1, b"")
    for block in rest:
        _add(last, parse, collector)
        last = block
    longest = max((sum(map(len, cells)) + len(cells) for _, cells in rows[-END_ROWS:]), default=0)
    body, end = last.cut(max(len(last.data) - END_ROWS * (longest + 2), 0))
    _add(body, parse, collector)
    ending = list(text.split(end.lines(), collector.separator))
    collector.add_rows(_without_torn_end(ending, collector) if end.is_unfinished else ending)
    return collector.table()


def from_lines(lines: Sequence[Line], is_unfinished: bool, is_capture: bool, is_stamped: bool) -> DataTable:
    """Read lines that are already in memory. With `is_stamped`, a time was taken off each line."""
    collector, rows = _start(lines, is_capture or is_stamped, is_stamped)
    collector.add_rows(_without_torn_end(rows, collector) if is_unfinished else rows)
    return collector.table()


def from_rows(rows: Iterable[Row]) -> DataTable:
    """Read rows that are already split into cells, as a workbook's are."""
    rows = iter(rows)
    head = list(islice(rows, HEAD_ROWS))
    found = layout.find([cells for _, cells in head])
    collector = Collector(found, "")
    collector.add_rows(chain(head[found.first :], rows))
    return collector.table()


def _both_ends(lines: Sequence[Line]) -> Sequence[Line]:
    """Leave out the middle lines, if the table has begun before them. They add nothing to the layout."""
    if len(lines) <= 2 * END_LINES:
        return lines
    early, late = (
        {re.sub(r"[-\d.]+", "", line) for _, line in some}
        for some in (lines[END_LINES - END_ROWS : END_LINES], lines[-END_ROWS:])
    )
    return [*lines[:END_LINES], *lines[-END_LINES:]] if early <= late else lines


def _start(lines: Sequence[Line], is_capture: bool, is_stamped: bool = False) -> tuple[Collector, list[Row]]:
    """Lay out the table, and return its rows of data."""
    separator = layout.separator(text.sample(lines))
    rows = list(text.split(lines, separator))
    found = layout.find([cells for _, cells in rows], separator == " ", is_stamped)
    collector = Collector(found, separator, is_capture)
    above = [(line, " ".join(cells)) for line, cells in rows[: found.first] if cells is not found.header]
    collector.above = above
    lost = [line for line, cells in rows[: found.first] if len(cells) > 1 and all(map(is_number, cells))]
    if lost:
        collector.notes.append(
            f"left out {counted(len(lost), 'row')} of numbers above the table, from line {lost[0]}"
        )
    return collector, _without_torn_start(rows[found.first :], collector)


def _add(block: Block, parse: quick.Parser | None, collector: Collector) -> None:
    if parse and quick.add(block, parse, collector):
        return
    halves = block.cut(len(block.data) // 2)
    if parse and len(block.data) > SMALLEST_BLOCK_BYTES and halves[0].data:
        for half in halves:
            _add(half, parse, collector)
    else:
        collector.add_rows(text.split(block.lines(), collector.separator))


def _without_torn_start(rows: list[Row], collector: Collector) -> list[Row]:
    """A capture without a header may start in the middle of a line."""
    others = [cells[0] for _, cells in rows[1:END_ROWS] if len(cells) == collector.width]
    if collector.layout.header or not collector.is_capture or not rows or rows[0][0] > 1:
        return rows
    counts = len(set(others)) == len(others) and all(cell.strip().isdecimal() for cell in others)
    if counts or not collector.layout.numeric[0] or not torn.is_cut(rows[0][1][0], others):
        return rows
    collector.notes.append("line 1 starts in the middle of a number, and was left out")
    return rows[1:]


def _without_torn_end(rows: list[Row], collector: Collector) -> list[Row]:
    """The last of these rows has no line end, so the logger may have stopped while it wrote it."""
    if not rows or all(map(is_text, rows[-1][1])) and not rows[-1][1][0][:1].isdigit():
        return rows
    line, cells = rows[-1]
    others = [other[-1] for _, other in rows[-END_ROWS:-1] if len(other) == len(cells)]
    is_cut, notes = torn.last_line(line, cells[-1], others, len(cells) < collector.needed)
    collector.notes += notes
    return rows[:-1] if is_cut else rows
