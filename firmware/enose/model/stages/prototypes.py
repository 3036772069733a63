"""Naming a summary by its distances from each class's prototypes, in several views."""

from enose.arrays import Array, argmin, asinh, dot, floats, least, multiplier, np, total
from enose.model.stages.verdict import VerdictStage
from enose.types import Table

REACH = 12  # standard deviations: a wild value, or a channel that never moved in training, counts for no more
MEMORY = 0.875  # of the share of unknown exposures, from one to the next
DUE_SHARE = 0.6
BASIS_UNIT = 1 / 32767
DIGITS = (1 << 21, 1 << 14, 1 << 7, 1)
FAR = 1e9
SCALE = ("squash", "centre", "gain")


class View:
    """Squared distances over columns `at` onwards, with the directions of `basis` discounted.

    The metric is I - basis x basis'. `table` has a column a prototype: each class's first, then each one's
    second, and so on. Its rows are their coordinates in `unit`, and then the DIGITS of their squared lengths
    (plus a floor) in `norm_unit`. So one product gives the distances, and a board holds no floats for them.
    """

    def __init__(self, spec: Table, classes: int) -> None:
        self.basis = floats(spec["basis"])
        self.basis *= BASIS_UNIT
        self.at, self.width, scale = spec["at"], len(self.basis), -2 * spec["unit"]
        self.factors = floats([0] * self.width + [digit * spec["norm_unit"] / scale for digit in DIGITS])
        self.products = multiplier(spec["table"], scale)
        self.shape = (spec["table"].shape[1] // classes, classes)

    def log_distances(self, row: Array) -> Array:
        """To the nearest prototype of each class."""
        point = row[self.at : self.at + self.width]
        self.factors[: self.width] = weighed = point - dot(self.basis, dot(point, self.basis))
        squares = self.products(self.factors)
        if self.shape[0] > 1:
            squares = least(squares.reshape(self.shape), axis=0)
        squares += float(dot(point, weighed))
        return np.log(squares, out=squares)


def _native(values: Array) -> Array:
    """In native floats, which spares numpy a conversion at each use. A board copies nothing."""
    return np.asarray(values, dtype=np.zeros(1).dtype)


def standardise(rows: Array, squash: Array, centre: Array, gain: Array) -> Array:
    rows = rows * squash
    asinh(rows, out=rows)
    rows -= centre
    rows *= gain
    return np.minimum(np.maximum(rows, -REACH), REACH)


class Prototypes(VerdictStage):
    """Takes the rows of `summary`. A class's cost is the weighted sum of its log distances.

    Each of `looks` has its `weights` and the confidence that is `sure`. A smell is known if, in any view, its
    log distance is within that view's `known`, plus `contrast` times the best class's lead in cost.
    """

    def __init__(self, spec: Table) -> None:
        self.spec = spec
        self.views = [View(view, spec["classes"]) for view in spec["views"]]
        self.scale = [_native(spec[key]) for key in SCALE]
        self.strange = 0.0

    def start(self) -> None:
        if self.evidence and self.done:
            self.strange = MEMORY * self.strange + (1 - MEMORY) * (not self.evidence[2])
        super().start()

    def step(self, rows: Array) -> Array:
        for index in range(len(rows)):
            if not self.done:
                self.decide(rows[index])
        return rows

    def decide(self, row: Array) -> None:
        early = int(row[-1])
        look = self.spec["looks"][early]
        row = standardise(row[:-1], *self.scale)
        found = [view.log_distances(row) for view in self.views]
        costs: Array = 0.0
        for logs, weight in zip(found, look["weights"]):
            logs *= weight
            logs += costs  # running totals, in place, since a board's heap has no room for copies
            costs = logs
        best = int(argmin(costs))
        cost, beyond = 0.0, FAR
        for logs, weight, most in zip(found, look["weights"], look["known"]):
            before, cost = cost, float(logs[best])
            beyond = min(beyond, (cost - before) / weight - most)
        costs[best] = FAR
        known = beyond <= look["contrast"] * (float(costs[int(argmin(costs))]) - cost)
        odds = cost - costs
        confidence = 1 / (1 + float(total(np.exp(odds, out=odds))))
        sure = known and confidence >= look["sure"]
        self.done = sure or not early
        self.evidence = best, confidence, known or early > 0, sure

    def health(self) -> Table:
        """A model that has no clean air to compare with can only notice that it knows few smells."""
        return {"calibration_due": self.strange > DUE_SHARE} if self.spec["watch"] else {}


STAGE = Prototypes
