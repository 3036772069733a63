"""What a node would say of each row of a log. This module needs only the plain install."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from enose.errors import EnoseError
from enose.model.curve import blank
from enose.model.file import Model
from enose_host.data.recording import Array, Recording
from enose_host.durations import format_ms

CHUNK_ROWS = 4096


def elapsed_ms(log: Recording, row_ms: float) -> Array:
    """Of each row, from the first. `row_ms` serves a log without times. A row without one takes the last."""
    if log.time_s is None:
        return np.round(np.arange(len(log.values)) * row_ms).astype(np.int64)
    latest_s = np.fmax.accumulate(log.time_s)
    for row in np.flatnonzero(log.time_s < latest_s)[:1]:
        back = format_ms(1000 * (latest_s[row] - log.time_s[row]))
        raise EnoseError(
            f"{log.source}: time runs backwards by {back} at data row {row + 1}. Sort the rows, "
            "split the log there, or log in UTC if the clocks went back"
        )
    return np.round(1000 * np.nan_to_num(latest_s - np.nanmin(latest_s))).astype(np.int64)


def rows(log: Recording, times_ms: Array) -> Iterator[tuple[list[float], str, int]]:
    """As a node's sensors would give them."""
    phase = np.full(len(times_ms), "sample") if log.phase is None else log.phase
    for start in range(0, len(times_ms), CHUNK_ROWS):
        part = slice(start, start + CHUNK_ROWS)
        yield from zip(log.values[part].tolist(), phase[part].tolist(), times_ms[part].tolist(), strict=True)


def lines(model: Model, log: Recording) -> Iterator[dict[str, Any]]:
    """A line a row of `log`, which has the model's channels. Only sample rows have an odour."""
    curve = model.runner()
    for number, row in enumerate(rows(log, elapsed_ms(log, model.about()["row_ms"])), 1):
        result = curve.push(*row) or blank("idle", [])
        yield {"row": number, "hours": round(row[2] / 3.6e6, 4), "phase": row[1], **result}


def odours(model: Model, log: Recording) -> Array:
    """The curve, with NaN where there is none."""
    return np.array([line["odour"] for line in lines(model, log)], dtype=float)
