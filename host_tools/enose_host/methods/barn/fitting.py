"""From a log to the stages of `barn`."""

from dataclasses import replace
from functools import partial

import numpy as np
from pydantic import NonNegativeFloat

from enose.model.stages import HOUR_MS
from enose.model.stages.conductance import levels
from enose.model.stages.dead_sensors import DeadSensors
from enose.model.stages.smoke_filter import LONGEST_DIP_MS
from enose.types import Table
from enose_host.data.names import words
from enose_host.data.recording import Array, Recording
from enose_host.methods.barn import clean_air, climate, polarity, smoke, smoothing, timing
from enose_host.tasks.curve import logs, rig
from enose_host.tasks.curve.job import CurveJob
from enose_host.training.job import Draft
from enose_host.training.recipes import RecipeSettings

USUAL_PEAK_H = 5  # without smoke, peaks this long are kept out of the climate's fit, but stay in the curve
LEAST_WORKING = 0.25  # of the sensors' weight; with less, the curve is withheld
SOUND = 0.7  # a sound sensor's clean air is within a factor of two of its training level
DEAD = 1 / 2  # of a sensor's lowest response in training
DEAD_IN_SMOKE = 1 / 3  # undeclared smoke sets the responses, and they differ more from cure to cure
OWN_SHARE = 0.3  # added to what each sensor does not share, so that none takes all the weight


class Settings(RecipeSettings):
    direction: polarity.Direction
    supply: NonNegativeFloat


def fit(recordings: list[Recording], settings: Settings, job: CurveJob) -> Draft:
    job.progress("Fitting the curve", 0, 2)
    log, rhythm_ms = logs.checked(recordings, job), job.interference_ms
    pace, ticks, signs = _ticks(log, settings, job)
    job.progress("Fitting the curve", 1, 2)
    scales = _scales(log, signs, settings.supply, job)
    if rhythm_ms:
        ticks = _without_dips(ticks, scales, rhythm_ms / HOUR_MS)
    conductance, ratios = _conductance(ticks, scales, log.channels, job)
    if pace.get("fresh_ms") and not rhythm_ms:
        pace |= timing.rise(log, pace, partial(_corrected, conductance))
    odours = _odours(ticks.hours, ratios, rhythm_ms / HOUR_MS) if rhythm_ms else ratios
    sensors = _sensors(ratios, odours, ticks.baseline is not None)
    stages = [
        logs.range_check_stage(
            log, np.r_[sensors[:, 2] / (1 - LEAST_WORKING), np.zeros(job.climate_columns)]
        ),
        pace if rhythm_ms else pace | {"tick_ms": 0},
        conductance | _climate_share(conductance, sensors, odours),
        _dead_sensors_stage(ticks.hours, ratios, sensors[:, 0], DEAD if rhythm_ms else DEAD_IN_SMOKE),
        {"kind": "sensor_mean", "sensors": sensors},
    ]
    if rhythm_ms:
        stages.append(smoke.smoke_filter_stage(ticks.hours, _pooled(ratios, sensors), rhythm_ms))
    elif every_h := smoke.peaks_every_h(ticks.hours, _pooled(ratios, sensors), USUAL_PEAK_H):
        job.say(  # only the user knows: traffic or cooking makes the same peaks, and may be the smell itself
            f"the curve is mostly peaks that come about every {every_h}h, and they count as odour. "
            f"If they are smoke from a furnace, train again with --interference-every {every_h}h"
        )
    falling = [name for name, scale in zip(log.channels, scales, strict=False) if scale[0] < 0]
    draft = timing.finished(stages, log, ticks, {"falls_with_gas": falling})
    draft.any_period = True
    return draft


def _ticks(log: logs.Log, settings: Settings, job: CurveJob) -> tuple[Table, timing.Series, Array]:
    """The stage that makes ticks, the log's ticks, and the sensors' directions."""
    cycle_ms = _unmarked_cycle_ms(log, job)
    pace = timing.settled_means_stage(
        log, cycle_ms or min(timing.TICK_MS, (job.interference_ms or 2 * HOUR_MS) // 12)
    )
    if 4 * logs.row_ms(log) <= pace["tick_ms"]:
        log = replace(log, values=smoothing.despiked(log.values))
    ticks = timing.series(log, pace)
    signs = polarity.signs(log, ticks, settings.direction, job)
    if not cycle_ms:
        return pace, ticks, signs
    pace = timing.unmarked_cycle_stage(log, cycle_ms, signs, live=not job.interference_ms)
    return pace, timing.series(log, pace), signs


def _unmarked_cycle_ms(log: logs.Log, job: CurveJob) -> int:
    """The length of a valve's cycle that the log does not mark, or 0."""
    if job.rig.cycle_ms is not None:
        return job.rig.cycle_ms if timing.may_hide_valve(log) else 0
    cycle_ms = timing.unmarked_cycle_ms(log, bool(job.interference_ms))
    if not cycle_ms or 2 * cycle_ms >= (job.interference_ms or np.inf):
        return 0
    timing.note_cycle(cycle_ms, job)
    return cycle_ms


def _scales(log: logs.Log, signs: Array, supply: float, job: CurveJob) -> Array:
    """Rising readings that could be volts are across a load resistor. An unknown supply is 5 or 10 V."""
    offsets, highest = polarity.offsets(log), np.nanmax(log.gases, axis=0)
    named = [set(words(name)) for name in log.channels[: log.sensors]]
    divided = (
        (signs > 0) & (offsets == 0) & [not name & (rig.RESISTANCE | rig.PROPORTIONAL) for name in named]
    )
    per_volt = np.array([1000 if "mv" in name else 1 for name in named])
    most_v = (highest / per_volt)[divided].max(initial=0)
    volts = next((each for each in (job.rig.supply_v, 5, 10) if 0 < most_v <= each), np.inf)
    return np.column_stack([signs, offsets, divided / (supply or volts * per_volt)])


def _levels(hours: Array, values: Array, scales: Array) -> Array:
    each = scales.tolist()
    return smoothing.filled(hours, np.array([levels(row, each) for row in values.tolist()]))


def _corrected(stage: Table, values: Array) -> Array:
    each, home = stage["scales"].tolist(), [stage[name] for name in ("centre", "spread", "bent")]
    found = np.array([levels(row, each) for row in values.tolist()])
    return found - climate.expand(values[:, len(each) :], *home) @ stage["slopes"]


def _without_dips(ticks: timing.Series, scales: Array, rhythm_h: float) -> timing.Series:
    """An open door or a stalled pump would pass for the floor under the smoke."""
    level = _levels(ticks.hours, ticks.values, scales).mean(axis=1)
    return ticks.take(~smoothing.dips(ticks.hours, level, rhythm_h, LONGEST_DIP_MS / HOUR_MS))


def _conductance(
    ticks: timing.Series, scales: Array, names: tuple[str, ...], job: CurveJob
) -> tuple[Table, Array]:
    """The stage, and what it makes of the ticks."""
    both = ticks.values if ticks.baseline is None else np.r_[ticks.values, ticks.baseline]
    centre, spread = both[:, ticks.sensors :].mean(axis=0), both[:, ticks.sensors :].std(axis=0)
    spread = np.where(spread > 1e-6 * np.abs(centre), spread, 1 + np.abs(centre))

    home: Table = {"centre": centre, "spread": spread, "bent": climate.bent(names, centre, spread)}

    def air(values: Array) -> climate.Readings:
        return climate.Readings(
            _levels(ticks.hours, values, scales), climate.expand(values[:, ticks.sensors :], **home)
        )

    sample, clean = air(ticks.values), None if ticks.baseline is None else air(ticks.baseline)
    prior = climate.expected(**home)
    net, creep = _net(ticks.hours, sample, clean, prior, job) if clean else (sample, 0.0)
    slopes = _slopes(ticks.hours, net, clean, prior, job)
    usual = np.median((clean or sample).corrected(slopes), axis=0)
    under = clean_air.envelope(ticks.hours, clean.corrected(slopes), creep) if clean else usual
    response, power = sample.corrected(slopes) - under, smoke.USUAL_POWER
    if job.interference_ms:
        power = smoke.power(ticks.hours, response.mean(axis=1), job.interference_ms / HOUR_MS)
    stage = {"kind": "conductance", "scales": scales, "creep": creep, "sound": SOUND, **home}
    return stage | {"slopes": slopes, "usual": usual, "power": power}, np.exp(power * response)


def _net(
    hours: Array, sample: climate.Readings, clean: climate.Readings, prior: Array, job: CurveJob
) -> tuple[climate.Readings, float]:
    """The samples less their baselines, or less the floor under smoky ones; and how fast that may rise."""
    if job.interference_ms:
        slopes = _slopes(hours, clean, None, prior, job)
        means = [air.corrected(slopes).mean(axis=1) for air in (clean, sample)]
        if creep := clean_air.creep(hours, means[0], means[1], job.interference_ms / HOUR_MS):
            under = clean_air.envelope(hours, clean.corrected(slopes), creep)
            return climate.Readings(sample.levels - under, sample.terms), creep
    return climate.Readings(sample.levels - clean.levels, sample.terms - clean.terms), 0.0


def _slopes(
    hours: Array, net: climate.Readings, clean: climate.Readings | None, prior: Array, job: CurveJob
) -> Array:
    if not job.interference_ms:
        slopes = climate.slopes(hours, net, clean, prior, USUAL_PEAK_H)
        return slopes if clean else slopes * _trust(climate.unexplained(hours, net, slopes), job)
    rhythm_h = job.interference_ms / HOUR_MS
    first = climate.slopes(hours, net, clean, prior, rhythm_h)
    # Taking most of each plume's tail away leaves more ticks to learn from. Taking all would overshoot.
    tail_h = smoke.decay_h(hours, net.corrected(first).mean(axis=1), rhythm_h) / 2
    bare = climate.Readings(
        smoothing.untailed(hours, net.levels, tail_h), smoothing.untailed(hours, net.terms, tail_h)
    )
    return climate.slopes(hours, bare, clean, prior, rhythm_h)


def _dead_sensors_stage(hours: Array, ratios: Array, gains: Array, share: float) -> Table:
    """A sensor counts as dead below a `share` of its lowest training response, unless that was low."""
    stage: Table = {"kind": "dead_sensors", "gains": gains, "least": np.ones(len(gains))}
    watch = DeadSensors(stage)
    for row, step_h in zip(ratios.tolist(), np.diff(hours, prepend=hours[0]).clip(max=1), strict=True):
        watch.track(row, int(step_h * HOUR_MS))
        stage["least"] = np.minimum(stage["least"], watch.responses)
    return stage | {"least": np.where(stage["least"] > 0.4, stage["least"] * share, -2)}


def _odours(hours: Array, ratios: Array, rhythm_h: float) -> Array:
    """Each sensor without the smoke."""
    weights = smoothing.quiet(hours, np.log(ratios).mean(axis=1), rhythm_h)[0]
    return smoothing.smooth(hours, ratios, smoothing.scale_under(hours, rhythm_h), weights)


def _pooled(ratios: Array, sensors: Array) -> Array:
    return (ratios * sensors[:, 0] + sensors[:, 1]) @ sensors[:, 2]


def _trust(unexplained: float, job: CurveJob) -> float:
    """Where the smell itself is quick and keeps the day's hours, as traffic does, the slopes are its own."""
    trust = float(np.clip((0.7 - unexplained) / 0.3, 0, 1))
    if trust < 1:
        job.say(
            "this log's smell changes as quickly as the climate and is hard to tell from it, so "
            f"{trust:.0%} of the correction is applied. Baseline phases would settle it, "
            "or --interference-every if the peaks are smoke"
        )
    return trust


def _sensors(ratios: Array, odours: Array, has_baseline: bool) -> Array:
    """The rows of the `sensor_mean` stage.

    The curve's mean is 1, and 0 is clean air or else the log's lowest level.
    """
    centre, spread = odours.mean(axis=0), odours.std(axis=0) + 1e-9
    scores = (odours - centre) / spread
    # The smoke's signature: a sensor that feels less of it, for the same odour, counts for more.
    weights = _weights(scores) / (np.abs(ratios - odours).mean(axis=0) / spread + 1e-6)
    weights /= weights.sum()
    common = scores @ weights
    clean = (1 - centre) / spread @ weights if has_baseline else 0
    depth = -min(clean, np.quantile(common, 0.01), -1e-3)
    gain, offset = 1 / spread / depth, 1 - centre / spread / depth
    says = ratios * gain + offset
    median = np.median(says, axis=1, keepdims=True)
    reach = 0.02 + np.quantile(np.abs(says - median) / (1 + np.abs(median)), 0.99, axis=0)
    return np.column_stack([gain, offset, weights, reach])


def _weights(scores: Array) -> Array:
    """A sensor counts by how little it has that the others do not share: drift, noise or another gas."""
    count = scores.shape[1]
    weights = np.full(count, 1 / count)
    for _ in range(5 * (count > 2)):
        others = (scores @ weights)[:, None] - scores * weights
        shared = (np.mean(scores * others, axis=0) / (others.std(axis=0) + 1e-12)).clip(0.01, 1)
        weights = shared / (1 - shared**2 + OWN_SHARE)
        weights /= weights.sum()
    return weights


def _climate_share(stage: Table, sensors: Array, odours: Array) -> Table:
    """How the sensors' climate effects show in the curve, and the columns that it cannot do without."""
    shown = sensors[:, 0] * sensors[:, 2] * odours.mean(axis=0) * stage["power"]
    effects = np.abs(stage["slopes"][: len(stage["centre"])] @ shown)
    return {"shown": shown, "needed": np.flatnonzero(effects > _pooled(odours, sensors).std() / 2).tolist()}
