"""Plain statistics of exposures, as a table for other people's models."""

from collections.abc import Sequence

import numpy as np

from enose_host.data.recording import Array, Recording

STATISTICS = ("mean", "deviation", "minimum", "maximum", "change", "rise")


def statistics(exposures: Sequence[Recording]) -> Array:
    """(exposures, STATISTICS x channels). If all have a baseline, its mean is subtracted first.

    `change` is the last row minus the first, and `rise` is the highest row minus the first.
    """
    relative = all(len(one.baseline) for one in exposures)
    blocks = (one.exposure - one.baseline.mean(axis=0) if relative else one.exposure for one in exposures)
    return np.array([_of_rows(rows) for rows in blocks]).reshape(len(exposures), -1)


def _of_rows(rows: Array) -> list[Array]:
    if len(rows) == 1:  # a table may hold many thousands of such samples
        return [rows[0], 0 * rows[0], rows[0], rows[0], 0 * rows[0], 0 * rows[0]]
    highest = rows.max(axis=0)
    return [
        rows.mean(axis=0),
        rows.std(axis=0),
        rows.min(axis=0),
        highest,
        rows[-1] - rows[0],
        highest - rows[0],
    ]
