"""Arrays and DataFrames as recordings."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from enose.errors import EnoseError
from enose_host.data.reader import read
from enose_host.data.recording import Array, Recording

if TYPE_CHECKING:
    from pandas import DataFrame


def from_frame(frame: "DataFrame", missing: Sequence[float] = ()) -> Recording:
    """The columns have the same meanings as in a file. An index of dates is the time."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "the DataFrame")
        frame.to_csv(path, index=frame.index.dtype.kind == "M", index_label="time")
        try:
            return replace(read(path, missing), source=path.name)
        except EnoseError as error:
            raise EnoseError(str(error).replace(str(path), path.name)) from None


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
