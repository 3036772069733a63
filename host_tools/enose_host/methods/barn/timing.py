"""How a rig samples, learned from its log, and the log as the firmware's ticks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from scipy import ndimage, signal

from enose.errors import EnoseError
from enose.model.chain import Chain
from enose.model.stages import HOUR_MS
from enose.model.stages.log_row import LogRow
from enose.types import Table
from enose_host.data.prediction import elapsed_ms, rows
from enose_host.data.recording import Array
from enose_host.durations import format_ms
from enose_host.methods.barn.smoothing import filled
from enose_host.tasks.curve import KIND
from enose_host.tasks.curve.logs import FEWEST_ROWS, Log, row_ms, samples, steps_ms
from enose_host.training import vectors
from enose_host.training.job import Draft, Job
from enose_host.training.packing import pack

TICK_MS = 600_000
LONGEST_CYCLE_MS = 2 * HOUR_MS
SETTLE_MS = 180_000  # for a model that has seen no exposure start
SETTLED = 0.99  # of an exposure's rise
FEWEST_EXPOSURES = 10
LEAST_SWING = 0.04  # of the readings' spread: a smaller ripple is a thermostat's, not a valve's
OWN_SWING = 0.15  # of the ripple: under smoke, what the climate leaves of a valve's may be this little
RISE_STEPS = 10
LEAST_RISEN = 0.3  # a row that has come less far than this says too little
VECTOR_TICKS = 4


@dataclass(frozen=True)
class Series:
    """One row for each tick, which is a mean of settled rows. NaN marks a missing value."""

    hours: Array
    values: Array
    baseline: Array | None
    sensors: int  # the first columns; the others are the climate

    def take(self, ticks: Array) -> "Series":
        baseline = None if self.baseline is None else self.baseline[ticks]
        return Series(self.hours[ticks], self.values[ticks], baseline, self.sensors)


def unmarked_cycle_ms(log: Log, smoky: bool) -> int:
    """The length of a valve's cycle that the log shows but does not mark, or 0."""
    return _repeat_ms(log, smoky) if may_hide_valve(log) else 0


def may_hide_valve(log: Log) -> bool:
    """A phase column states what the valve does, and so do regular gaps between exposures."""
    return log.phase is None and not _gap_ms(log)


def note_cycle(cycle_ms: int, job: Job) -> None:
    job.say(
        f"the readings repeat every {format_ms(cycle_ms)}, and each one's swing is taken as an exposure. "
        "If a valve does that, log its phase"
    )


def unmarked_cycle_stage(log: Log, cycle_ms: int, signs: Array, live: bool) -> Table:
    weights = signs / np.nanstd(log.gases, axis=0)
    return {"kind": "unmarked_cycle", "cycle_ms": cycle_ms, "weights": weights, "live": live}


def _repeat_ms(log: Log, smoky: bool) -> int:
    """The first lag at which the sensors' quick changes strongly repeat, or 0."""
    period_ms = log.period_ms or LONGEST_CYCLE_MS
    most = LONGEST_CYCLE_MS // period_ms
    if not 4 < most < len(log.values) / 4:
        return 0
    fullest = np.isnan(log.gases).sum(axis=0).argmin()
    columns = filled(np.arange(len(log.values)), np.c_[log.gases[:, fullest], log.climate])
    # A plume is large but smooth beside a valve's edges, so it may take a shorter window to see those.
    for width in (most, max(most // 8, 3)):
        quick = columns - ndimage.uniform_filter1d(columns, width, axis=0)
        lag = _first_repeat(quick[:, 0], most)
        least = LEAST_SWING * np.ptp(np.quantile(columns[:, 0], [0.25, 0.75]))
        if smoky:  # a missed valve then costs the whole curve, since every exposure passes for smoke
            least = min(least, OWN_SWING * quick[:, 0].std())
        if lag and _swing(quick, lag) > least:
            return lag * period_ms
    return 0


def _first_repeat(quick: Array, most: int) -> int:
    quick = quick.clip(*np.quantile(quick, [0.1, 0.9]))
    quick -= quick.mean()
    likeness = signal.correlate(quick, quick, method="fft")[len(quick) - 1 :][: most + 2]
    lags = signal.find_peaks(likeness, height=likeness[0] / 2, prominence=likeness[0] / 2)[0]
    return int(lags[0]) if len(lags) else 0


def _swing(quick: Array, lag: int) -> float:
    """How much of the first column comes again a cycle later, beyond what the climate explains."""
    own = quick[:, 0] - quick[:, 1:] @ np.linalg.lstsq(quick[:, 1:], quick[:, 0], rcond=1e-6)[0]
    own = own.clip(*np.quantile(own, [0.02, 0.98]))

    def shared(values: Array, rows: int) -> float:
        return float(np.cov(values[rows:], values[:-rows])[0, 1])

    # Smoke makes exposures uneven, so that only the size of what is left may come again.
    size = shared(abs(own), lag) - shared(abs(own), max(lag // 2, 1))
    return float(np.sqrt(max(shared(own, lag), size, 0)))


def settled_means_stage(log: Log, tick_ms: int) -> Table:
    stage: Table = {"kind": "settled_means", "tick_ms": tick_ms, "continuous": True, "settle_ms": SETTLE_MS}
    stage |= {"exposure_ms": 0, "gap_ms": 0, "clean_ms": 0, "fresh_ms": 0, "risen": None, "rise_step_ms": 0}
    times_ms, sample = elapsed_ms(log, 0), samples(log)
    gap_ms = _gap_ms(log) if sample.all() else 0
    first, last = _runs(sample, steps_ms(log) >= gap_ms if gap_ms else None)
    if len(first) < FEWEST_EXPOSURES:
        return stage
    exposure_ms = int(np.median(times_ms[last] - times_ms[first]) + (log.period_ms or 0))
    stage |= {
        "continuous": False,
        "gap_ms": gap_ms or max(exposure_ms, 3 * (log.period_ms or 0)),
        "exposure_ms": exposure_ms,
    }
    stage["settle_ms"] = min(_rise_ms(log, first, last), exposure_ms // 2)
    rest_ms = exposure_ms - stage["settle_ms"]
    if tick_ms and rest_ms < HOUR_MS:
        stage["tick_ms"] = rest_ms  # one tick an exposure
    clean = _runs(~sample if log.phase is None else log.phase == "baseline")
    if len(clean[0]) >= FEWEST_EXPOSURES:
        stage["clean_ms"] = int(np.median(times_ms[clean[1]] - times_ms[clean[0]]) / 2)
        stage["fresh_ms"] = int(3 * np.median(np.diff(times_ms[clean[0]])))
    return stage


def _runs(chosen: Array, breaks: Array | None = None) -> tuple[Array, Array]:
    """The first and last row of each run of chosen rows."""
    goes_on = chosen[1:] & chosen[:-1] & (True if breaks is None else ~breaks[1:])
    return np.flatnonzero(chosen & np.r_[True, ~goes_on]), np.flatnonzero(chosen & np.r_[~goes_on, True])


def _gap_ms(log: Log) -> int:
    """A log of only the sample rows spends much of its time in gaps; other logs have few."""
    steps = steps_ms(log)
    least_ms = 3 * (log.period_ms or 1)
    gaps = steps[steps > least_ms]
    regular = (
        len(gaps) >= FEWEST_EXPOSURES and len(gaps) * np.median(gaps) > steps[steps <= least_ms].sum() / 4
    )
    return int(max(least_ms, np.median(gaps) / 2)) if regular else 0


def _rise_ms(log: Log, first: Array, last: Array) -> int:
    """How long the usual exposure takes to come near its last value."""
    length = int(np.median(last - first))
    first = first[last - first >= length]
    exposures = log.gases[first[:, None] + np.arange(length + 1)]
    spread = np.nanstd(log.gases, axis=0)
    short = np.abs(np.ma.median(np.ma.masked_invalid(exposures - exposures[:, -1:]), axis=0) / spread)
    short = short.filled(0).mean(axis=1)
    if short[0] < 0.05:
        return 0
    return int(np.argmax(short <= (1 - SETTLED) * short[0])) * (log.period_ms or 0)


def rise(log: Log, stage: Table, corrected: Callable[[Array], Array]) -> Table:
    """How much of an exposure's rise in `corrected` level each sensor usually shows, while it settles."""
    first, last = _runs(samples(log))
    period_ms = log.period_ms or HOUR_MS
    count = -(-stage["settle_ms"] // period_ms)
    stride = -(-count // RISE_STEPS)
    whole = (first > 1) & (last - first >= count)
    if not count or whole.sum() < FEWEST_EXPOSURES:
        return {}
    first, last = first[whole], last[whole]
    clean, *early, settled = (
        np.ma.masked_invalid(corrected(log.values[at]))
        for at in (first - 2, *(first + row for row in range(0, count, stride)), last)
    )
    rises, final = np.ma.stack(early) - clean, settled - clean
    shares = np.ma.median(rises / final, axis=1).filled(1).clip(LEAST_RISEN / 2, 1.5)
    misses = np.ma.mean((rises / shares[:, None] - final).mean(axis=2) ** 2, axis=1).filled(np.inf)
    # A row must foretell its exposure's end about as well as the last exposure does.
    telling = (shares.mean(axis=1) >= LEAST_RISEN) & (misses < 2 * np.mean(np.diff(final.mean(axis=1)) ** 2))
    return {"risen": shares * np.asarray(telling)[:, None], "rise_step_ms": stride * period_ms}


def all_ticks(log: Log, stage: Table) -> Series:
    """The ticks that the firmware makes of a log. Those that lack a baseline which they need are left out."""
    chain, found = Chain([{"kind": "log_row"}, stage]), []
    row = cast(LogRow, chain.stages[0])
    row.answered = True
    for (values, phase, at_ms), step_ms in zip(
        rows(log, elapsed_ms(log, 0)), steps_ms(log).tolist(), strict=True
    ):
        if chain.step((values, phase, step_ms)) and not (row.between_ticks or row.rough):
            found.append([at_ms / HOUR_MS, *row.values, *(row.baseline_values or row.values)])
    table = np.array(found, dtype=float).reshape(-1, 1 + 2 * len(log.channels))
    sample, clean = np.hsplit(table[:, 1:], 2)
    return Series(table[:, 0], sample, clean if row.baseline_values else None, log.sensors)


def series(log: Log, stage: Table) -> Series:
    """The ticks that have every climate value and a gas value."""
    ticks = all_ticks(log, stage)
    gaps = np.isnan(ticks.values if ticks.baseline is None else ticks.values + ticks.baseline)
    whole = ~gaps[:, log.sensors :].any(axis=1) & ~gaps[:, : log.sensors].all(axis=1)
    ticks = ticks.take(np.flatnonzero(whole))
    if len(ticks.hours) < FEWEST_ROWS:
        raise EnoseError(
            f"{log.source} is too short to fit: only {len(ticks.hours)} stretches of it have both gas and "
            f"climate values, and a curve needs {FEWEST_ROWS}"
        )
    return ticks


def finished(stages: list[Table], log: Log, ticks: Series, about: Table) -> Draft:
    """A curve's draft."""
    chain = [{"kind": "curve", "channels": log.channels}, *stages]
    about = {"row_ms": round(row_ms(log))} | about
    return with_vector(Draft(KIND, chain, [], bool(stages[1].get("fresh_ms")), about=about), log, ticks)


def with_vector(draft: Draft, log: Log, ticks: Series) -> Draft:
    """The draft with a test vector of ticks from all over the log."""
    both = ticks.values if ticks.baseline is None else ticks.values + ticks.baseline
    whole = np.flatnonzero(np.isnan(both).sum(axis=1) == np.isnan(both).sum(axis=1).min())
    chosen = whole[np.linspace(0, len(whole) - 1, VECTOR_TICKS).astype(int)]

    def picked(values: Array) -> Array:
        return np.where(np.isnan(values[chosen]), np.nanmedian(values, axis=0), values[chosen]).astype("f4")

    baseline = None if ticks.baseline is None else picked(ticks.baseline)
    vector = {"rows": picked(ticks.values), "baseline": baseline, "step_ms": 2 * HOUR_MS}
    runner = pack(draft, log.channels).runner()
    return replace(draft, vectors=[vectors.answered(runner, draft.kind, vector) or {}])
