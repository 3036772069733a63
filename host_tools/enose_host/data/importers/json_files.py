"""Reading a JSON document, and passing it to the importer of its format."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from enose.errors import EnoseError
from enose_host.data.importers import bosch, edge_impulse, home_assistant, ionvision, records, thingspeak
from enose_host.data.importers.text import PADDING
from enose_host.data.table import DataTable, NoTable, distinct_names

MAX_BYTES = 320 << 20  # a Bosch kit starts a new file before this size
MIN_BYTES_A_CONTAINER = 8  # millions of empty lists would take gigabytes to parse
FREE_CONTAINERS = 100_000


class NotJson(EnoseError):
    """The file is not one JSON document. It may still be JSON lines."""


def load(path: Path) -> tuple[Any, list[str]]:
    """Return the document, and a note if its end was torn."""
    if path.stat().st_size > MAX_BYTES:
        raise EnoseError(f"it is over the limit for JSON, {MAX_BYTES >> 20} MiB")
    data = path.read_bytes().rstrip(PADDING)
    if not data.strip():
        raise NoTable("it is empty")
    if data.count(b"[") + data.count(b"{") > max(FREE_CONTAINERS, len(data) // MIN_BYTES_A_CONTAINER):
        raise NoTable(f"it has over {FREE_CONTAINERS:,} lists and objects, with almost nothing in them")
    try:
        return json.loads(data), []
    except (ValueError, RecursionError) as error:
        if (document := _closed(data)) is None:
            raise NotJson(f"it is not valid JSON: {error}") from None
    return document, ["it ends in the middle, as after a power cut, and was read up to its last whole row"]


def _closed(data: bytes) -> Any:
    """A Bosch kit closes its file only after each write. Close a torn one after its last whole row."""
    if (start := data.find(b'"dataBlock"')) < 0:
        return None
    rows = data[: data.rfind(b"]") + 1] if b"]" in data[start:] else data[:start] + b'"dataBlock":['
    for ending in (b"]}}", b"}}"):
        try:
            return json.loads(rows + ending)
        except (ValueError, RecursionError):
            continue
    return None


def read(path: Path, sheet: str) -> list[DataTable]:
    document, notes = load(path)
    try:
        tables = _tables(document, path, sheet)
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:100]
        raise EnoseError(f"its JSON does not follow its format: {cause}") from None
    tables[0].notes += notes
    return tables


def _tables(document: Any, path: Path, sheet: str) -> list[DataTable]:
    keys = document.keys() if isinstance(document, dict) else set()
    if keys & {"MeasurementData", "SystemData"}:
        return [ionvision.read(document, path.stat().st_size)]
    if "rawDataBody" in keys:
        labels = path.with_suffix(".bmelabelinfo")
        return bosch.raw_data(document, _tag_names(labels) if labels.is_file() else None, sheet)
    if "data" in keys and isinstance(document["data"], dict) and "specimenDataPoints" in document["data"]:
        return bosch.specimen(document, sheet)
    if "payload" in keys and isinstance(document["payload"], dict) and "sensors" in document["payload"]:
        return [edge_impulse.read(document)]
    if "feeds" in keys:
        return [thingspeak.read(document)]
    is_nested = isinstance(document, list) and document and isinstance(document[0], list)
    if is_nested and _holds_objects(document[0]) and "entity_id" in document[0][0]:
        return [home_assistant.from_json(document)]
    return [_plain(document)]


def labels(path: Path) -> dict[str, str]:
    """Return the label of each file in an export from Edge Impulse."""
    try:
        return edge_impulse.labels(load(path)[0])
    except (EnoseError, KeyError, TypeError, AttributeError):
        raise EnoseError(f"{path} is not a list of labels from Edge Impulse") from None


def _tag_names(path: Path) -> Any:
    try:
        return load(path)[0]
    except NoTable:
        return None
    except EnoseError as error:
        raise EnoseError(f"its labels are in {path.name}, but {error}") from None


def _plain(document: Any) -> DataTable:
    """Read a list of records, or an object with a list for each column."""
    if isinstance(document, dict):
        lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
        lengths = {len(value) for value in lists.values()}
        if len(lists) == len(document) > 1 == len(lengths) and not any(map(_holds_objects, lists.values())):
            lines = np.arange(lengths.pop()) + 1
            columns = [records.column(values, lines, name) for name, values in lists.items()]
            return DataTable(dict(zip(distinct_names(lists), columns, strict=True)), lines, "JSON")
        found = [value for value in lists.values() if _holds_objects(value)]
        document = found[0] if len(found) == 1 else None
    if not isinstance(document, list) or not _holds_objects(document):
        raise NoTable("it is JSON, but no list of readings and no format that enose knows")
    return records.table([(n, records.flattened(one)) for n, one in enumerate(document, 1)], "JSON")


def _holds_objects(values: list[Any]) -> bool:
    return bool(values) and all(isinstance(value, dict) for value in values)
