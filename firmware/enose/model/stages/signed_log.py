"""A signed logarithm, which turns a change of gain into a shift."""

from enose.arrays import Array, asinh, np
from enose.model.stages import Stage
from enose.types import Table


def knee_log(values: Array, knees: Array) -> Array:
    """The signed logarithm of factor maps. Their stored maps depend on its bend, which is not asinh's."""
    # Not np.where, which crashes ulab's WebAssembly build.
    return np.log(np.maximum(values, 0.0) / knees + 1) - np.log(1 - np.minimum(values, 0.0) / knees)


class SignedLog(Stage):
    """asinh(rows x gain)."""

    def __init__(self, spec: Table) -> None:
        self.gain = spec["gain"]

    def baseline(self, rows: Array) -> Array:
        return self.step(rows)

    def step(self, rows: Array) -> Array:
        return asinh(rows * self.gain)


STAGE = SignedLog
