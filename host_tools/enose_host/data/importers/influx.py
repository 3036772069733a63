"""InfluxDB's annotated CSV, in which each result table may have a header of its own."""

from collections.abc import Sequence

from enose_host.data.importers import records, text, torn
from enose_host.data.importers.text import Line
from enose_host.data.table import DataTable

QUERY_COLUMNS = ("", "result", "table", "_start", "_stop")
OWN_COLUMNS = (*QUERY_COLUMNS, "_time", "_value", "_field", "_measurement")


def matches(head: Sequence[Line]) -> bool:
    return any(line.lower().startswith(",result,table,") for _, line in head[:6])


def read(lines: Sequence[Line], is_unfinished: bool) -> DataTable:
    """Return the records of all the tables, still with one value in each row."""
    header: list[str] = []
    found: list[records.Record] = []
    remarks = []
    for number, cells in text.split(lines, ","):
        if [cell.lower() for cell in cells[1:3]] == ["result", "table"]:
            header = [cell.lower() if cell.lower() in OWN_COLUMNS else cell for cell in cells]
        elif len(cells) == len(header) and not cells[0]:
            pairs = zip(header, cells, strict=True)
            found.append((number, {name: cell for name, cell in pairs if name not in QUERY_COLUMNS}))
        elif not cells[0].startswith("#"):
            remarks.append((number, ",".join(cells)))
    notes: list[str] = []
    if is_unfinished and len(found) > 1 and found[-1][0] == lines[-1][0]:
        name = header[-1]
        others = [str(record.get(name, "")) for _, record in found[-12:-1]]
        is_cut, notes = torn.last_line(lines[-1][0], str(found[-1][1].get(name, "")), others, False)
        found = found[:-1] if is_cut else found
    table = records.table(found, "InfluxDB")
    table.remarks, table.notes = remarks, notes
    return table
