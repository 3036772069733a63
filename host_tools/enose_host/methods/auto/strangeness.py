"""How unlike its nearest class an exposure is, in the view where it is most like it."""

import numpy as np

from enose.model.stages.prototypes import FAR
from enose.types import Table
from enose_host.data.recording import Array

TELLING = 0.5  # of the widest gap between own and impostors: a view with less cannot vouch for a smell
NEVER_KNOWN = -99.0  # a log distance that nothing reaches


class Strangeness:
    """Of recordings as themselves (`own`), and with their class taken away (`impostor`).

    `logs` is (views, recordings, classes). Drift spoils some views and spares others, so one is enough.
    """

    def __init__(self, logs: Array, truth: Array, weights: Array) -> None:
        self.weights, self.costs = weights, np.tensordot(weights, logs, 1)
        self.right = self.costs.argmin(axis=1) == truth
        # With two classes an impostor has no runner-up, so nothing shows what a lead is worth.
        self.contrast = (logs.shape[2] > 2) / weights.sum()
        others = without(self.costs, truth)
        self.usual = np.median(_nearest(logs, others), axis=1)
        gaps = self.usual - np.median(_nearest(logs, self.costs), axis=1)
        self.telling = gaps >= min(TELLING * gaps.max(), gaps.max())
        self.own, self.impostor = self._of(logs, self.costs), self._of(logs, others)

    def _of(self, logs: Array, costs: Array) -> Array:
        ordered = np.sort(costs, axis=1)
        beyond = _nearest(logs, costs) - self.usual[:, None]
        return beyond[self.telling].min(axis=0) - self.contrast * (ordered[:, 1] - ordered[:, 0])

    def look(self, known: float, sure: float) -> Table:
        """One of the match stage's `looks`, where `known` is the most strangeness that gets a name."""
        return {
            "weights": self.weights.round(4).tolist(),
            "known": np.where(self.telling, self.usual + known, NEVER_KNOWN).round(3).tolist(),
            "contrast": round(float(self.contrast), 4),
            "sure": sure,
        }


def without(costs: Array, truth: Array) -> Array:
    """The costs of impostors: recordings whose own class was never trained."""
    others = costs.copy()
    others[np.arange(len(truth)), truth] = FAR
    return others


def _nearest(logs: Array, costs: Array) -> Array:
    """Each view's log distances to the class that costs least."""
    return logs[:, np.arange(len(costs)), costs.argmin(axis=1)]
