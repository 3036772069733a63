"""Training logs, checked and put on one time line."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from enose.errors import EnoseError
from enose.model.stages import HOUR_MS, LONGEST_STEP_MS
from enose.model.stages.range_check import MOST_A_ROW_MS
from enose.types import Table
from enose_host.data.names import roles
from enose_host.data.prediction import elapsed_ms
from enose_host.data.recording import Array, Recording
from enose_host.durations import format_ms
from enose_host.tasks.curve.job import CurveJob

CURE_MS = 7 * 24 * HOUR_MS
SHORTEST_MS = 20 * HOUR_MS  # a day and a night, nearly
FEWEST_FEEDS = 3
FEWEST_ROWS = 20
MOST_SENSORS = 64
HOTTER = 150  # degrees beyond its range, which a thermometer in an overheated barn may read


@dataclass(frozen=True, eq=False)
class Log(Recording):
    """A recording whose first `sensors` channels are gas sensors. The others are its climate."""

    sensors: int = 0

    @property
    def gases(self) -> Array:
        return self.values[:, : self.sensors]

    @property
    def climate(self) -> Array:
        return self.values[:, self.sensors :]

    def take(self, rows: slice | Array) -> "Log":
        return cast(Log, super().take(rows))


def joined(logs: list[Recording], job: CurveJob) -> Log:
    """One log with times from 0: a node's daily files in order, and logs that overlap one after another."""
    if len({log.phase is None for log in logs}) > 1:
        raise EnoseError("some of these logs have a phase column and some have none: train on one kind")
    logs = sorted(logs, key=lambda log: np.inf if log.time_s is None else np.nanmin(log.time_s))
    times_s, end_s = [], -np.inf
    for log in logs:
        if log.time_s is None:
            job.say(f"{log.source} has no time column, so it is taken to be one cure of {format_ms(CURE_MS)}")
        start_s = 0 if log.time_s is None else np.nanmin(log.time_s)
        start_s = start_s if start_s >= end_s else end_s + LONGEST_STEP_MS / 1000
        times_s.append(start_s + elapsed_ms(log, CURE_MS / len(log.values)) / 1000)
        end_s = times_s[-1][-1]
    return Log(
        logs[0].source if len(logs) == 1 else f"the log in these {len(logs)} files",
        logs[0].channels,
        np.concatenate([log.values for log in logs]),
        time_s=np.concatenate(times_s) - times_s[0][0],
        phase=None if logs[0].phase is None else np.concatenate([np.asarray(log.phase) for log in logs]),
        row_labels=_texts(logs, "row_labels"),
        row_notes=_texts(logs, "row_notes"),
        other_numbers={"strength": np.concatenate([_strengths(log) for log in logs])},
        sensors=len(logs[0].channels) - job.climate_columns,
    )


def _texts(logs: list[Recording], field: str) -> Array:
    """Join a column of text. It is empty in the logs that lack it."""
    columns = [(getattr(log, field), len(log.values)) for log in logs]
    return np.concatenate([np.full(rows, "", object) if one is None else one for one, rows in columns])


def _strengths(log: Recording) -> Array:
    found = (one for name, one in log.other_numbers.items() if name.lower() == "strength")
    return next(found, np.full(len(log.values), np.nan))


def checked(logs: list[Recording], job: CurveJob) -> Log:
    """The joined log without its wild values, or an error that says why nothing can be fitted to it."""
    sensors = len(logs[0].channels) - job.climate_columns
    if not 0 < sensors <= MOST_SENSORS:
        raise EnoseError(
            f"an odour curve takes 1 to {MOST_SENSORS} gas channels, not {sensors}: see --channels"
        )
    log = joined(logs, job)
    _check_length(log, job)
    log = replace(log, values=log.values.copy())
    for index, (name, values) in enumerate(zip(log.channels, log.values.T, strict=True)):
        _check_channel(name, values[samples(log)], index >= sensors, log, job)
        blank_wild(name, values, index >= sensors, job)
    return log


def samples(log: Recording) -> Array:
    return np.ones(len(log.values), bool) if log.phase is None else log.phase == "sample"


def steps_ms(log: Recording) -> Array:
    """From each row's forerunner."""
    return np.diff(elapsed_ms(log, 0), prepend=0)


def row_ms(log: Recording, rows: Array | None = None) -> float:
    """The mean step between rows, or the chosen ones, leaving out the times when the rig was off."""
    steps = np.diff(elapsed_ms(log, 0)[slice(None) if rows is None else rows])
    return float(steps[steps <= max(4 * HOUR_MS, 3 * np.median(steps))].mean())


def _check_length(log: Recording, job: CurveJob) -> None:
    count = int(samples(log).sum())
    span_ms = row_ms(log) * len(log.values) if count > 1 else 0
    needed_ms = max(SHORTEST_MS, FEWEST_FEEDS * (job.interference_ms or 0))
    if span_ms < needed_ms or count < FEWEST_ROWS:
        raise EnoseError(
            f"{log.source} is too short to fit: it has {count} sample rows over {format_ms(span_ms)}, and a "
            f"curve needs {FEWEST_ROWS} or more over {format_ms(needed_ms)}. Train on a whole cure"
        )
    sampled_ms = row_ms(log, samples(log))
    if job.interference_ms is not None and job.interference_ms <= 2 * sampled_ms:
        raise EnoseError(
            f"a sample row every {format_ms(sampled_ms)}, on average, cannot show smoke that comes every "
            f"{format_ms(job.interference_ms)}: check --interference-every"
        )


def _check_channel(name: str, values: Array, is_climate: bool, log: Recording, job: CurveJob) -> None:
    known = values[~np.isnan(values)]
    cure = (
        "Name another with --climate" if is_climate else "Check the sensor, or leave it out with --channels"
    )
    if len(known) < max(FEWEST_ROWS, len(values) / 4):
        raise EnoseError(
            f"{log.source}: {name} has a value in {len(known)} of {len(values)} sample rows. {cure}"
        )
    if np.ptp(np.quantile(known, [0.02, 0.98])) == 0:
        if not is_climate:
            raise EnoseError(f"{log.source}: {name} is constant, at {np.median(known):g}. {cure}")
        job.say(f"{name} is constant, at {np.median(known):g}, so the curve is not corrected for it")


def blank_wild(name: str, values: Array, is_climate: bool, job: CurveJob) -> None:
    """Loggers write codes such as -200 or 9999 for no reading: one value, far from all the others."""
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) > FEWEST_ROWS:
        for code, nearest, farthest in (distinct[[0, 1, -2]], distinct[[-1, -2, 1]]):
            is_far = abs(code - nearest) > abs(nearest - farthest) / 2 and np.sum(values == code) > 2
            is_lone_negative = code < -farthest / 10 < 0 < nearest and np.sum(values == code) > 2
            if is_far or is_lone_negative or code <= 0 < nearest - abs(farthest) / 20:
                job.say(f"{name} is {code:g} in {np.sum(values == code)} rows, which are taken as missing")
                values[values == code] = np.nan
    low, high = limits(values, is_climate)
    if wild := np.sum((values < low) | (values > high)):
        job.say(f"{name} has {wild} wild values, which are taken as missing")
        values[(values < low) | (values > high)] = np.nan


def limits(values: Array, is_climate: bool) -> tuple[float, float]:
    """What a working sensor could read in another cure."""
    low, high = np.nanquantile(values, [0.005, 0.995])
    if low > 0 and not is_climate:
        return low / 10, high * 10
    margin = max(2 * (high - low), abs(high + low) / 4, 1e-6) if is_climate else 5 * (high - low)
    return low - margin, high + margin


def _thermometers(log: Log) -> list[int]:
    """The climate channels that are named as temperatures, or else the first one if its name says nothing."""
    kinds = list(enumerate(roles(log.channels)))[log.sensors :]
    named = [index for index, kind in kinds if kind == "temperature"]
    return named or [index for index, kind in kinds[:1] if kind == "smell"]


def range_check_stage(log: Log, shares: Array) -> Table:
    """A channel is stuck after an hour or more, and four times the longest that it held a value here."""
    sensors = log.sensors
    low, high = np.transpose([limits(values, index >= sensors) for index, values in enumerate(log.values.T)])
    counted_ms = np.cumsum(np.minimum(steps_ms(log), MOST_A_ROW_MS))
    stuck_ms = []
    for index, values in enumerate(log.values.T):
        least_ms = HOUR_MS if index < sensors else 12 * HOUR_MS  # damp air can stay at 100% all night
        starts = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
        held_ms = counted_ms[np.r_[starts[1:], len(values)] - 1] - counted_ms[starts]
        # The longest hold may be a fault itself, so the next longest counts. A constant is never stuck.
        stuck_ms.append(max(least_ms, 4.0 * np.sort(held_ms)[-2]) if len(starts) > FEWEST_ROWS else 1e30)
    return {
        "kind": "range_check",
        "low": low,
        "high": high,
        "stuck_ms": np.array(stuck_ms, float),
        "shares": shares,
        "hottest": [[index, float(high[index] + HOTTER)] for index in _thermometers(log)],
    }
