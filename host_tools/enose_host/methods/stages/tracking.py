"""The stages that follow a run along the course, and the choice of a design for them."""

from collections.abc import Sequence

import numpy as np

from enose.model.stages.progress_filter import ProgressFilter
from enose.types import Table
from enose_host.data.recording import Array
from enose_host.methods.stages import course
from enose_host.methods.stages.course import Course, Track
from enose_host.methods.stages.designs import MIXED, SEPARATE, Design
from enose_host.methods.stages.places import Places

PACES = 2 ** np.linspace(-1.5, 1.5, 7)  # from about a third of the usual pace to three times it
FILTER = {
    "noise": 0.33,  # the variance of a score's mean over one place
    "from_start": 0.7,  # the chance that a log begins where the process does
    "first_trust": 0.5,  # of the first tick, which shows where the log begins
    "pace_change": 1.0,  # how often the pace changes in a run
}
FEWEST_RUNS = 3  # to choose the design from
MOST_PLAYED = 12
SPEEDS = (0.5, 1, 2)
FRESH_HOLD = 0.03  # of a run: the air must be fresh for this long before a new run begins
FRESH_RIPENESS = 0.5
FRESH_DEVIATIONS = 3  # of the ripeness between runs: it must fall by this many, and by FRESH_RIPENESS
LONGEST_GAP = 0.5  # of a run


def filter_stage(usual: Course, places: Places, design: Design, is_timed: bool = True) -> Table:
    chances = np.exp(-0.5 * np.log2(PACES) ** 2)
    return {
        "kind": "progress_filter",
        **FILTER,
        "course": usual.scores.T,
        "spreads": usual.spreads,
        "starts": places.edges[:-1].tolist(),
        "place_ms": places.place_ms,
        "paces": PACES,
        "pace_chances": chances / chances.sum(),
        "mixed": design.is_mixed,
        "tails": design.tails,
        "wander": design.wander,
        "trust": design.trust,
        "timed": is_timed,
    }


def new_run_stage(usual: Course, places: Places) -> Table:
    """The ripeness is Fisher's discriminant between the first half of the first stage and the last stage."""
    fresh = usual.scores[: places.edges[1] // 2].mean(axis=0)
    change = usual.scores[places.edges[-2] :].mean(axis=0) - fresh
    axis = change / usual.spreads
    distance = max(float(axis @ change), 1e-6)  # squared, in deviations between runs
    return {
        "kind": "new_run",
        "axis": axis / distance,
        "offset": -float(axis @ fresh) / distance,
        "below": FRESH_RIPENESS,
        "fall": max(FRESH_RIPENESS, FRESH_DEVIATIONS / distance**0.5),
        "hold_ms": max(round(FRESH_HOLD * places.run_ms), 2),
        "gap_ms": round(LONGEST_GAP * places.run_ms),
    }


def choose_design(tracks: Sequence[Track], places: Places, scores: int) -> Design:
    """Return the design with the fewest wrong ticks, when each run is held out and played at three speeds."""
    if len(tracks) < FEWEST_RUNS:
        return MIXED
    errors = dict.fromkeys((MIXED, SEPARATE), 0.0)
    for held in tracks[:MOST_PLAYED]:
        known = np.ma.masked_invalid(held.columns)
        columns = known.filled(known.mean(axis=0).filled(0))
        for design in errors:
            usual = course.fit([track for track in tracks if track is not held], places.edges, scores, design)
            stage, found = filter_stage(usual, places, design), columns @ usual.weights
            errors[design] += sum(_share_wrong(stage, held, found, speed) for speed in SPEEDS)
    return min(errors, key=errors.__getitem__)


def _share_wrong(stage: Table, track: Track, scores: Array, speed: float) -> float:
    """Ticks keep their length, so a faster run has fewer of them."""
    follower, answers = ProgressFilter(stage), []
    ticks = np.arange(0, len(scores), speed).astype(int)
    step_ms = float(np.median(np.diff(track.times_ms)))
    for tick in ticks:
        follower.follow(scores[tick].tolist(), step_ms, step_ms)
        answers.append(follower.stage)
    return float(np.mean(answers != np.searchsorted(stage["starts"], track.places[ticks], side="right") - 1))
