"""Fitting a model of stages to labelled runs."""

from dataclasses import replace
from statistics import median_high

import numpy as np
from pydantic import Field

from enose.errors import EnoseError
from enose.types import Table
from enose_host.data import misfit
from enose_host.data.recording import Array, Recording
from enose_host.durations import HOUR_MS
from enose_host.methods.barn.timing import note_cycle
from enose_host.methods.stages import course, ticks, tracking
from enose_host.methods.stages.course import Track
from enose_host.methods.stages.designs import Design
from enose_host.methods.stages.places import Places
from enose_host.tasks.stages import KIND
from enose_host.tasks.stages.order import stages_of
from enose_host.tasks.stages.timing import Timing, timing_of, usual_ms
from enose_host.training import averages, vectors
from enose_host.training.job import Draft, Job
from enose_host.training.packing import pack, stage_bytes
from enose_host.training.recipes import RecipeSettings

TICKS_A_PLACE = 3
FEWEST_TICKS = 12
FEWEST_SCORES = 2
MOST_CHANNELS = 200


class Settings(RecipeSettings):
    places: int = Field(ge=10, le=200)
    scores: int = Field(ge=1, le=12)


def fit(runs: list[Recording], settings: Settings, job: Job) -> Draft:
    """Each run has a label on every row, and its labels are in order."""
    labels, channels, row_ms = stages_of(runs), runs[0].channels, averages.usual_row_ms(runs)
    if len(channels) > MOST_CHANNELS:
        raise EnoseError(
            f"stages takes at most {MOST_CHANNELS} channels, not {len(channels)}: see --channels"
        )
    timings = [timing_of(run, labels, row_ms) for run in runs]
    places = Places.fit(timings, len(labels), settings.places)
    means = ticks.means_stage(runs, max(round(places.place_ms / TICKS_A_PLACE), 1), row_ms)
    needs_baseline = means["baselines"]
    if cycle_ms := median_high(map(ticks.hidden_cycle_ms, runs)):
        note_cycle(cycle_ms, job)
        means = ticks.extremes_stage(means, cycle_ms)
    tracks = _tracks(runs, timings, places, means, row_ms, job)
    stages, design = _stages(means, tracks, places, settings.scores, job)
    about: Table = {"row_ms": row_ms, "design": design.name}
    about["input"] = misfit.profile(runs) | {"time": False}  # rows without times are `row_ms` apart
    if means["row_ms"]:
        job.say("the logs have no time column, so the model counts rows and gives no hours_left")
    else:
        about["usual_hours"] = np.round(usual_ms(timings, len(labels)) / HOUR_MS, 2)
    if len(runs) < tracking.FEWEST_RUNS:
        job.say(f"with fewer than {tracking.FEWEST_RUNS} runs, the model knows little of how they differ")
    draft = Draft(KIND, stages, labels, needs_baseline, any_period=True, about=about)
    longest = max(runs, key=lambda run: len(run.exposure))
    tests = vectors.of_log(pack(draft, channels).runner(), KIND, longest, means["longest_ms"])
    return replace(draft, vectors=tests)


def _tracks(
    runs: list[Recording], timings: list[Timing], places: Places, means: Table, row_ms: int, job: Job
) -> list[Track]:
    """Return each run's tick means, until the course's end. Later ones may be of an empty barn."""
    tracks = []
    for done, (run, timing) in enumerate(zip(runs, timings, strict=True)):
        job.progress("Averaging the logs", done, len(runs))
        times_ms, values = ticks.means(means, run, row_ms)
        at = places.at(timing, times_ms)
        if np.sum(used := at <= places.count) > 1:
            tracks.append(Track(times_ms[used], at[used], values[used]))
    if sum(len(track.places) for track in tracks) < FEWEST_TICKS:
        raise EnoseError(f"the logs are too short: stages needs over {FEWEST_TICKS} sample rows or exposures")
    return tracks


def _stages(
    means: Table, tracks: list[Track], places: Places, most: int, job: Job
) -> tuple[list[Table], Design]:
    """Return the chain and its design. It has fewer scores where a board has no room for the `most`."""
    scaling = ticks.scores_stage(means["channels"], np.concatenate([track.columns for track in tracks]))
    # With baselines, the course is fitted to each channel's rise over clean air, and to the clean air.
    rises = np.eye(len(scaling["gain"])) - np.eye(len(scaling["gain"]), k=-len(means["channels"]))
    tracks = [replace(track, columns=_mixed(ticks.levels(scaling, track.columns), rises)) for track in tracks]
    design = tracking.choose_design(tracks, places, most)
    for scores in range(most, min(most, FEWEST_SCORES) - 1, -1):
        usual = course.fit(tracks, places.edges, scores, design)
        if not usual.weights.any():
            raise EnoseError("no channel changes in these logs, so nothing shows the stage")
        stages = [
            means,
            scaling | {"weights": rises @ usual.weights},
            tracking.new_run_stage(usual, places),
            tracking.filter_stage(usual, places, design, not means["row_ms"]),
        ]
        if job.budget_bytes is None or stage_bytes(stages) <= job.budget_bytes:
            break
    return stages, design


def _mixed(levels: Array, matrix: Array) -> Array:
    """Return `levels @ matrix`, where a missing level spoils only the columns that use it."""
    return np.where(np.isnan(levels) @ (matrix != 0), np.nan, np.nan_to_num(levels) @ matrix)
