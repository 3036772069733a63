"""Result files of the IonVision differential mobility spectrometer."""

from datetime import datetime
from typing import Any

import numpy as np

from enose.errors import EnoseError
from enose.sensors.dispersion import MAX_RESULT_BYTES, channel_names, parse
from enose_host.data.names import CLIMATE
from enose_host.data.table import DataTable


def read(result: dict[str, Any], file_bytes: int) -> DataTable:
    """Return one scan. Each row is one separation voltage, with the channels `usv`, `pos_*` and `neg_*`."""
    if file_bytes > MAX_RESULT_BYTES:
        raise EnoseError(f"it is over the limit for a scan, {MAX_RESULT_BYTES // 2**20} MiB")
    ucv, rows = parse(result, "it")
    columns = dict(zip(channel_names(ucv), np.array(rows, float).T, strict=True))
    columns |= {name: np.full(len(rows), value) for name, value in (_climate(result) | _time(result)).items()}
    return DataTable(columns, np.arange(len(rows)) + 1, "IonVision")


def _climate(result: dict[str, Any]) -> dict[str, float]:
    """Return the room's climate, so that `evaluate` can see whether it gives the classes away."""
    try:
        found = {name: float(result["SystemData"]["Ambient"][name.title()]["Avg"]) for name in CLIMATE}
    except (KeyError, TypeError, ValueError, OverflowError):
        return {}
    return found if np.isfinite(list(found.values())).all() else {}


def _time(result: dict[str, Any]) -> dict[str, float]:
    try:
        return {"time_s": datetime.fromisoformat(result["FinishTime"]).timestamp()}
    except (KeyError, TypeError, ValueError):
        return {}
