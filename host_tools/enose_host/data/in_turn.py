"""What a node would say of a file's exposures, one after another. This needs only the plain install."""

from collections.abc import Iterator, Sequence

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
    for values in _values(exposure.baseline[-LEVEL_ROWS:]):
        tracker.push(values, "baseline", 0)
    if len(exposure.baseline) and not tracker.has_stayed():
        tracker.begin(False)
        result, tracker.rows, tracker.has_baseline = judge(exposure), len(exposure.exposure), False
        tracker.result = result if judge.runner.head.done else None
        for values in _values(exposure.exposure[-LEVEL_ROWS:]):
            tracker.observe(values)
        yield tracker.conclude(result) or result
        return
    rows = exposure.values if exposure.phase is None else exposure.values[exposure.phase == "sample"]
    for said in [*(tracker.push(values, "sample", 0) for values in _values(rows)), tracker.end()]:
        if said and said["final"]:
            yield {key: value for key, value in said.items() if key != "final"}


def _values(rows: Array) -> list[Values]:
    return [[None if value != value else value for value in row] for row in rows.tolist()]
