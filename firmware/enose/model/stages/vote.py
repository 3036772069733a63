"""The online vote of Müller et al.: every block updates the verdict."""

from enose.arrays import Array
from enose.model.stages import Stage
from enose.model.stages.verdict import MOST_CANDIDATES, answer
from enose.types import Table

NEAREST = 0.5  # the table's rounding: any distance below it, zero included, is an exact match


class Vote(Stage):
    """Takes rows of (class, distance), and weighs each by the inverse of its distance."""

    def __init__(self, spec: Table) -> None:
        self.min_blocks = spec["min_blocks"]
        self.threshold = spec["threshold"]

    def start(self) -> None:
        self.weights: dict[int, float] = {}
        self.total = 0.0
        self.blocks = self.best = 0
        self.done = False

    def step(self, rows: Array) -> Array:
        for label, distance in rows.tolist():
            if self.done:
                break
            label, weight = int(label), 1 / max(distance, NEAREST)
            self.weights[label] = self.weights.get(label, 0.0) + weight
            self.total += weight
            self.blocks += 1
            if self.weights[label] > self.weights.get(self.best, 0.0):
                self.best = label
            share = self.weights[self.best] / self.total
            # The margin lets four equal votes of five reach 80% despite rounding.
            self.done = self.blocks >= self.min_blocks and share >= self.threshold - 1e-6
        return rows

    def result(self, labels: list[str], withheld: str) -> "Table | None":
        """The paper's rule alone gives the name. The candidates are the classes that have votes."""
        if not self.blocks:
            return None
        reason = withheld or ("" if self.done else "Too few blocks agree on one class.")
        others = sorted(set(self.weights) - {self.best}, key=lambda at: -self.weights[at]) if reason else []
        candidates = [labels[index] for index in [self.best] + others[: MOST_CANDIDATES - 1]]
        return answer(labels[self.best], self.weights[self.best] / self.total, candidates, reason)


STAGE = Vote
