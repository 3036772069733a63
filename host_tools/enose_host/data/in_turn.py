"""What a node would say of a file's exposures, one after another. This needs only the plain install."""

from collections.abc import Iterator, Sequence

import numpy as np

from enose.model.clean_air import CleanAirTracker
from enose.types import Table, Values
from enose_host.data.prediction import Judge, for_model
from enose_host.data.recording import Array, Recording

LEVEL_ROWS = 10  # the tracker's level forgets all that is older


def results(judge: Judge, exposures: Sequence[Recording]) -> list[Table]:
    """The final results. A stream with no baseline may have several, since its smells are found in it."""
    exposures = [for_model(one, judge.model) for one in exposures]
    if not judge.model.clean_air:
        return [judge(one) for one in exposures]
    tracker = CleanAirTracker(judge.runner, judge.model.clean_air)
    return [result for one in exposures for result in list(_tracked(tracker, judge, one)) or [judge(one)]]


def _tracked(tracker: CleanAirTracker, judge: Judge, exposure: Recording) -> Iterator[Table]:
    """An exposure after a clean baseline is judged whole, which is much quicker than row by row."""
    baseline, rows = _rows(exposure, "baseline"), _rows(exposure, "sample")
    for values in _values(baseline[-LEVEL_ROWS:]):
        tracker.push(values, "baseline", 0)
    if len(baseline) and not tracker.has_stayed():
        yield tracker.take_whole(judge(exposure), len(rows), _values(rows[-LEVEL_ROWS:]))
        return
    for said in [*(tracker.push(values, "sample", 0) for values in _values(rows)), tracker.end()]:
        if said and said["final"]:
            yield {key: value for key, value in said.items() if key != "final"}


def _rows(exposure: Recording, phase: str) -> Array:
    """The rows of one phase. Those with gaps count too, since a model may go on without a sensor."""
    if exposure.phase is None:
        return exposure.values if phase == "sample" else exposure.values[:0]
    return exposure.values[(exposure.phase == phase) & ~np.isnan(exposure.values).all(axis=1)]


def _values(rows: Array) -> list[Values]:
    return [[None if value != value else value for value in row] for row in rows.tolist()]
