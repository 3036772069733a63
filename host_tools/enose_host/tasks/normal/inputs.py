"""Telling logs from separate exposures, and putting a node's daily files together as runs."""

from dataclasses import replace
from typing import Literal

import numpy as np

from enose.model.stages import HOUR_MS
from enose_host.data.prediction import elapsed_ms
from enose_host.data.recording import Array, Recording
from enose_host.tasks.curve import logs
from enose_host.tasks.curve.job import CurveJob

Follows = Literal["auto", "log", "exposures"]
NEW_RUN_MS = 6 * HOUR_MS  # a longer gap ends a run, as it does on a node
LONGEST_UNTIMED_ROW_MS = 300_000
# The least length of a log, as (seconds, rows without times). Three or more in a folder must be longer.
SHORTEST_LOG = (1800, 100)
SHORTEST_LOG_IN_FOLDER = (7200, 2000)
FEWEST_LOG_ROWS = 30
MOST_FOLDS = 10


def are_exposures(files: list[Recording], follows: Follows) -> bool:
    """Return whether the files are separate exposures: rows of samples, single cycles or short files."""
    if follows != "auto":
        return follows == "exposures"
    if files[0].row_is_sample or np.median([len(one.values) for one in files]) < FEWEST_LOG_ROWS:
        return True
    if all(one.phase is not None and len(one.baseline) and len(one.exposures()) == 1 for one in files):
        return True
    if len(files) == 1:
        return len(files[0].exposures()) > 1 and _is_shorter(files[0], *SHORTEST_LOG_IN_FOLDER)
    in_folder = len(files) > max(len({one.sitting for one in files}), 2)
    shortest = SHORTEST_LOG_IN_FOLDER if in_folder else SHORTEST_LOG
    return bool(np.mean([_is_shorter(one, *shortest) for one in files]) > 0.5)


def _is_shorter(file: Recording, seconds: float, rows: int) -> bool:
    return len(file.values) * file.period_ms < 1000 * seconds if file.period_ms else len(file.values) < rows


def exposures(files: list[Recording]) -> list[Recording]:
    """Return the exposures that have a complete row."""
    return [one for file in files for one in file.exposures() if len(one.exposure)]


def folds(references: list[Recording]) -> list[Array]:
    """Return the places of the exposures in each fold. Three or more sittings are each kept whole."""
    sittings = np.unique([one.sitting for one in references], return_inverse=True)[1]
    groups = sittings if sittings.max() >= 2 else np.arange(len(references))
    parts = np.array_split(np.unique(groups), min(groups.max() + 1, MOST_FOLDS))
    return [np.flatnonzero(np.isin(groups, part)) for part in parts]


def row_ms(files: list[Recording]) -> int:
    """Return the usual time between rows. Without times, the longest log is taken to last up to a week."""
    untimed = min(logs.CURE_MS / max(len(one.values) for one in files), LONGEST_UNTIMED_ROW_MS)
    periods = [one.period_ms for one in files if one.period_ms]
    return max(round(np.median(periods) if periods else untimed), 1)


def new_run_ms(log: Recording) -> int:
    return max(NEW_RUN_MS, 10 * (log.period_ms or 0))


def runs(files: list[Recording], job: CurveJob) -> list[logs.Log]:
    """Return the runs in these files. Files that follow each other are one run, and a long gap ends a run."""
    step_s = row_ms(files) / 1000
    timed = [
        one if one.period_ms else replace(one, time_s=step_s * np.arange(len(one.values))) for one in files
    ]
    timed.sort(key=lambda one: np.nanmin(np.asarray(one.time_s)))
    log = logs.joined(timed, job)
    ends = np.cumsum([len(one.values) for one in timed])
    starts = [0, *np.flatnonzero(logs.steps_ms(log) > new_run_ms(log)).tolist()]
    found = []
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        at = np.searchsorted(ends, start, "right")
        first = ends[at] - len(timed[at].values)
        found.append(rest_of(replace(log.take(slice(first, end)), source=timed[at].source), start - first))
    return found


def rest_of(log: logs.Log, start: int) -> logs.Log:
    """Return the log from this row on. Its hours count from there, so its name says where that is."""
    if not start:
        return log
    hours = elapsed_ms(log, 0)[start] / HOUR_MS
    return replace(log.take(slice(start, None)), source=f"{log.source}, after its first {hours:.1f} h")
