"""Reading the result files of the IonVision differential mobility spectrometer."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from enose.errors import EnoseError
from enose.sensors.dispersion import MAX_RESULT_BYTES, channel_names, parse
from enose_host.data.layout import NoTable
from enose_host.data.names import CLIMATE
from enose_host.data.recording import Array, Recording

MAX_CONTAINERS = 100_000  # a result has a few dozen, and millions would take gigabytes to parse


def read(path: str | Path) -> Recording:
    """One scan as one exposure: a row a separation voltage, in the channels `usv`, `pos_*` and `neg_*`."""
    with open(path, "rb") as file:
        data = file.read(MAX_RESULT_BYTES + 1)
    if len(data) > MAX_RESULT_BYTES:
        raise EnoseError(f"{path} is over the limit for a scan, {MAX_RESULT_BYTES // 2**20} MiB")
    if data.count(b"[") + data.count(b"{") > MAX_CONTAINERS:
        raise NoTable(f"{path} is not an IonVision result: it has over {MAX_CONTAINERS:,} lists and objects")
    try:
        result = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise EnoseError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(result, dict) or not result.keys() & {"MeasurementData", "SystemData"}:
        raise NoTable(f"{path} is not an IonVision result")  # in a folder, it is passed over with a note
    ucv, rows = parse(result, str(path))
    climate = _climate(result)
    values = np.column_stack([np.array(rows, float), *(np.full(len(rows), v) for v in climate.values())])
    return Recording(str(path), (*channel_names(ucv), *climate), values, time_s=_finished(result, len(rows)))


def _climate(result: dict[str, Any]) -> dict[str, float]:
    """The room's, so that `evaluate` can see whether it gives the classes away."""
    try:
        found = {name: float(result["SystemData"]["Ambient"][name.title()]["Avg"]) for name in CLIMATE}
    except (KeyError, TypeError, ValueError, OverflowError):
        return {}
    return found if np.isfinite(list(found.values())).all() else {}


def _finished(result: dict[str, Any], rows: int) -> Array | None:
    try:
        return np.full(rows, datetime.fromisoformat(result["FinishTime"]).timestamp())
    except (KeyError, TypeError, ValueError):
        return None
