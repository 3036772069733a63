"""Which way each sensor moves with gas: volts rise, resistances fall, and a log rarely says which it has."""

from typing import Literal

import numpy as np

from enose_host.data.names import roles, words
from enose_host.data.recording import Array
from enose_host.methods.barn.smoothing import filled, scale_under, skew, smooth
from enose_host.methods.barn.timing import Series
from enose_host.tasks.curve import rig
from enose_host.tasks.curve.job import CurveJob
from enose_host.tasks.curve.logs import Log, limits

Direction = Literal["auto", "rising", "falling"]
RISING, FALLING = {"adc", "counts", "us"}, {"r", "rs", "res"}  # words that only hint at a unit
PARTS = 6
SURE = 0.5  # of the summed votes
CERTAIN = 3


def offsets(log: Log) -> Array:
    """What to add before a logarithm. A channel that reaches zero gets enough to stay nearly linear."""
    low, high = np.transpose([limits(values, False) for values in log.gases.T])
    return np.where(low > 0, 0, (high - low) / 10 - low)


def signs(log: Log, ticks: Series, direction: Direction, job: CurveJob) -> Array:
    """1 for a channel that rises with gas and -1 for one that falls. `direction` is that of most of them."""
    levels = filled(ticks.hours, np.log(ticks.values[:, : log.sensors] + offsets(log)))
    both = np.column_stack([levels, ticks.values[:, log.sensors :]])
    quick, climate = np.hsplit(both - smooth(ticks.hours, both, 6), [log.sensors])
    own = quick - climate @ np.linalg.lstsq(climate, quick, rcond=1e-6)[0]
    own /= own.std(axis=0) + 1e-12
    together = np.where(np.linalg.svd(own, full_matrices=False)[2][0] < 0, -1.0, 1.0)
    together *= np.sign(together.sum()) or together[0]
    if direction != "auto":
        return together if direction == "rising" else -together
    if named := together @ [rig.direction(name) for name in log.channels[: log.sensors]]:
        return together * np.sign(named)
    vote = (
        _shape_vote(own @ together)
        + _water_vote(log, ticks.hours, levels * together, both[:, log.sensors :])
        + _unit_vote(log, together)
    )
    if ticks.baseline is not None:
        clean = filled(ticks.hours, np.log(ticks.baseline[:, : log.sensors] + offsets(log))) @ together
        sample = np.column_stack([levels @ together, both[:, log.sensors :]])
        vote += _contrast_vote(
            ticks.hours, sample, np.column_stack([clean, ticks.baseline[:, log.sensors :]])
        )
    on_board = np.sign(together @ [rig.direction(unit) for unit in job.rig.units]) if job.rig.units else 0
    if on_board and on_board * vote > -CERTAIN:
        return together * on_board
    if on_board:
        job.say("this log moves against the board's units, so the curve would be upside down on that board")
    if abs(vote) < SURE:
        taken, other = ("rise", "falling") if vote >= 0 else ("fall", "rising")
        job.say(
            f"this log hardly shows whether the readings rise or fall with gas. They are taken to {taken}; "
            f'if not, the curve is upside down: set direction = "{other}" in a recipe file'
        )
    return together if vote >= 0 else -together


def _contrast_vote(hours: Array, sample: Array, clean: Array) -> float:
    """Samples stand above clean air, and by more than their climate explains. Columns: level, climate."""
    quick, contrast = clean - smooth(hours, clean, 6), sample - clean
    slopes = np.linalg.lstsq(quick[:, 1:], quick[:, 0], rcond=1e-6)[0]
    # The slopes are sound only where the climate, and not smoke, is what moves the clean air.
    explained = np.var(quick[:, 1:] @ slopes) / (np.var(quick[:, 0]) + 1e-12)
    return float(3 * np.mean(np.sign(contrast[:, 0] - explained * contrast[:, 1:] @ slopes)))


def _shape_vote(level: Array) -> float:
    """Smells and smoke stand out above a floor, and come faster than they go.

    A few slow swings are skewed by chance, so the skew counts only as far as the parts of the log agree.
    """
    skews = np.array([skew(part) + skew(np.diff(part)) for part in np.array_split(level, PARTS)])
    return float(np.clip(np.median(skews) * np.mean(np.sign(skews)) ** 2, -4, 4))


def _water_vote(log: Log, hours: Array, levels: Array, climate: Array) -> float:
    """Water moves a metal-oxide sensor as a reducing gas does. The vote is their partial correlation.

    Water moves them all one way, so it counts only as far as the sensors agree.
    """
    kinds = roles(log.channels)[log.sensors :]
    if "humidity" not in kinds:
        return 0
    scale_h = scale_under(hours, 5)
    levels, climate = (each - smooth(hours, each, scale_h) for each in (levels, climate))
    other = climate[:, [kinds.index("temperature")] if "temperature" in kinds else []]
    both = np.column_stack([levels, climate[:, kinds.index("humidity")]])
    both -= other @ np.linalg.lstsq(other, both, rcond=1e-6)[0]
    level, water = both[:, :-1].sum(axis=1), both[:, -1]
    agreed = np.mean(np.sign(water @ both[:, :-1])) ** 4
    return float(2 * agreed * level @ water / (np.linalg.norm(level) * np.linalg.norm(water) + 1e-12))


def _unit_vote(log: Log, together: Array) -> float:
    """A hint in the names, or else the size of the values: an array's resistances are seldom all under 5."""
    named = [set(words(name)) for name in log.channels[: log.sensors]]
    said = np.mean(together * [bool(name & RISING) - bool(name & FALLING) for name in named])
    return float(1.5 * said or 0.4 * (np.nanmax(log.gases) <= 5))
