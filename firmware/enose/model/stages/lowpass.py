"""Butterworth low-pass filters that stay exact in float32."""

from enose.model.stages import Stage
from enose.model.stages.curve import Curve
from enose.types import Table, Values


def filtered(value: float, sections: Values, memory: Values) -> "tuple[float, Values]":
    """One step through second-order sections in state-variable form; returns the new memory too.

    A section is (tan(pi * cut-off / fs), damping), with a damping of 0 for the first order. The direct form's
    coefficients would lose a slow filter's poles to rounding. Without memory, it starts settled on `value`.
    """
    after = []
    for (gain, damping), (band, low) in zip(sections, memory or [(0.0, value)] * len(sections)):
        if damping:
            through = (band + gain * (value - low)) / (1 + gain * (gain + damping))
            band, change = 2 * through - band, gain * through
        else:
            change = gain * (value - low) / (1 + gain)
        value = low + change
        after.append([band, low + 2 * change])
    return value, after


class Lowpass(Stage):
    """Filters the two components by their own sections, `odour` and `climate`."""

    KEPT = ("odour", "climate")

    def __init__(self, spec: Table) -> None:
        self.sections = spec["odour"].tolist(), spec["climate"].tolist()
        self.delay_ms = spec["delay_ms"]
        self.odour: Values = []
        self.climate: Values = []

    def step(self, curve: Curve) -> "Curve | None":
        if not self.odour:
            curve.unsettled_ms = self.delay_ms
        curve.odour, self.odour = filtered(curve.values[0], self.sections[0], self.odour)
        curve.climate, self.climate = filtered(curve.values[1], self.sections[1], self.climate)
        return curve


STAGE = Lowpass
