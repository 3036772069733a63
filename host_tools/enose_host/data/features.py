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
    return np.array(
        [np.r_[b.mean(0), b.std(0), b.min(0), b.max(0), b[-1] - b[0], b.max(0) - b[0]] for b in blocks]
    )
