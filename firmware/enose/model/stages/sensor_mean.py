"""One level from the sensors that work and agree."""

from enose.model.stages import HOUR_MS, Stage
from enose.model.stages.curve import Curve
from enose.types import Table, Values

MEMORY_MS = 6 * HOUR_MS  # of each sensor's bias


class SensorMean(Stage):
    """A weighted mean of `gain * conductance + offset`. A row of `sensors` is (gain, offset, weight, reach).

    Each sensor's usual difference from the mean is remembered, so the curve does not jump when one drops out.
    With three or more, each is held within its `reach` of the median, and left out if it is far beyond.
    """

    KEPT = ("biases",)

    def __init__(self, spec: Table) -> None:
        self.sensors = spec["sensors"].tolist()
        self.biases = [0.0] * len(self.sensors)

    def step(self, curve: Curve) -> "Curve | None":
        levels = [
            (value * sensor[0] + sensor[1] - bias, index)
            for index, (value, sensor, bias) in enumerate(zip(curve.values, self.sensors, self.biases))
            if value is not None
        ]
        if not levels:
            curve.odour = curve.odour if curve.between_ticks else None
            return None
        median = sorted(levels)[len(levels) // 2][0]
        size = 1 + abs(median) if len(levels) > 2 else 1e9  # two cannot outvote each other
        levels = self.agreeing(levels, median, size, curve)
        total = weights = 0.0
        for level, index in levels:
            _, _, weight, reach = self.sensors[index]
            total += weight * min(max(level, median - size * reach), median + size * reach)
            weights += weight
        curve.odour = total / weights
        self.bias(levels, curve.odour, curve.step_ms)
        return curve

    def agreeing(self, levels: Values, median: float, size: float, curve: Curve) -> Values:
        kept = [pair for pair in levels if abs(pair[0] - median) <= size * (1 + 3 * self.sensors[pair[1]][3])]
        if len(kept) < len(levels) and not curve.between_ticks:
            curve.doubted = curve.doubted + [pair[1] for pair in levels if pair not in kept]
        return kept

    def bias(self, levels: Values, mean: float, step_ms: int) -> None:
        # Sensors differ most in a peak, which says little of how they will differ after it.
        share = step_ms / (step_ms + MEMORY_MS) / max(1, mean * mean / 4)
        biases = list(self.biases)
        for level, index in levels:
            biases[index] += share * (level - mean)
        self.biases = biases


STAGE = SensorMean
