"""A JSON object on each line: alone, after a prefix such as an MQTT topic, or in a cell of a CSV file."""

import json
import re
from collections.abc import Sequence

from enose_host.data.importers import layout, records, text, torn
from enose_host.data.importers.text import Line
from enose_host.data.table import DataTable

OBJECT = re.compile(r"\{\s*[\"']")


def matches(sample: Sequence[str]) -> bool:
    return 2 * sum(bool(OBJECT.search(line)) for line in sample) > len(sample)


def read(lines: Sequence[Line], is_unfinished: bool) -> DataTable:
    """Lines that hold no whole object are remarks."""
    found: list[records.Record] = []
    header: list[str] = []
    for number, line in lines:
        if (record := _record(line, header)) is not None:
            found.append((number, record))
        elif not found and "{" not in line:
            header = layout.header_names(_cells(text.NOISE.sub("", line) or " ", line))
    found = records.without_strays(records.in_one_spelling(found))
    table = records.table(found, "JSON lines")
    used = {number for number, _ in found}
    table.remarks = [line for line in lines if line[0] not in used]
    table.notes = records.notes_on_top(lines, table)
    if is_unfinished and lines[-1][0] not in used:
        table.notes.append(torn.left_out(table.remarks.pop()[0]))
    return table


def _cells(line: str, outside: str) -> list[str]:
    """Split a line at the separator that is commonest in the text `outside` its object."""
    rows = text.split([(0, line)], max(",;\t", key=outside.count))
    return next((cells for _, cells in rows), [""])


def _record(line: str, header: list[str]) -> dict[str, object] | None:
    start, end = line.find("{"), line.rfind("}") + 1
    if not 0 <= start < end:
        return None
    inside, outside = line[start:end], line[:start] + line[end:]
    inside = re.sub(r",\s*}$", "}", inside)  # a sketch may print a comma after every value
    if line[start - 1 : start] == '"':
        inside = inside.replace('""', '"')
    try:
        # Python prints a dict with single quotes.
        record = records.flattened(
            json.loads(inside if '"' in inside else inside.replace("'", '"'), parse_int=float)
        )
    except (ValueError, RecursionError):
        return None
    if not outside.strip(" ,[]"):
        return record
    cells = _cells(line[:start] + "{}" + line[end:], outside)
    names = header if len(header) == len(cells) else [""] * len(cells)
    others = {
        name or f"column{place}": cell.replace("{}", "")
        for place, (name, cell) in enumerate(zip(names, cells, strict=True), 1)
        if cell.replace("{}", "").strip()
    }
    return {**others, **record}
