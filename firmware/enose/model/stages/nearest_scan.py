"""A distance-weighted vote among training scans, in their principal components."""

from math import log

from enose.arrays import Array, floats, np
from enose.model.stages.verdict import VerdictStage

SAME = 1e-6  # a squared distance that float32 cannot tell from none, for plots of length 1


def mismatch(plot: Array, away: Array, places: Array) -> float:
    """The length of `away`, a difference from the flattened `plot`, less what drift could have made.

    Voltage offsets, pressure and humidity shift and stretch every curve together, and a new compound does
    not. `places` runs from -1 to 1 across each polarity's columns.
    """
    width, shift = len(places), _slope(plot, 1)
    stretch = (shift.reshape((len(plot) // width, width)) * places).flatten()
    done: list[Array] = []
    for drift in (shift, stretch, _slope(plot, width)):
        for other in done:
            drift = drift - other * np.dot(other, drift)
        done.append(drift / (np.dot(drift, drift) + SAME) ** 0.5)
        away = away - done[-1] * np.dot(done[-1], away)
    return float(np.dot(away, away)) ** 0.5


def _slope(plot: Array, step: int) -> Array:
    return np.concatenate((plot[step:], plot[-step:])) - np.concatenate((plot[:step], plot[:-step]))


class NearestScan(VerdictStage):
    """Takes a scan as one row. The `k` nearest `points` vote, each by its inverse squared distance.

    A scan is unknown when its `mismatch` with the nearest of the leading class is beyond that class's
    `reach`. This includes what the components leave out, which is where a new compound's curves lie.
    """

    def step(self, rows: Array) -> Array:
        spec = self.spec
        centred = (rows[-1] - spec["mean"]) / len(spec["mean"]) ** 0.5
        point = np.dot(spec["components"], centred)
        away = spec["points"] - point
        squares = np.sum(away * away, axis=1) + SAME
        votes = [0.0] * len(spec["reach"])
        nearest = [(int(at), int(spec["classes"][at])) for at in np.argsort(squares, axis=0)[: spec["k"]]]
        for at, index in nearest:
            votes[index] += 1 / squares[at]
        best = votes.index(max(votes))
        match = spec["points"][next(at for at, index in nearest if index == best)]
        distance = mismatch(rows[-1], centred - np.dot(match, spec["components"]), spec["places"])
        excess = log((distance * distance + SAME) / (float(spec["reach"][best]) ** 2 + SAME))
        self.evidence = floats(votes) / sum(votes), excess, spec["threshold"]
        return rows


STAGE = NearestScan
