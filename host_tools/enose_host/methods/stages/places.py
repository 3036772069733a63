"""The places along a process, which put fast and slow runs on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from enose_host.data.recording import Array
from enose_host.tasks.stages.timing import Timing, usual_ms

FEWEST_A_STAGE = 2
WHOLE_SHARE = 0.5  # a first stage that is shorter than this share of its usual length began before the log


@dataclass(frozen=True)
class Places:
    edges: Array  # each stage's first place, and then the number of places
    place_ms: float  # at the usual pace

    @staticmethod
    def fit(timings: Sequence[Timing], stages: int, count: int) -> "Places":
        """The last stage has no end of its own, so it gets at most half of the places."""
        lengths_ms = usual_ms(timings, stages)
        lengths_ms[-1] = min(lengths_ms[-1], lengths_ms[:-1].sum())
        counts = np.maximum(np.round(count * lengths_ms / lengths_ms.sum()), FEWEST_A_STAGE).astype(int)
        return Places(np.r_[0, np.cumsum(counts)], float(lengths_ms.sum() / counts.sum()))

    @property
    def count(self) -> int:
        return int(self.edges[-1])

    @property
    def run_ms(self) -> float:
        return self.place_ms * self.count

    def at(self, timing: Timing, times_ms: Array) -> Array:
        """Return a run's place at these times. Its pace is even between two changes of stage."""
        if len(timing.stages) == 1:
            return np.interp(times_ms, timing.edges_ms, self.edges[timing.stages[0] :][:2])
        known_ms, known = timing.edges_ms[1:-1], self.edges[timing.stages[1:]]
        if timing.stages[0] == 0 and known_ms[0] >= WHOLE_SHARE * known[0] * self._ms_a_place(
            known_ms, known
        ):
            known_ms, known = np.r_[0, known_ms], np.r_[0, known]
        beyond_ms = times_ms - times_ms.clip(known_ms[0], known_ms[-1])
        places = np.interp(times_ms, known_ms, known) + beyond_ms / self._ms_a_place(known_ms, known)
        end = np.inf if timing.stages[-1] == len(self.edges) - 2 else self.edges[timing.stages[-1] + 1]
        return places.clip(self.edges[timing.stages[0]], end)

    def _ms_a_place(self, known_ms: Array, known: Array) -> float:
        return float(np.ptp(known_ms) / np.ptp(known)) if np.ptp(known_ms) else self.place_ms
