"""Baseline removal, standardisation, PCA and ICA, folded into one matrix."""

from enose.arrays import floats, np
from enose.model.stages import Stage
from enose.model.stages.curve import Curve
from enose.types import Table


class Unmix(Stage):
    """(row - clean air - `centre`) x `matrix` is (odour, climate). It needs every channel.

    `clean` is the gas channels' usual baseline, for use until one has been seen.
    """

    KEPT = ("clean",)

    def __init__(self, spec: Table) -> None:
        self.centre, self.matrix = spec["centre"], spec["matrix"]
        self.clean = spec["clean"].tolist()

    def step(self, curve: Curve) -> "Curve | None":
        if curve.baseline_values is not None:
            self.clean = [old if new is None else new for old, new in zip(self.clean, curve.baseline_values)]
        if None in curve.values:
            return None
        row = floats(curve.values) - floats(self.clean + [0] * (len(curve.values) - len(self.clean)))
        curve.values = np.dot(row - self.centre, self.matrix).tolist()
        return curve


STAGE = Unmix
