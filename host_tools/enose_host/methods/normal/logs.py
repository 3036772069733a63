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

MARGINS = {"usual": 2.7, "change": 2.0}  # over the distance that four in five training ticks stay within
LEAST_DISTANCE = 2
RUN_OFFSET = {False: 0.12, True: 0.06}  # of a level, from one run to the next: without and with baselines
DRIFT = 0.012  # of a level, in a day
FLOOR = 0.05  # of the sensors' spread, in any direction
RIDGE = 0.1
LEAST_WEATHER = 0.1  # of a climate column's size: a much smaller range cannot show what the column does
FEWEST_TICKS = 20


def fit(files: list[Recording], tolerance: float, job: CurveJob) -> Draft:
    log = _checked(logs.joined([*inputs.runs(files, job)], job), job)
    runs = inputs.runs([log], job)
    share = min(max(float(np.ptp(np.asarray(run.time_s))) for run in runs) * 1000 / FULL_RUN_MS, 1)
    pace = _pace(log, round(share * timing.TICK_MS), job)
    series = [one for run in runs if len((one := timing.all_ticks(run, pace)).hours) > 1]
    if sum(len(one.hours) for one in series) < FEWEST_TICKS:
        raise EnoseError(
            f"{log.source} is too short to show what is usual: that needs {FEWEST_TICKS} sample rows, or as "
            'many valve cycles. For separate exposures, set follows = "exposures" in a recipe file'
        )
    stage = _stage(log, series, share)
    for name in MARGINS:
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
    sensors, gain, relative = log.sensors, gains(log.gases), series[0].baseline is not None
    found = _levels(series, gain)
    every = np.concatenate(found)
    centre, scale = every.mean(axis=0), np.hypot(every.std(axis=0), LEAST_SPREAD)
    scale[sensors:] = np.maximum(scale, LEAST_WEATHER * np.abs(centre))[sensors:]
    found = [(one - centre) / scale for one in found]
    tick_ms = max(HOUR_MS * float(np.median(np.concatenate([np.diff(one.hours) for one in series]))), 1)
    ticks, noise = (
        1 + max(round(share * LASTS_MS / tick_ms), 1),
        _resolution(log.gases, gain) / scale[:sensors],
    )
    offsets = _offsets(found, sensors)
    usual = _spread(np.concatenate([one - at for one, at in zip(found, offsets, strict=True)]), noise)
    changes = [_changes(one, share * RECENT_MS / tick_ms) for one in found]
    change = _spread(np.concatenate(changes), noise)
    usual["limit"] = _limit(usual, [one - at for one, at in zip(found, offsets, strict=True)], ticks, "usual")
    change["limit"] = _limit(change, changes, ticks, "change")
    per_level = scale[:sensors] ** -2 @ usual["axes"] ** 2  # a variance of 1 in every level, along each axis
    between = np.mean((offsets[:, :sensors] @ usual["axes"]) ** 2, axis=0)
    return {
        "kind": "unusual_log",
        "channels": log.channels,
        "gains": gain,
        "relative": relative,
        "centre": centre,
        "scale": scale,
        "usual": usual,
        "change": change,
        "run_doubts": RUN_OFFSET[relative] ** 2 * per_level + between,
        "drift": DRIFT**2 / DAY_MS * per_level,
        "ticks": ticks,
        "calm_ms": round(max(share * CALM_MS, 2.5 * tick_ms)),
        "recent_ms": round(share * RECENT_MS),
        "new_run_ms": round(max(inputs.new_run_ms(log), 3 * tick_ms)),
    }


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


def _changes(run: Array, memory: float) -> Array:
    """Return each tick less the moving average of those before it, which remembers `memory` ticks."""
    recent, changes = run[0], []
    for age, tick in enumerate(run):
        changes.append(tick - recent)
        recent = recent + changes[-1] / (1 + min(age, memory))
    return np.array(changes)


def _parted(ticks: Array, sensors: int) -> tuple[Array, Array]:
    """Return the gas columns and the climate's. Without a climate, that is one column of zeros."""
    return ticks[:, :sensors], ticks[:, sensors:] if ticks.shape[1] > sensors else np.zeros((len(ticks), 1))


def _spread(ticks: Array, noise: Array) -> Table:
    """Return the settings of a firmware `Spread`, with a limit of 1."""
    gases, climate = _parted(ticks, len(noise))
    ridge = RIDGE * len(ticks) * np.eye(climate.shape[1])
    slopes = np.linalg.solve(climate.T @ climate + ridge, climate.T @ gases)
    left = gases - climate @ slopes
    floor = np.diag(FLOOR**2 * np.mean(gases**2) + noise**2 + 1e-9)
    variances, axes = np.linalg.eigh(left.T @ left / len(left) + floor)
    return {"slopes": slopes, "axes": axes, "variances": variances, "limit": 1.0}


def _limit(spec: Table, runs: list[Array], ticks: int, name: str) -> float:
    """Return a limit that lies well over the good runs' lasting distances."""
    spread, sensors = Spread(spec), len(spec["axes"])
    distances = [
        spread.distance(*pair, []) for pair in zip(*_parted(np.concatenate(runs), sensors), strict=True)
    ]
    most, nearly_all = np.quantile(minimum_filter1d(distances, ticks), [0.8, 0.995])
    return float(max(MARGINS[name] * max(most, LEAST_DISTANCE), 1.1 * nearly_all))
