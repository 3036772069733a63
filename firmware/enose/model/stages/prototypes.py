"""Naming a summary by its distances from each class's prototypes, in several views."""

from enose.arrays import Array, argmin, asinh, dot, np, total
from enose.model.stages.verdict import NEVER, VerdictStage
from enose.model.stages.view import View
from enose.types import Table

REACH = 12  # standard deviations: a wild value counts for no more
DRIFT_SLACK = 3.0  # the excess that months of drift can cause
MEMORY = 0.75  # of the evidence that calibration is due, from one exposure to the next
DUE_SHARE = 0.75  # of the exposures being unfamiliar
SCALE = ("squash", "centre", "gain")


def standardise(rows: Array, squash: Array, centre: Array, gain: Array) -> Array:
    rows = rows * squash
    asinh(rows, out=rows)
    rows -= centre
    rows *= gain
    return np.minimum(np.maximum(rows, -REACH), REACH)


class Prototypes(VerdictStage):
    """Takes the rows of `summary`. A class's cost is the weighted sum of its log distances.

    Each of `looks` has its `weights` and the confidence that is `sure`. A smell is familiar if, in any view,
    its log distance is within that view's `known`, plus `contrast` times the best class's lead in cost.
    `air` is the training's clean air as logarithms, or None if the model has no baselines. `drifted` means
    that newer clean air has replaced it, although the classes have not moved.
    """

    def __init__(self, spec: Table) -> None:
        super().__init__(spec)
        self.views = [View(view, spec["classes"]) for view in spec["views"]]
        # Native floats spare numpy a conversion at each use. A board copies nothing.
        self.scale = [np.asarray(spec[key], dtype=np.zeros(1).dtype) for key in SCALE]
        self.can_leave_out = "channels" in spec
        self.drift = self.due = 0.0  # as shares of their limits: this exposure's, and a running mean

    def start(self) -> None:
        if self.evidence and self.done:
            drift = (self.evidence[1] > 0) / DUE_SHARE if self.spec["air"] is None else min(self.drift, 2)
            self.due = MEMORY * self.due + (1 - MEMORY) * drift
        super().start()
        self.slack = DRIFT_SLACK
        self.wild: list[int] = []

    def baseline(self, rows: Array) -> None:
        """While clean air reads as it did in training, drift cannot explain a strange smell."""
        if self.spec["air"] is not None:
            change = rows[len(rows) - 1][: len(self.spec["air"])] - self.spec["air"]
            self.drift = (float(dot(change, change)) / len(change)) ** 0.5 / self.spec["air_limit"]
            self.slack = DRIFT_SLACK if self.drift > 1 or self.spec.get("drifted") else VerdictStage.slack

    def step(self, rows: Array) -> Array:
        copies = self.spec["copies"]
        for at in range(0, len(rows), copies):
            if not self.done:
                self.decide([rows[at + copy] for copy in range(copies)])
        return rows

    def decide(self, rows: list[Array]) -> None:
        early = int(rows[0][-1])
        look = self.spec["looks"][early]
        tried = rows if look["sure"] < NEVER else rows[:1]  # an interim answer is not worth more work
        rows = [standardise(row[:-1], *self.scale) for row in tried]
        chances, excess = self._best_fit(rows, look, list(self.failed))
        if excess > 0 and self.can_leave_out and not early:
            chances, excess = self._without_wild(rows, look) or (chances, excess)
        self.evidence = chances, excess, look["sure"]
        self.done = not early or not self.doubt(int(np.argmax(chances)))
        if not self.done:
            self.evidence = chances, excess, NEVER

    def doubt(self, best: int) -> str:
        return "A sensor reads far outside its training." if self.wild else super().doubt(best)

    def health(self) -> Table:
        return {"calibration_due": self.due > 1}

    def _without_wild(self, rows: list[Array], look: Table) -> "tuple[Array, float] | None":
        """The fit without a few wild channels, if the others are familiar: a sensor may have come loose."""
        if min(float(np.max(abs(row))) for row in rows) < REACH:
            return None
        from enose.model.stages.left_out import wild_channels

        wild = wild_channels(rows, self.spec["channels"], REACH)
        fit = self._best_fit(rows, look, list(set(wild) | set(self.failed)))
        self.wild = wild if fit[1] <= 0 else []
        return fit if self.wild else None

    def _best_fit(self, rows: list[Array], look: Table, channels: list[int]) -> "tuple[Array, float]":
        """The chances and the excess of the row that is nearest to a class, without these channels."""
        columns = [at for one in channels for at in range(one, len(rows[0]), self.spec["channels"])]
        cost, costs, excess = self._fit(rows[0], look, columns)
        for row in rows[1:]:
            fit = self._fit(row, look, columns)
            if fit[0] < cost:
                cost, costs, excess = fit
        odds = cost - costs
        np.exp(odds, out=odds)
        odds /= float(total(odds))
        return odds, excess

    def _fit(self, row: Array, look: Table, columns: list[int]) -> "tuple[float, Array, float]":
        if columns:
            from enose.model.stages.left_out import squares_without

            for column in columns:
                row[column] = 0.0
        found = []
        for view in self.views:
            squares = squares_without(view, row, columns) if columns else view.squares(view.point(row))
            found.append(view.nearest(squares))
        costs = found[0] * look["weights"][0]
        for at in range(1, len(found)):
            costs += found[at] * look["weights"][at]
        best = int(argmin(costs))
        excess = min([float(logs[best]) - most for logs, most in zip(found, look["known"])])
        if look.get("contrast"):
            excess -= look["contrast"] * float(np.sort(costs)[1] - costs[best])
        return float(costs[best]), costs, excess


STAGE = Prototypes
