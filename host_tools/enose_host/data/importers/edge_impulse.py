"""Edge Impulse's data acquisition format, in JSON."""

from typing import Any

import numpy as np

from enose_host.data.table import DataTable, NoTable, distinct_names


def read(document: dict[str, Any]) -> DataTable:
    """`values` has a list for each row, or a bare number where there is one sensor."""
    payload = document["payload"]
    names = distinct_names(["time_ms", *(str(sensor["name"]) for sensor in payload["sensors"])])
    if not payload["values"]:
        raise NoTable("it holds no rows of numbers")
    values = np.array(payload["values"], float).reshape(len(payload["values"]), len(names) - 1)
    rows = np.arange(len(values))
    columns = dict(zip(names, [rows * float(payload["interval_ms"]), *values.T], strict=True))
    return DataTable(
        columns,
        rows + 1,
        "Edge Impulse",
        added=["time_ms"],
        period_ms=round(float(payload["interval_ms"])) or None,
    )


def labels(document: dict[str, Any]) -> dict[str, str]:
    """Return the label of each path in an export's info.labels file."""
    files = ((one["path"], one.get("label", {})) for one in document["files"])
    return {str(path): str(label["label"]) for path, label in files if label.get("type") == "label"}
