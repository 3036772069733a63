"""The online vote of Müller et al.: every block updates the verdict."""

from enose.arrays import Array
from enose.model.stages.verdict import VerdictStage
from enose.types import Table

NEAREST = 0.5  # the table's rounding: any distance below it, zero included, is an exact match


class Vote(VerdictStage):
    """Takes rows of (class, distance), and weighs each by the inverse of its distance."""

    def __init__(self, spec: Table) -> None:
        self.min_blocks = spec["min_blocks"]
        self.threshold = spec["threshold"]

    def start(self) -> None:
        self.weights: dict[int, float] = {}
        self.total = 0.0
        self.blocks = self.best = 0
        super().start()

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
            self.evidence = self.best, share, True, self.done
        return rows


STAGE = Vote
