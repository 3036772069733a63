"""The parts of a summary that only `auto` models of format 1 have."""

from enose.arrays import Array, dot, np
from enose.model.stages.summary import Summary
from enose.types import Table

USUAL_LEVEL = 10  # before the logarithm, where a difference is this many times a change of log


class Format1Summary(Summary):
    """`relative` means that rows are changes from clean air. A response under `faint` has no pattern."""

    def __init__(self, spec: Table) -> None:
        super().__init__(spec)
        self.relative, self.faint = spec["relative"], spec["faint"]

    def start(self) -> None:
        super().start()
        self.air: Array = 0.0

    def baseline(self, rows: Array) -> Array:
        self.air = rows[0]
        return rows

    def add(self, rows: Array) -> None:
        if not self.count:
            self.lowest = self.highest = rows[0]
            self.plain: Array = 0.0
        self.lowest = np.minimum(self.lowest, np.min(rows, axis=0))
        self.highest = np.maximum(self.highest, np.max(rows, axis=0))
        self.plain = dot(np.ones(len(rows)), np.sinh(rows + self.air) - np.sinh(self.air)) + self.plain
        super().add(rows)

    def first(self) -> Array:
        return self.origin

    def last(self) -> Array:
        return self.latest

    def low(self) -> Array:
        return self.lowest

    def high(self) -> Array:
        return self.highest

    def pattern(self) -> Array:
        """The response as a direction, whatever its strength."""
        return self._unit(self.mean() if self.relative else np.sinh(self.mean()), self.faint)

    def difference(self) -> Array:
        """The mean change from clean air, with the logarithm undone."""
        return self.plain / self.count

    def direction(self) -> Array:
        return self._unit(self.difference(), self.faint * USUAL_LEVEL)

    def _unit(self, response: Array, faint: float) -> Array:
        copies = response.reshape((self.copies, len(response) // self.copies))
        lengths = np.sqrt(np.sum(copies * copies, axis=1)) + faint
        return (copies / lengths.reshape((self.copies, 1))).flatten()


STAGE = Format1Summary
