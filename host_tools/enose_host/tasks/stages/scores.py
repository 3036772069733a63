"""Playing held-out runs at three speeds, to a model and to two plain methods."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from enose.model.file import Model
from enose.types import Table
from enose_host.data.prediction import elapsed_ms, follow
from enose_host.data.recording import Array, Recording
from enose_host.durations import HOUR_MS
from enose_host.tasks.stages.order import numbers, stages_of
from enose_host.tasks.stages.timing import timing_of, usual_ms
from enose_host.training.averages import sample_rows

SPEEDS = {"accuracy": 1.0, "half_speed": 0.5, "double_speed": 2.0}  # under the names of their scores
FOREST_ROWS = 6_000
FOREST, CLOCK = "forest on single rows", "the clock alone"


@dataclass(frozen=True)
class Answers:
    """What a method said of each row. A stage is its number, or -1 for no answer. The rest may be NaN."""

    stages: Array
    confidence: Array | None = None
    hours_left: Array | None = None


@dataclass(frozen=True)
class Outcome:
    source: str
    speed: float
    hours: Array
    truth: Array
    true_hours_left: Array  # NaN where the run never reaches the last stage
    answers: Answers

    @property
    def right(self) -> Array:
        return (self.answers.stages == self.truth) & (self.truth >= 0)


Player = Callable[[Recording, float], Answers]  # takes a run and a speed


def play(player: Player, run: Recording, speed: float, stages: Sequence[str], row_ms: int) -> Outcome:
    hours, truth = elapsed_ms(run, row_ms) / HOUR_MS / speed, numbers(run, stages)
    last_h = hours[truth == len(stages) - 1][:1]
    left = last_h - hours if len(last_h) and run.time_s is not None else np.full(len(hours), np.nan)
    return Outcome(run.source, speed, hours, truth, left, player(run, speed))


def of_model(model: Model, stages: Sequence[str]) -> Player:
    """A log with times is played by changing them, and any other by dropping or repeating rows."""
    places = {name: place for place, name in enumerate(stages)}

    def answer(run: Recording, speed: float) -> Answers:
        rows = np.arange(len(run.values))
        if run.time_s is None:
            played, rows = run.take(np.arange(0, len(rows), speed).astype(int)), (rows / speed).astype(int)
        else:
            played = replace(run, time_s=run.time_s / speed)
        lines = follow(model, played)
        found = np.array(
            [(places.get(one["stage"], -1), one["confidence"], one["hours_left"]) for one in lines], float
        )
        return Answers(found[rows, 0].astype(int), found[rows, 1], found[rows, 2])

    return answer


def forest(training: Sequence[Recording], stages: Sequence[str], seed: int) -> Player:
    """It judges each sample row alone, at any speed. Its answer stands between exposures."""
    values = np.concatenate([run.values[sample_rows(run)] for run in training])
    truth = np.concatenate([numbers(run, stages)[sample_rows(run)] for run in training])
    step = len(values) // FOREST_ROWS + 1
    trees = RandomForestClassifier(random_state=seed).fit(_finite(values[::step]), truth[::step])

    @cache
    def answer(run: Recording) -> Answers:
        rows = sample_rows(run)
        found = np.r_[-1, trees.predict(_finite(run.values[rows])) if len(rows) else []].astype(int)
        return Answers(found[np.searchsorted(rows, np.arange(len(run.values)), side="right")])

    return lambda run, speed: answer(run)


def _finite(values: Array) -> Array:
    return values.clip(-1e30, 1e30)


def clock(training: Sequence[Recording], stages: Sequence[str], row_ms: int) -> Player:
    """It expects each stage to last as long as it usually did, counting from the log's first row."""
    known = stages_of(training)
    ends_ms = np.cumsum(usual_ms([timing_of(run, known, row_ms) for run in training], len(known)))[:-1]
    places = np.array([stages.index(name) for name in known])

    def answer(run: Recording, speed: float) -> Answers:
        times_ms = elapsed_ms(run, row_ms) / speed
        found = places[np.searchsorted(ends_ms, times_ms, side="right")]
        return Answers(found, hours_left=np.maximum(ends_ms[-1] - times_ms, 0) / HOUR_MS)

    return answer


def summary(name: str, outcomes: Sequence[Outcome]) -> Table:
    """Return the share of rows that are right at each speed, and more scores at the speed as logged."""
    found: Table = {"name": name}
    for key, speed in SPEEDS.items():
        found[key] = float(np.concatenate([one.right for one in outcomes if one.speed == speed]).mean())
    logged = [one for one in outcomes if one.speed == 1]
    steps = [np.diff(one.answers.stages[one.answers.stages >= 0]) for one in logged]
    errors = [
        np.abs(one.answers.hours_left - one.true_hours_left)[one.true_hours_left > 0]
        for one in logged
        if one.answers.hours_left is not None
    ]
    known = np.ma.masked_invalid(np.concatenate([[], *errors])).compressed()
    return found | {
        "steps_back": sum(int(np.sum(some < 0)) for some in steps),
        "hours_left_error": float(known.mean()) if len(known) else None,
    }
