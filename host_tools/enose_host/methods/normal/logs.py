"""Fitting `normal` to the logs of good runs."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import minimum_filter1d

from enose.errors import EnoseError
from enose.model.stages import HOUR_MS
from enose.model.stages.unusual_log import Spread, levels
from enose.types import Table
from enose_host.data.recording import Array, Recording
from enose_host.durations import DAY_MS
from enose_host.methods.barn import timing
from enose_host.methods.barn.smoothing import filled
from enose_host.methods.normal.levels import LEAST_SPREAD, gains
from enose_host.tasks.curve import logs
from enose_host.tasks.curve.job import CurveJob
from enose_host.tasks.normal import KIND, inputs
from enose_host.training.job import Draft

# These times hold for runs of FULL_RUN_MS or more. For shorter runs they shrink in proportion.
FULL_RUN_MS = 3 * DAY_MS
LASTS_MS = HOUR_MS  # a difference must last this long
CALM_MS = 5 * HOUR_MS // 2
RECENT_MS = 16 * HOUR_MS

USUAL_MARGIN, CHANGE_MARGIN = 2.7, 2.1  # over the distance that four in five training ticks stay within
LEAST_DISTANCE = 2
RUN_OFFSET, BASELINE_OFFSET = 0.12, 0.06  # of a level, between runs: without and with baselines
DRIFT = 0.012  # of a level, in a day
MOST_DRIFT = 0.04  # in a day, once a run has lasted as long as those in training
SHORT_RUN_OFFSET = 0.2  # more, in a short run without baselines: its sensors may still be settling
SWEEP_ERROR = 2  # times the size of a short run's trend
FLOOR = 0.05  # of the sensors' spread, in any direction
RIDGE = 0.1
LEAST_WEATHER = 0.1  # of a climate column's size: a much smaller range cannot show what the column does
FEWEST_TICKS = 20


def fit(files: list[Recording], tolerance: float, job: CurveJob) -> Draft:
    log = _checked(logs.joined([*inputs.runs(files, job)], job), job)
    runs = inputs.runs([log], job)
    longest = max(runs, key=lambda run: len(run.values))
    share = min(float(np.ptp(np.asarray(longest.time_s))) * 1000 / FULL_RUN_MS, 1)
    pace = _pace(longest, round(share * timing.TICK_MS), job)
    series = [one for run in runs if len((one := timing.all_ticks(run, pace)).hours) > 1]
    if sum(len(one.hours) for one in series) < FEWEST_TICKS:
        raise EnoseError(
            f"{log.source} is too short to show what is usual: that needs {FEWEST_TICKS} sample rows, or as "
            'many valve cycles. For separate exposures, set follows = "exposures" in a recipe file'
        )
    stage = _stage(log, series, share)
    for name in ("usual", "change"):
        stage[name]["limit"] *= tolerance
    row_ms, is_timed = inputs.row_ms(files), any(one.period_ms for one in files)
    stages = [{"kind": "log_row", "row_ms": None if is_timed else row_ms}, pace, stage]
    about = {"row_ms": row_ms, "runs": len(series)}
    draft = Draft(KIND, stages, needs_baseline=bool(pace.get("fresh_ms")), any_period=True, about=about)
    return timing.with_vector(draft, log, max(series, key=lambda one: len(one.hours)))


def _checked(log: logs.Log, job: CurveJob) -> logs.Log:
    """Return the log without its wild values."""
    log = replace(log, values=log.values.copy())
    if log.sensors > logs.MOST_SENSORS:
        raise EnoseError(
            f"a log may have {logs.MOST_SENSORS} gas channels, not {log.sensors}: see --channels"
        )
    for index, (name, values) in enumerate(zip(log.channels, log.values.T, strict=True)):
        if np.isnan(values[logs.samples(log)]).all():
            raise EnoseError(f"{log.source}: {name} has no value in any sample row. Leave it out")
        if np.ptp(np.nanquantile(values, [0.005, 0.995])):
            logs.blank_wild(name, values, index >= log.sensors, job)
    return log


def _pace(log: logs.Log, tick_ms: int, job: CurveJob) -> Table:
    """Return the stage that makes ticks. A cycle with no phase column is a valve's if it is large."""
    cycle_ms = timing.unmarked_cycle_ms(log, smoky=True)
    if cycle_ms:
        changes = np.nan_to_num(np.diff(log.gases, axis=0))
        signs = np.where(changes.T @ changes[:, 0] < 0, -1, 1)
        valve = timing.unmarked_cycle_stage(log, cycle_ms, signs, live=False)
        ticks = timing.all_ticks(log, valve)
        high, low = (
            np.nan_to_num(np.asarray(a)[:, : log.sensors]) @ valve["weights"]
            for a in (ticks.values, ticks.baseline)
        )
        if np.median(high - low) > low.std():
            timing.note_cycle(cycle_ms, job)
            return valve
    return timing.settled_means_stage(log, cycle_ms or tick_ms)


def _stage(log: logs.Log, series: list[timing.Series], share: float) -> Table:
    """Return the stage `unusual_log`. `share` is the runs' length, as a share of FULL_RUN_MS."""
    sensors, gain, relative = log.sensors, gains(log.gases), series[0].baseline is not None
    found = _levels(series, gain)
    centre, scale = _standard(np.concatenate(found), sensors)
    runs = [(one - centre) / scale for one in found]
    offsets = _offsets(runs, sensors)
    times = _times(log, series, share)
    noise = _resolution(log.gases, gain) / scale[:sensors]
    unseen = (1 - share) * _sweep_error([one[:, :sensors] for one in found]) / scale[:sensors]
    centred = np.concatenate([one - at for one, at in zip(runs, offsets, strict=True)])
    changes = np.concatenate([_changes(one, times["recent_ms"] / _tick_ms(series)) for one in runs])
    usual = _spread(centred, np.hypot(noise, unseen), times["ticks"], USUAL_MARGIN)
    change = _spread(
        changes, np.hypot(noise, unseen * changes[:, :sensors].std()), times["ticks"], CHANGE_MARGIN
    )
    per_level = scale[:sensors] ** -2 @ usual["axes"] ** 2  # a variance of 1 in every level, along each axis
    offset = BASELINE_OFFSET if relative else RUN_OFFSET + (1 - share) * SHORT_RUN_OFFSET
    return {
        "kind": "unusual_log",
        "channels": log.channels,
        "gains": gain,
        "relative": relative,
        "centre": centre,
        "scale": scale,
        "usual": usual,
        "change": change,
        "run_doubts": offset**2 * per_level + np.mean((offsets[:, :sensors] @ usual["axes"]) ** 2, axis=0),
        "drift": DRIFT**2 / DAY_MS * per_level,
        "most_drift": MOST_DRIFT / DAY_MS / scale[:sensors],
        **times,
    }


def _tick_ms(series: list[timing.Series]) -> float:
    return max(HOUR_MS * float(np.median(np.concatenate([np.diff(one.hours) for one in series]))), 1)


def _times(log: logs.Log, series: list[timing.Series], share: float) -> Table:
    tick_ms = _tick_ms(series)
    return {
        "ticks": 1 + max(round(share * LASTS_MS / tick_ms), 1),
        "calm_ms": round(max(share * CALM_MS, 2.5 * tick_ms)),
        "recent_ms": round(max(share * RECENT_MS, 5 * tick_ms)),
        "run_ms": round(share * FULL_RUN_MS),
        "new_run_ms": round(max(inputs.new_run_ms(log), 3 * tick_ms)),
    }


def _standard(ticks: Array, sensors: int) -> tuple[Array, Array]:
    """Return each column's centre and scale."""
    centre, scale = ticks.mean(axis=0), np.hypot(ticks.std(axis=0), LEAST_SPREAD)
    scale[sensors:] = np.maximum(scale, LEAST_WEATHER * np.abs(centre))[sensors:]
    return centre, scale


def _levels(series: list[timing.Series], gain: Array) -> list[Array]:
    """Return each run's ticks as the firmware sees them, with missing values filled in."""
    found = []
    for ticks in series:
        baselines = [None] * len(ticks.hours) if ticks.baseline is None else ticks.baseline.tolist()
        pairs = zip(ticks.values.tolist(), baselines, strict=True)
        found.append(np.array([levels(*pair, gain.tolist(), ticks.sensors) for pair in pairs]))
    every = np.concatenate(found)
    if np.isnan(every).all(axis=0).any():
        raise EnoseError(
            "a channel never has values in both a baseline and the sample after it: leave it out"
        )
    return np.split(filled(np.arange(len(every)), every), np.cumsum([len(one) for one in found])[:-1])


def _resolution(values: Array, gain: Array) -> Array:
    """Return the smallest step of each level. A channel that never moved gets a guess."""
    steps = [np.diff(np.unique(one[~np.isnan(one)])) for one in np.arcsinh(values * gain).T]
    return np.array([min(one.min(), 2 * LEAST_SPREAD) if len(one) else 2 * LEAST_SPREAD for one in steps]) / 2


def _offsets(runs: list[Array], sensors: int) -> Array:
    """Return how far each run's sensors stand from the others'. A part of a run shows less of that."""
    longest = max(map(len, runs))
    offsets = np.array([one.mean(axis=0) * len(one) / longest for one in runs])
    offsets[:, sensors:] = 0
    return offsets


def _sweep_error(runs: list[Array]) -> float:
    """Return how far another run's levels may stray in any direction.

    A run that is one steady sweep shows only one pattern, and the next run will sweep in another.
    """
    trend = whole = 1e-12
    for run in runs:
        away, time = run - run.mean(axis=0), np.linspace(-1, 1, len(run))
        trend += np.sum((time @ away) ** 2) / (time @ time)
        whole += np.sum(away**2)
    return float(
        SWEEP_ERROR * (trend / whole) ** 2 * np.sqrt(trend / sum(run.size for run in runs) / len(runs))
    )


def _changes(run: Array, memory: float) -> Array:
    """Return each tick less the moving average of those before it, which remembers `memory` ticks."""
    recent, changes = run[0], []
    for age, tick in enumerate(run):
        changes.append(tick - recent)
        recent = recent + changes[-1] / (1 + min(age, memory))
    return np.array(changes)


def _spread(ticks: Array, noise: Array, lasting: int, margin: float) -> Table:
    """Return the settings of a firmware `Spread`. Its limit is for distances of `lasting` ticks."""
    gases, climate = np.hsplit(ticks, [len(noise)])
    climate = climate if climate.size else np.zeros((len(ticks), 1))
    ridge = RIDGE * len(ticks) * np.eye(climate.shape[1])
    slopes = np.linalg.solve(climate.T @ climate + ridge, climate.T @ gases)
    left = gases - climate @ slopes
    floor = np.diag(FLOOR**2 * np.mean(gases**2) + noise**2 + 1e-9)
    variances, axes = np.linalg.eigh(left.T @ left / len(left) + floor)
    spec = {"slopes": slopes, "axes": axes, "variances": variances, "limit": 1.0}
    spread = Spread(spec)
    distances = [spread.distance(*pair, []) for pair in zip(gases, climate, strict=True)]
    most, nearly_all = np.quantile(minimum_filter1d(distances, lasting), [0.8, 0.995])
    return spec | {"limit": float(max(margin * max(most, LEAST_DISTANCE), 1.1 * nearly_all))}
