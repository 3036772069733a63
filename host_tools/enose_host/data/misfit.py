"""Checking that a recording is the kind of input that a model was trained on.

Drift, another device or a new smell moves a reading a few times over. Another unit moves it hundreds of
times, or turns it round. Only the second is a misfit.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from enose.types import Table
from enose_host.data.arrays import Array
from enose_host.data.names import CLIMATE, roles
from enose_host.data.recording import Recording
from enose_host.wording import listed

MAX_CHANNELS = 16  # of a wider model, so many are checked
MAX_ROWS = 20_000
LOG_START_ROWS = 500
FAR = 30  # times beyond the trained range
OTHER_UNIT = 300  # times the trained middle
MAX_SCATTER = 0.3  # of logarithms. Drift moves the channels of one rig apart by less, and another rig by more
MIN_RESPONSE = 0.03  # of the clean air's level


class Range(NamedTuple):
    """What one channel read in training, and what it reads now."""

    name: str
    low: float
    middle: float
    high: float
    now: float  # the median

    def __str__(self) -> str:
        return f"{self.name} reads about {self.now:.3g}, where training had {self.low:g} to {self.high:g}"


def profile(recordings: Sequence[Recording], earlier: Table | None = None) -> Table:
    """Return what a model keeps about its input. An `earlier` profile is widened, as after a calibration."""
    places = _places(recordings[0].channels)
    step = sum(len(one.values) for one in recordings) // MAX_ROWS + 1
    values = np.concatenate([one.values[::step, places] for one in recordings])
    ranges = np.array([_quantiles(column) for column in values.T])
    if earlier:
        old = np.array(earlier["ranges"])
        ranges[:, 0], ranges[:, 2] = np.fmin(ranges[:, 0], old[:, 0]), np.fmax(ranges[:, 2], old[:, 2])
    found = {
        "ranges": [[float(f"{value:.3g}") for value in row] for row in ranges],
        "time": all(one.time_s is not None for one in recordings),
        "phase": all(one.phase is not None for one in recordings)
        and any(np.any(one.phase != "sample") for one in recordings),
        "responses": _responses(recordings[0])[places].tolist() if len(recordings[0].baseline) else [],
    }
    return (earlier or found) | {"ranges": found["ranges"]}


def cause(recording: Recording, trained: Table | None, is_log: bool) -> str | None:
    """Return why a recording with a model's channels does not fit the `trained` profile, or None.

    A model that follows a log also needs the log's times and phases.
    """
    if not trained:
        return None
    places = _places(recording.channels)
    # A unit holds from a log's start. What changes later, such as an overheated barn, is for the model.
    values = recording.values[:LOG_START_ROWS] if is_log else recording.values
    values = values[:: len(values) // MAX_ROWS + 1, places]
    ranges = [
        Range(recording.channels[place], *known, _quantiles(column, np.nan)[1])  # type: ignore[call-arg]
        for place, known, column in zip(places, trained["ranges"], values.T, strict=True)
    ]
    kinds = np.array(roles(recording.channels))[places]
    is_sensor = np.array([kind not in CLIMATE for kind in kinds])
    sensors = [one for one, chosen in zip(ranges, is_sensor, strict=True) if chosen and not np.isnan(one.now)]
    causes = [*map(_climate, ranges, kinds), _inverted(sensors), _scale(sensors, is_log)]
    if is_log:
        causes += _of_log(recording, trained, places, is_sensor)
    return next(filter(None, causes), None)


@lru_cache(16)
def _places(channels: tuple[str, ...]) -> list[int]:
    count = len(channels)
    spread = np.linspace(0, count - 1, min(count, MAX_CHANNELS)).round().astype(int).tolist()
    last_kinds = enumerate(roles(channels[-3:]), count - min(3, count))
    return sorted({*spread, *(place for place, kind in last_kinds if kind in CLIMATE)})


def _quantiles(column: Array, if_empty: float = 0.0) -> list[float]:
    """Return a low, the middle and a high value. `np.quantile` would slow the start of `predict`."""
    known = np.sort(column[~np.isnan(column)])
    edge = len(known) // 200
    return known[[edge, len(known) // 2, -1 - edge]].tolist() if len(known) else [if_empty] * 3


def _responses(recording: Recording) -> Array:
    """Return 1 for each channel that the sample raises above clean air, -1 where it lowers it, or 0."""
    if not len(recording.baseline) or not len(recording.exposure):
        return np.zeros(len(recording.channels), int)
    clean, sample = recording.baseline.mean(axis=0), recording.exposure.mean(axis=0)
    return np.sign(sample - clean).astype(int) * (np.abs(sample - clean) > MIN_RESPONSE * np.abs(clean))


def _climate(one: Range, kind: str) -> str | None:
    if kind == "humidity" and one.middle > 5 and 0 < one.now <= 1.2:
        return f"{one}. Give it in percent, not from 0 to 1"
    if kind == "humidity" and one.high <= 1.2 and one.now > 5:
        return f"{one}. Give it from 0 to 1, not in percent"
    if kind == "pressure" and one.low > 0 and one.now > 0 and not one.low / 2 < one.now < one.high * 2:
        return f"{one}. Give it in the same unit"
    if kind == "temperature":
        is_fahrenheit = (
            one.now > max(one.high + 20, 62) and one.low - 15 < (one.now - 32) / 1.8 < one.high + 15
        )
        is_celsius = (
            one.middle > 62 and one.now < one.low - 20 and one.low - 25 < one.now * 1.8 + 32 < one.high + 25
        )
        if is_fahrenheit or is_celsius or abs(one.now - one.middle) > 150:
            return f"{one}. Give it in the same unit"
    return None


def _scale(sensors: list[Range], is_log: bool) -> str | None:
    """One far channel in a log is a failed sensor, which the model itself leaves out."""
    far, alone = [], False
    for one in sensors:
        size = max(abs(one.low), abs(one.high))
        if one.low > 0 and one.now > 0 and not one.low / FAR < one.now < one.high * FAR:
            far.append(one)
            # A channel with a wide range, such as VOC in ppb, may move this far by itself.
            alone |= one.high < FAR * one.low and not 1 / OTHER_UNIT < one.now / one.middle < OTHER_UNIT
        elif one.low <= 0 < size < abs(one.now) * 3 / OTHER_UNIT:
            far.append(one)
    if 2 * len(far) > len(sensors) or (alone and not is_log):
        more = f", and {listed((one.name for one in far[1:]), 4)} are as far off" if len(far) > 2 else ""
        return f"{far[0]}{more}. Give the channels in the units of the training"
    return None


def _inverted(sensors: list[Range]) -> str | None:
    """Conductance is 1, 1,000 or 1,000,000 over the resistance, so the channels' order is turned round."""
    sensors = [one for one in sensors if one.low > 0 and one.now > 0]
    outside = [one for one in sensors if not one.low <= one.now <= one.high]
    if not sensors or 3 * len(outside) < len(sensors):
        return None
    now, trained = np.log([[one.now, one.middle] for one in sensors]).T
    direct, inverse = now - trained, now + trained
    if len(sensors) < 3 or inverse.std() > min(MAX_SCATTER, direct.std() / 2) or direct.std() < MAX_SCATTER:
        return None
    errors = [np.sqrt(np.mean((inverse - np.log(factor)) ** 2)) for factor in (1, 1e3, 1e6, 1e9)]
    if min(errors) < min(1, 0.6 * np.sqrt(np.mean(direct**2))):
        return f"{outside[0]}. The channels look inverted, as conductance is to resistance"
    return None


def _of_log(log: Recording, trained: Table, places: list[int], is_sensor: Array) -> Iterator[str]:
    if trained["time"] and log.time_s is None:
        yield "it has no time column, and the model was trained with one. Add it, or give --period"
    if trained["phase"] and log.phase is None:
        yield "it has no phase column, so the model cannot tell its clean air from its samples"
    if trained["responses"]:
        agreement = (_responses(log)[places] * trained["responses"])[is_sensor]
        if 4 * np.sum(agreement < 0) >= 3 * len(agreement):
            yield "its samples move the channels the other way than in training, as with conductance"
