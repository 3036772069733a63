"""Subtracting clean air."""

from enose.arrays import Array, floats, np
from enose.model.stages import Stage
from enose.types import Table


class Baseline(Stage):
    """Subtracts the mean of the last `rows` baseline rows, if any. Later stages see that mean as theirs."""

    def __init__(self, spec: Table) -> None:
        self.most = spec["rows"]

    def start(self) -> None:
        self.recent: Array = None
        self.mean: Array = None

    def baseline(self, rows: Array) -> Array:
        rows = rows if self.recent is None else np.concatenate((self.recent, rows))
        self.recent = floats(rows[max(0, len(rows) - self.most) :])
        self.mean = np.mean(self.recent, axis=0)
        return floats([self.mean])

    def step(self, rows: Array) -> Array:
        return rows if self.mean is None else rows - self.mean


STAGE = Baseline
