"""A signed logarithm, which turns a change of gain into a shift, and a check for drift in the clean air."""

from enose.arrays import Array, asinh, np
from enose.model.stages import Stage
from enose.types import Table

MEMORY = 0.75  # of the drift estimate, from one baseline to the next


def knee_log(values: Array, knees: Array) -> Array:
    """The signed logarithm of factor maps. Their stored maps depend on its bend, which is not asinh's."""
    # Not np.where, which crashes ulab's WebAssembly build.
    return np.log(np.maximum(values, 0.0) / knees + 1) - np.log(1 - np.minimum(values, 0.0) / knees)


class SignedLog(Stage):
    """asinh(rows x gain). `air` is the training's clean air in those units, or None if it had none."""

    def __init__(self, spec: Table) -> None:
        self.gain = spec["gain"]
        self.air = spec["air"]
        self.air_limit = spec["air_limit"]
        self.latest: Array = None
        self.drift = 0.0

    def start(self) -> None:
        if self.latest is not None and self.air is not None:
            change = self.latest - self.air
            size = (float(np.dot(change, change)) / len(change)) ** 0.5 / self.air_limit
            self.drift = MEMORY * self.drift + (1 - MEMORY) * min(size, 2)  # one foul baseline is no drift
        self.latest = None

    def baseline(self, rows: Array) -> Array:
        rows = self.step(rows)
        self.latest = rows[len(rows) - 1]
        return rows

    def step(self, rows: Array) -> Array:
        return asinh(rows * self.gain)

    def health(self) -> Table:
        return {} if self.air is None else {"calibration_due": self.drift > 1}


STAGE = SignedLog
