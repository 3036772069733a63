"""Centring and one matrix: standardisation and any projection, folded together."""

from enose.arrays import Array, np
from enose.model.stages import Stage
from enose.types import Table


class Affine(Stage):
    """(rows - centre) x matrix + offset, with `centre` (inputs,) and `matrix` (inputs, outputs)."""

    def __init__(self, spec: Table) -> None:
        self.centre = spec["centre"]
        self.matrix = spec["matrix"]
        self.offset = spec.get("offset", 0.0)

    def baseline(self, rows: Array) -> Array:
        return self.step(rows)

    def step(self, rows: Array) -> Array:
        return np.dot(rows - self.centre, self.matrix) + self.offset


STAGE = Affine
