"""Counting what is wrong with recordings' values."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from enose_host.data.recording import Recording
from enose_host.wording import listed

STUCK_ROWS = 30  # fewer equal rows than this say nothing about a sensor
MOST_NAMED = 8


def flaws(recordings: Iterable[Recording]) -> list[str]:
    """Return a line on missing values and one on constant channels, where there are any."""
    missing: Counter[str] = Counter()
    stuck: Counter[str] = Counter()
    count = 0
    for recording in recordings:
        count += 1
        values = np.asfortranarray(recording.values)  # a column's sum is then several times faster
        counts = np.isnan(values).sum(axis=0)
        constant = (np.fmax.reduce(values) == np.fmin.reduce(values)) & (len(values) - counts >= STUCK_ROWS)
        missing.update({recording.channels[i]: int(counts[i]) for i in np.flatnonzero(counts)})
        stuck.update(recording.channels[i] for i in np.flatnonzero(constant))
    lines = [f"missing values: {_tally(missing)}"] if missing else []
    if stuck and count == 1:
        lines.append(f"constant, and perhaps stuck: {listed(stuck, MOST_NAMED)}")
    elif stuck:
        lines.append(f"recordings in which a channel is constant, and perhaps stuck: {_tally(stuck)}")
    return lines


def _tally(counts: Counter[str]) -> str:
    return listed((f"{count} in {name}" for name, count in counts.most_common()), MOST_NAMED)
