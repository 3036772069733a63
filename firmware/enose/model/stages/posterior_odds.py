"""Posterior odds that an exposure's factor map is each class's mean map. See docs/methods/factor-map.md."""

from math import exp

from enose.arrays import Array, np
from enose.model.stages.signed_log import knee_log
from enose.model.stages.verdict import NEVER, VerdictStage
from enose.types import Table

TAIL = 4  # degrees of freedom of Student's t: one wild sensor cannot outvote the rest
CELLS = 1024  # of the stored maps, compared at a time: a board has no room for them all as floats
DISSENT = 3.0  # in log odds: the map, with the levels set free, favours another class by twenty to one
ENOUGH = 0.9  # of a window's bins; the last bin is held for the remainder


def loadings(trace: Array, project: Array) -> Array:
    """Project a trace on the rows of `project`, (factors, bins), and flatten it factor by factor."""
    bins = project.shape[1]
    seen = min(bins, len(trace))
    found = np.dot(project[:, :seen], trace[:seen])
    if seen < bins:
        found += np.sum(project[:, seen:], axis=1).reshape((len(project), 1)) * trace[seen - 1]
    return found.flatten()


def log_odds(found: Array, window: Table, cells: int = CELLS) -> "tuple[Array, Array]":
    """The natural log of each class's posterior odds ratio; then the same, supposing that the levels moved.

    `found` is the output of `loadings`.
    """
    knees, maps, step = window["knees"], window["maps"], window["step"]
    if knees is not None:
        found = found * 1.0
        found[: len(knees)] = knee_log(found[: len(knees)], knees)
    found = whitened(found - window["centre"], window["whiten"]) / step
    scratch = np.zeros((min(len(maps), cells // len(found) + 1), len(found)))
    densities = drifted = _log_densities(maps, found, step * step, scratch)
    if window["drift"] is not None:
        # The same smell on another day: the map is right, and the levels have moved.
        drifted = _log_densities(maps, found, window["drift"] * (step * step), scratch)
        drifted += window["drift_prior"]
        densities = np.maximum(densities, drifted)
    return _by_class(densities, window), _by_class(drifted, window)


def whitened(values: Array, whiten: Array) -> Array:
    """`whiten` is a matrix, or only its diagonal."""
    return values * whiten if len(whiten.shape) == 1 else np.dot(values, whiten)


def _log_densities(maps: Array, found: Array, precision: Array, scratch: Array) -> Array:
    """Of Student's t on each axis, about each of `maps`, without the constant."""
    sums, scale = np.zeros(len(maps)), precision / TAIL
    for at in range(0, len(maps), len(scratch)):
        end = min(at + len(scratch), len(maps))
        gaps = scratch[: end - at]
        gaps[:] = maps[at:end]
        gaps -= found
        gaps *= gaps
        gaps *= scale
        gaps += 1.0
        np.log(gaps, out=gaps)
        sums[at:end] = np.sum(gaps, axis=1)
    return sums * (-(TAIL + 1) / 2)


def _by_class(densities: Array, window: Table) -> Array:
    """Log odds, from the mean density about each class's stored maps."""
    logs = densities.reshape((window["repeats"], len(densities) // window["repeats"]))
    top = np.max(logs, axis=0)
    return top + np.log(np.sum(np.exp(logs - top), axis=0) / len(logs)) + window["prior"]


class PosteriorOdds(VerdictStage):
    """Judges the block from a `binned_course` stage, in the longest window that it fills."""

    def __init__(self, spec: Table) -> None:
        super().__init__(spec)
        self.windows = spec["windows"]  # the longest first
        self.min_share = spec["min_share"]  # unless validation gave the window its own

    def step(self, rows: Array) -> Array:
        for window in self.windows:
            too_short = len(rows) < ENOUGH * window["project"].shape[1]
            if not too_short:
                break
        self.odds, drifted = log_odds(loadings(rows, window["project"]), window)
        best, temper = int(np.argmax(self.odds)), window["temper"]
        top = float(self.odds[best])
        odds = np.exp((self.odds - top) * temper)
        others = float(np.sum(odds))
        # On another day, one smell's levels may look like another's. Its map will not.
        clear = np.max(drifted) - drifted[best] < DISSENT
        clear = clear and 1 / others >= window.get("min_share", self.min_share)
        # "None of these" competes too, with log odds of 0. exp() overflows float32 at 88.
        chances = odds / (others + exp(min(80, -top * temper)))
        self.slack = VerdictStage.slack if len(odds) > 1 else 0.0  # any difference from one reference counts
        excess = -top / (abs(window["prior"]) + 1)
        self.evidence, self.done = (chances, excess, NEVER if too_short else 0.0 if clear else 1.0), True
        return rows


STAGE = PosteriorOdds
