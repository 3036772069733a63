"""One level from the sensors that work and agree."""

from enose.model.stages import HOUR_MS, Stage
from enose.model.stages.curve import Curve
from enose.types import Table, Values

MEMORY_MS = 6 * HOUR_MS  # of each sensor's bias
APART = 0.3  # beyond twice a sensor's reach
CHANGE_MS = 3 * HOUR_MS // 2  # a sensor that is apart for less time may be in smoke


class SensorMean(Stage):
    """A weighted mean of `gain * conductance + offset`. A row of `sensors` is (gain, offset, weight, reach).

    Each sensor's usual difference from the mean is remembered, so the curve does not jump when one drops out.
    With three or more, each is held within its `reach` of the median, and left out if it is far beyond.
    A sensor that shows a changed smell counts in full.
    """

    KEPT = ("biases",)

    def __init__(self, spec: Table) -> None:
        self.sensors = spec["sensors"].tolist()
        self.biases = [0.0] * len(self.sensors)
        self.apart_ms = [0] * len(self.sensors)
        self.waited_ms = 0  # since the sensors were last compared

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
        self.waited_ms = min(self.waited_ms + curve.step_ms, HOUR_MS)
        if curve.sound and not (curve.between_ticks or curve.risen):  # an unsettled row is too rough for this
            self.find_changes(levels, size, curve)
        changed = [pair for pair in levels if pair[1] in curve.changed]
        levels = self.agreeing([pair for pair in levels if pair not in changed], median, size, curve)
        total = weights = 0.0
        for level, index in levels + changed:
            _, _, weight, reach = self.sensors[index]
            reach = 1e9 if index in curve.changed else size * reach
            total += weight * min(max(level, median - reach), median + reach)
            weights += weight
        curve.odour = total / weights
        if not any(self.apart_ms):
            self.bias(levels, curve.odour, curve.step_ms)
        return curve

    def find_changes(self, levels: Values, size: float, curve: Curve) -> None:
        """A sound sensor that keeps standing above the median smells something that the others do not."""
        plain = {index: level + self.biases[index] for level, index in levels}
        median = sorted(plain.values())[(len(plain) - 1) // 2]
        step_ms, self.waited_ms = self.waited_ms, 0
        for index, sensor in enumerate(self.sensors):
            is_apart = curve.sound[index] and plain.get(index, median) > median + size * (
                APART + 2 * sensor[3]
            )
            ms = self.apart_ms[index] + (step_ms if is_apart else -step_ms)
            self.apart_ms[index] = min(max(ms, 0), 2 * CHANGE_MS)
        curve.changed = [
            index
            for index, ms in enumerate(self.apart_ms)
            if curve.sound[index] and ms > (0 if index in curve.changed else CHANGE_MS)
        ]

    def agreeing(self, levels: Values, median: float, size: float, curve: Curve) -> Values:
        kept = [pair for pair in levels if abs(pair[0] - median) <= size * (1 + 3 * self.sensors[pair[1]][3])]
        if len(kept) < len(levels) and not curve.between_ticks:
            outvoted = [index for level, index in levels if (level, index) not in kept]
            curve.doubted = curve.doubted + [
                index for index in outvoted if not (curve.sound and curve.sound[index])
            ]
        return kept

    def bias(self, levels: Values, mean: float, step_ms: int) -> None:
        # Sensors differ most in a peak, which says little of how they will differ after it.
        share = step_ms / (step_ms + MEMORY_MS) / max(1, mean * mean / 4)
        biases = list(self.biases)
        for level, index in levels:
            biases[index] += share * (level - mean)
        self.biases = biases


STAGE = SensorMean
