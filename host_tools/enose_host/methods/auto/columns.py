"""The columns of the summaries: how they are standardised, and how far each view lets them move."""

from dataclasses import dataclass

import numpy as np

from enose.model.stages.prototypes import standardise
from enose.types import Table
from enose_host.data.recording import Array
from enose_host.methods.auto.settings import Settings, ViewName

SIZES = ("spread", "roughness")  # they grow with concentration, so they get a logarithm too
# The root mean square of the course that each part stands for, when the part is 1.
AMPLITUDES = {"opening": 1, "closing": 1, "slope": 3**0.5, "bend": 1.5 * 5**0.5, "twist": 2.5 * 7**0.5}
STRAIGHT = 1 / 64  # the other parts are logarithms already: this keeps them where asinh is a line
LEAST_SPREAD = 1e-5  # a smaller variation in a logarithm is float32's rounding
LEAST_RIDGE = 0.001


@dataclass
class Columns:
    """The training summaries. All but `scale` is in units of each column's spread."""

    scale: Table  # what `standardise` needs
    points: Array  # (looks, recordings, columns)
    channels: int
    level: Array  # the spread of the channel's level, for each column that is a part of its course; else 0
    response: Array  # how far a column moves when its sensor's gain or response doubles, to first order
    sampling: Array  # the relative error of a size that is measured from so few rows; 0 for the other parts
    noise: Array  # a variance to allow in every view

    @classmethod
    def of(cls, summaries: Array, parts: list[str], air: Array | None, length: float) -> "Columns":
        """`summaries` is (looks, recordings, columns). `air` is the level that baselines are brought to.

        `length` is the rows of the usual exposure.
        """
        rows, channels = summaries[0], summaries.shape[2] // len(parts)
        is_size = np.repeat([part in SIZES for part in parts], channels)
        knee = 0.25 * np.median(np.abs(rows), axis=0) + 0.02 * np.abs(rows).mean(axis=0) + LEAST_SPREAD
        squash = np.where(is_size, 1 / knee, STRAIGHT)
        squashed, varies = np.arcsinh(rows * squash), rows.std(axis=0) > LEAST_SPREAD
        gain = varies / np.where(varies, squashed.std(axis=0), 1)
        scale = {"squash": squash, "centre": squashed.mean(axis=0), "gain": gain}
        means = rows[:, :channels]
        moves = np.where(is_size, np.tanh(squashed), squashed)
        moves[:, :channels] = STRAIGHT * (np.tanh(means) if air is None else means - air)
        amplitudes = np.array([AMPLITUDES.get(part, np.inf) for part in parts])
        level = (STRAIGHT * means.std(axis=0) / amplitudes[:, None]).ravel() * gain
        response = np.sqrt(np.mean(moves**2, axis=0)) * gain
        points = standardise(summaries, **scale)
        sampling = is_size * np.tile(_noisiness(rows, parts), len(parts)) / np.sqrt(2 * length)
        return cls(scale, points, channels, level, response, sampling, np.zeros(len(gain)))

    def leeway(self, view: ViewName, settings: Settings, most_drift: float = 1.0) -> Array:
        """The variance that a view allows in each of its columns, beside the scatter within classes.

        Drift counts for at most `most_drift` times a column's spread. Else, on a rig whose responses are
        small, it would explain any smell.
        """
        ridge = max(settings.ridge / self.points.shape[1], LEAST_RIDGE)
        course = ridge * (1 + self.level**2) + self.noise
        return {
            "level": course[: self.channels],
            "course": course,
            "drift": course + np.minimum(settings.drift * self.response, most_drift) ** 2,
        }[view]

    def explained(self, settings: Settings) -> float:
        """The squared distance in the drift view that plausible drift and a short exposure's noise give."""
        sampled = (self.sampling * self.response) ** 2 / self.leeway("drift", settings)
        return settings.explained * self.points.shape[2] + float(sampled.sum())


def _noisiness(rows: Array, parts: list[str]) -> Array:
    """The share of each channel's spread that is noise. Pure noise has a roughness of root 2 spreads."""
    by_part = dict(zip(parts, np.split(np.abs(rows), len(parts), axis=1), strict=True))
    if "spread" not in by_part:
        return np.zeros(rows.shape[1] // len(parts))
    shares = by_part["roughness"] / (2**0.5 * by_part["spread"] + LEAST_SPREAD)
    return np.minimum(np.median(shares, axis=0), 1)
