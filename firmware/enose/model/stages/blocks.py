"""Averaging rows in blocks."""

from enose.arrays import Array, np
from enose.model.stages import Stage
from enose.types import Table


class Blocks(Stage):
    """Gives the mean of every `rows` rows. A part block counts only where the exposure has no whole one."""

    def __init__(self, spec: Table) -> None:
        self.size = spec["rows"]

    def start(self) -> None:
        self.total: Array = 0.0
        self.count = 0
        self.any_whole = False

    def step(self, rows: Array) -> "Array | None":
        means, at = [], 0
        while at < len(rows):
            part = rows[at : at + self.size - self.count]
            self.total = self.total + np.sum(part, axis=0)
            self.count += len(part)
            at += len(part)
            if self.count == self.size:
                means.append(self.total / self.size)
                self.total, self.count, self.any_whole = 0.0, 0, True
        return np.array(means) if means else None

    def flush(self) -> "Array | None":
        return np.array([self.total / self.count]) if self.count and not self.any_whole else None


STAGE = Blocks
