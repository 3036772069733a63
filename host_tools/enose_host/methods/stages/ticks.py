"""The stages that turn a log's rows into ticks, and the ticks into levels."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from enose.errors import EnoseError
from enose.model.stages import LONGEST_STEP_MS, build
from enose.model.stages.tick_means import PAUSE, TickMeans
from enose.types import Table
from enose_host.data import names
from enose_host.data.prediction import elapsed_ms, rows
from enose_host.data.recording import Array, Recording
from enose_host.methods.barn.timing import unmarked_cycle_ms
from enose_host.tasks.curve.logs import Log, limits
from enose_host.training import averages

OWN_SHARE = 0.003  # of a level's variance, which the other levels never explain


def means_stage(runs: Sequence[Recording], tick_ms: int, row_ms: int) -> Table:
    """Where no run has times, the model counts rows, on a node too."""
    channels, values = runs[0].channels, np.concatenate([run.values for run in runs])
    for index in np.flatnonzero(np.isnan(values).all(axis=0))[:1]:
        raise EnoseError(f"{channels[index]} has no values: leave it out with --ignore")
    low, high = np.transpose([limits(*pair) for pair in zip(values.T, _is_climate(channels), strict=True)])
    has_exposures = any(_has_exposures(run, tick_ms, row_ms) for run in runs)
    return {
        "kind": "tick_means",
        "channels": list(channels),
        "low": low,
        "high": high,
        "baselines": all(run.phase is not None and np.any(run.phase == "baseline") for run in runs),
        "tick_ms": tick_ms,
        "longest_ms": 2 * tick_ms if has_exposures else tick_ms,
        "row_ms": row_ms if all(run.time_s is None for run in runs) else 0,
    }


def extremes_stage(stage: Table, cycle_ms: int) -> Table:
    """Return the stage that replaces `means_stage` where a valve cycles, but the rows have no phase."""
    tick_ms = cycle_ms * max(round(stage["tick_ms"] / cycle_ms), 1)
    return stage | {"kind": "tick_extremes", "baselines": True, "tick_ms": tick_ms, "longest_ms": tick_ms}


def means(stage: Table, run: Recording, row_ms: int) -> tuple[Array, Array]:
    """Return the middle of each tick in time, and its means, as the firmware's stage gives them."""
    ticks, last_ms, times_ms, values = cast(TickMeans, build(stage)), 0, [], []
    for row, phase, at_ms in rows(run, elapsed_ms(run, row_ms)):
        if ticks.step((row, phase, min(at_ms - last_ms, LONGEST_STEP_MS))):
            times_ms.append(last_ms - min(ticks.step_ms, ticks.longest_ms, last_ms) / 2)
            values.append(ticks.values)
        last_ms = at_ms
    return np.array(times_ms), np.array(values, float).reshape(len(values), len(ticks.sums))


def scores_stage(channels: Sequence[str], values: Array) -> Table:
    """Return the stage without its `weights`. A channel's sample and baseline share one scale."""
    knees = np.where(_is_climate(channels), averages.LINEAR_KNEE, averages.KNEE)
    scales = averages.fit_stage(
        [Recording("", tuple(channels), values.reshape(-1, len(channels)))], [], knees
    )
    stage: Table = {key: np.resize(scales[key], values.shape[1]) for key in ("gain", "centre", "scale")}
    known = np.nan_to_num(levels(stage, values))
    covariance = np.atleast_2d(np.cov(known.T))
    covariance += np.diag(OWN_SHARE * np.diag(covariance) + 1e-6)
    return {"kind": "tick_scores", **stage, "precision": np.linalg.inv(covariance)}


def levels(stage: Table, values: Array) -> Array:
    return (np.arcsinh(values * stage["gain"]) - stage["centre"]) / stage["scale"]


def hidden_cycle_ms(run: Recording) -> int:
    """Return the length of a valve's cycle that the run shows but does not mark, or 0."""
    climate = np.array(_is_climate(run.channels))
    if climate.all() or np.isnan(run.values).all(axis=0).any():
        return 0
    order, sensors = np.argsort(climate, kind="stable"), int(np.sum(~climate))
    channels, values = tuple(run.channels[index] for index in order), run.values[:, order]
    log = Log(run.source, channels, values, time_s=run.time_s, phase=run.phase, sensors=sensors)
    return unmarked_cycle_ms(log, smoky=False)


def _is_climate(channels: Sequence[str]) -> list[bool]:
    return [role in names.CLIMATE for role in names.roles(channels)]


def _has_exposures(run: Recording, tick_ms: int, row_ms: int) -> bool:
    """Whether the sample rows pause in most ticks."""
    steps_ms = np.diff(elapsed_ms(run, row_ms)[averages.sample_rows(run)])
    return bool(np.sum(steps_ms[1:] > PAUSE * steps_ms[:-1]) > steps_ms.sum() / tick_ms / 2)
