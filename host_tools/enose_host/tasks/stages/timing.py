"""When the stages of labelled runs began, and how long they usually last."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from enose_host.data.prediction import elapsed_ms
from enose_host.data.recording import Array, Recording
from enose_host.tasks.stages.order import numbers


@dataclass(frozen=True)
class Timing:
    stages: Array  # the numbers of the stages that the run has
    edges_ms: Array  # when each of them begins, and then the run's end


def timing_of(run: Recording, stages: Sequence[str], row_ms: int) -> Timing:
    present, first_rows = np.unique(numbers(run, stages), return_index=True)
    times_ms = elapsed_ms(run, row_ms)
    return Timing(present, np.r_[times_ms[first_rows], times_ms[-1] + row_ms].astype(float))


def usual_ms(timings: Sequence[Timing], count: int) -> Array:
    """Return each stage's median length. A log that begins or ends inside a stage counts only if all do."""
    whole: list[list[float]] = [[] for _ in range(count)]
    cut: list[list[float]] = [[] for _ in range(count)]
    for timing in timings:
        for stage, length_ms in zip(timing.stages, np.diff(timing.edges_ms), strict=True):
            is_cut = 0 < stage == timing.stages[0] or timing.stages[-1] == stage < count - 1
            (cut if is_cut else whole)[stage].append(length_ms)
    return np.array(
        [np.median(some) if some else max(others) for some, others in zip(whole, cut, strict=True)]
    )
