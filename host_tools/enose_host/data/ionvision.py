"""Reading the result files of the IonVision differential mobility spectrometer."""

import json
import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from enose.errors import EnoseError
from enose.model.compatibility import channel_key
from enose.sensors.dispersion import MAX_RESULT_BYTES, channel_names, parse, span
from enose_host.data.layout import NoTable
from enose_host.data.names import CLIMATE
from enose_host.data.recording import Array, Recording

MAX_CONTAINERS = 100_000  # a result has a few dozen, and millions would take gigabytes to parse
POINT = re.compile(r"(pos|neg|ucv)_(-?\d+\.\d+)")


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


@lru_cache(16)
def compensation_volts(channels: tuple[str, ...]) -> list[float]:
    """The grid that these channel names spell; empty if they are not a scan's."""
    found = (POINT.fullmatch(channel_key(name)) for name in channels)
    return sorted({float(match[2]) for match in found if match})


def check_grid(wanted: Sequence[str], recording: Recording) -> None:
    """Refuse a scan whose compensation voltages are not those of the `wanted` channels."""
    expected, found = compensation_volts(tuple(wanted)), compensation_volts(recording.channels)
    if expected and found and expected != found:
        raise EnoseError(
            f"{recording.source} has another grid: its compensation voltage has {span(found)}, "
            f"where {span(expected)} are expected"
        )
