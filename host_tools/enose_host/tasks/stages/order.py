"""Learning the order of the stages from labelled logs, and the runs of the process that they hold."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter

from enose.errors import EnoseError
from enose_host.data.recording import Array, Recording
from enose_host.wording import listed

MOST_STAGES = 20
MOST_DISORDER = 0.15  # the share of a run's rows whose labels may be out of order
STRETCH_SHARE = 0.2
SLIP_SHARE = 0.02  # of a log: a return to the first stage for under half of this is a slip, and no new run


def stages_of(logs: Sequence[Recording]) -> list[str]:
    """Return the labels in order. A stage comes after another if it first appears later in most logs."""
    lead: Counter[tuple[str, str]] = Counter()
    names: dict[str, None] = {}
    for log in logs:
        seen = _first_seen(_labels(log))
        names |= dict.fromkeys(seen)
        if len(names) > MOST_STAGES:
            raise EnoseError(
                f"the logs have over {MOST_STAGES} stages: {listed(names, 5)}. For a number, use --target"
            )
        lead.update((early, late) for index, early in enumerate(seen) for late in seen[index + 1 :])
    if len(names) < 2:
        raise EnoseError(f"the logs have only the stage {listed(names)}, and a model needs two or more")
    order: list[str] = []
    while left := [name for name in names if name not in order]:
        later = {name: sum(max(lead[other, name] - lead[name, other], 0) for other in left) for name in left}
        first, *tied = [name for name in left if later[name] == min(later.values())]
        if tied:
            raise EnoseError(
                f"the logs do not show whether {first} comes before or after {tied[0]}: "
                "add a log that has both, or give them one name"
            )
        order.append(first)
    return order


def _first_seen(labels: Array) -> list[str]:
    """A stretch of rows counts only if it is not far shorter than the longest one with its label."""
    starts = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1]])
    stretches = list(zip(np.diff(starts, append=len(labels)).tolist(), labels[starts].tolist(), strict=True))
    longest = {name: length for length, name in sorted(stretches)}
    return list(dict.fromkeys(name for length, name in stretches if length >= STRETCH_SHARE * longest[name]))


def numbers(log: Recording, stages: Sequence[str]) -> Array:
    """Return the place of each row's label among the stages, or -1."""
    places = {name.casefold(): place for place, name in enumerate(stages)}
    names, rows = np.unique(_labels(log), return_inverse=True)
    return np.array([places.get(name.casefold(), -1) for name in names])[rows]


def runs_in(log: Recording, stages: Sequence[str]) -> Iterator[Recording]:
    """Cut a log wherever it returns to the first stage. Each run's labels are in order."""
    found = numbers(log, stages)
    steady = median_filter(found, int(SLIP_SHARE * len(found)) | 1, mode="nearest")
    cuts = np.flatnonzero((steady[1:] == 0) & (steady[:-1] >= len(stages) // 2)) + 1
    for number, (first, end) in enumerate(pairwise([0, *cuts, len(found)]), 1):
        ordered = np.sort(found[first:end])
        if np.mean(ordered != found[first:end]) > MOST_DISORDER:
            raise EnoseError(
                f"the labels of {log.source} do not follow the order {', '.join(stages)}. "
                "For smells that come in any order, use --recipe auto"
            )
        source = f"{log.source}, run {number}" if len(cuts) else log.source
        yield replace(log.take(slice(first, end)), source=source, row_labels=np.array(stages)[ordered])


def _labels(log: Recording) -> Array:
    assert log.row_labels is not None
    return log.row_labels.astype(str)
