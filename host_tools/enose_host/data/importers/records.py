"""Turning records of named values, from JSON or from `name:value` lines, into a table."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from enose.errors import EnoseError
from enose_host.data.importers.rows import TEXT_ROLES
from enose_host.data.names import role
from enose_host.data.numbers import numbers_or_text
from enose_host.data.table import DataTable, NoTable, check_width, distinct_names

Record = tuple[int, Mapping[str, object]]  # its line, and its values
MAX_DEPTH = 8
MAX_CELLS = 50_000_000


def table(records: Sequence[Record], format: str) -> DataTable:
    """Return a column for each name. A record that lacks a name has a missing value there."""
    names = list(dict.fromkeys(name for _, record in records for name in record))
    check_size(len(records), len(names))
    if not names:
        raise NoTable("it holds no rows of numbers")
    lines = np.array([line for line, _ in records])
    columns = [column([record.get(name) for _, record in records], lines, name) for name in names]
    return DataTable(dict(zip(distinct_names(_short(names)), columns, strict=True)), lines, format)


def notes_on_top(lines: Sequence[tuple[int, str]], table: DataTable) -> list[str]:
    """Name a line before the first row that seems to be a broken row. Other text there needs no note."""
    for line, text in lines:
        if line >= table.lines[0]:
            break
        if ":" in text and 2 * sum(name in text for name in table.columns) > len(table.columns):
            return [f"line {line} is not a whole row, and was left out"]
    return []


def check_size(rows: int, columns: int) -> None:
    """Refuse a table that is mostly gaps, and so would take far more memory than its file."""
    check_width(columns)
    if rows * columns > MAX_CELLS:
        raise EnoseError(f"it has {rows:,} rows of {columns:,} names, over the limit of {MAX_CELLS:,} cells")


def column(values: Sequence[object], lines: np.ndarray, name: str) -> np.ndarray:
    """Return values as floats, or else as text. Numbers may be written as strings."""
    if all(value is None or type(value) is float for value in values):
        return np.array(values, float)
    cells = np.array(["" if value is None else str(value).strip() for value in values], object)
    is_mixed = name == "_value"  # InfluxDB's fields are told apart later
    return cells if is_mixed or role(name) in TEXT_ROLES else numbers_or_text(cells, lines, name)


def flattened(record: Mapping[str, object]) -> dict[str, object]:
    """Flatten nested objects and lists. {"a": {"b": 1}, "c": [2, 3]} gives the names b, c1 and c2."""
    return dict(_leaves(record, "", 0))


def _leaves(value: object, name: str, depth: int) -> Iterator[tuple[str, object]]:
    if depth > MAX_DEPTH:
        raise NoTable(f"its JSON is nested more than {MAX_DEPTH} deep")
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{name}\0{key}" if name else key, depth + 1)
    elif isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield from _leaves(item, f"{name}{number}", depth + 1)
    else:
        yield name or "value", value


def _short(names: list[str]) -> list[str]:
    """A nested value keeps its own key as its name, unless another value has the same key."""
    keys = [name.rpartition("\0")[2] for name in names]
    counts = Counter(keys)
    return [
        key if counts[key] == 1 else name.replace("\0", ".") for key, name in zip(keys, names, strict=True)
    ]


def in_one_spelling(records: list[Record]) -> list[Record]:
    """Respell names that differ only in case, unless one record has both, as with `t` and `T`."""
    names = dict.fromkeys(name for _, record in records for name in record)
    usual = {name.lower(): name for name in names}
    if len(usual) == len(names) or any(len(set(map(str.lower, one))) < len(one) for _, one in records):
        return records
    return [(line, {usual[name.lower()]: value for name, value in one.items()}) for line, one in records]


def without_strays(records: list[Record]) -> list[Record]:
    """Drop the records whose names are mostly rare ones, such as a boot message."""
    counts = Counter(name for _, record in records for name in record)
    most = max(counts.values(), default=0)
    rare = {
        name for name, count in counts.items() if count <= max(1, min(3, most / 4), most / 50) and most > 2
    }
    return [(line, record) for line, record in records if 2 * len(rare.intersection(record)) < len(record)]
