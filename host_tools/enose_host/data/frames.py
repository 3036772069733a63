"""Arrays and DataFrames as recordings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from enose.errors import EnoseError
from enose_host.data import reader
from enose_host.data.importers import records
from enose_host.data.recording import Array, Recording
from enose_host.data.settings import ReadSettings
from enose_host.data.table import DataTable, distinct_names

if TYPE_CHECKING:
    from pandas import DataFrame, Series

SOURCE = "the DataFrame"


def from_frame(frame: "DataFrame", settings: ReadSettings) -> list[Recording]:
    """Read a DataFrame, whose columns get their roles as a file's do. An index of times is the time."""
    if frame.index.dtype.kind in "Mm" or frame.index.name is not None:
        frame = frame.reset_index(names=frame.index.name or "time", allow_duplicates=True)
    has_header = list(frame.columns) != list(range(frame.shape[1]))
    names = [str(name).strip() if has_header else f"ch{name + 1}" for name in frame.columns]
    lines = np.arange(len(frame)) + 1
    try:
        if not len(frame):
            raise EnoseError("it holds no rows of numbers")
        names = distinct_names(name or f"column{place}" for place, name in enumerate(names, 1))
        columns = {name: _column(frame.iloc[:, place], name, lines) for place, name in enumerate(names)}
        return reader.from_tables(
            [DataTable(columns, lines, "DataFrame", has_header=has_header)], SOURCE, settings
        )
    except EnoseError as error:
        raise EnoseError(f"{SOURCE}: {error}") from None


def _column(series: "Series", name: str, lines: Array) -> Array:
    if series.dtype.kind == "M":
        return (series if series.dt.tz is None else series.dt.tz_convert(None)).to_numpy()
    if series.dtype.kind == "m":
        return series.to_numpy() + np.datetime64(0, "s")
    if series.dtype.kind in "fiu":
        return series.to_numpy(float, na_value=np.nan)
    return records.column(series.astype(object).where(series.notna(), None).tolist(), lines, name)


def from_array(
    values: object, channels: Sequence[str] | None, missing: Sequence[float], as_items: bool
) -> list[Recording]:
    """(rows, channels) is one recording, or one for each row with `as_items`. 3-D holds several."""
    try:
        blocks: Array = np.array(values, dtype=float, ndmin=2)
    except (TypeError, ValueError) as error:
        raise EnoseError(
            f"this is not a path, a DataFrame, recordings or an array of numbers: {error}"
        ) from None
    if blocks.ndim == 2:
        blocks = blocks[:, None] if as_items else blocks[None]
    names = tuple(channels or (f"ch{number + 1}" for number in range(blocks.shape[-1])))
    if blocks.ndim != 3 or blocks.shape[2] != len(names) or not blocks.size:
        raise EnoseError(
            f"an array needs rows of {len(names)} channels, and this has the shape {blocks.shape}"
        )
    blocks[~np.isfinite(blocks) | np.isin(blocks, missing)] = np.nan
    return [Recording(f"array {number}", names, block) for number, block in enumerate(blocks)]
