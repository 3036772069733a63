"""Numbers with 90% intervals, from one row of features. The method is in docs/methods/quantity.md."""

from enose.arrays import Array, dot, floats, np
from enose.model.regressors import Forest, Network
from enose.model.stages import Stage
from enose.types import Table

TRAINED = 0.5  # a feature's range in training is from minus this to this, and it is limited to twice that
BEYOND = 3  # the weight of the levels' mean distance outside that range
TRIM = 0.3  # the share of the members' weight that is ignored at each end


def blend(values: list[float], weights: list[float]) -> tuple[float, float]:
    """Return the trimmed mean of the members' values, and their mean distance from it. Weights sum to 1."""
    total = below = 0.0
    for value, weight in sorted(zip(values, weights)):
        total += value * max(min(below + weight, 1 - TRIM) - max(below, TRIM), 0)
        below += weight
    middle = total / (1 - 2 * TRIM)
    return middle, sum(weight * abs(value - middle) for value, weight in zip(values, weights))


class Target:
    """One quantity. Each member predicts the quantity to its own `power`."""

    def __init__(self, spec: Table) -> None:
        self.spec = spec
        self.members = [(Forest if "nodes" in one else Network)(one) for one in spec["members"]]
        self.powers = [one["power"] for one in spec["members"]]
        self.weights = [one["weight"] for one in spec["members"]]
        self.value = 0.0
        self.error = 0.0  # half the interval, for air like the training's
        self.widening = 0.0  # what each unit of novelty adds to that, as the root of a sum of squares

    def update(self, inputs: Array) -> None:
        spec, values = self.spec, []
        low, high = spec["limits"]
        for member, power in zip(self.members, self.powers):
            value = member.predict(inputs)
            values.append(min(max(value if power == 1 else max(value, 0) ** (1 / power), low), high))
        value, spread = blend(values, self.weights)
        self.value = self._possible(value * spec["gain"] + spec["offset"])
        self.error = spec["error"][0] + spec["error"][1] * abs(value) + spec["error"][2] * spread
        self.widening = spec["widening"][0] + spec["widening"][1] * abs(value)

    def result(self, novelty: float) -> Table:
        novelty = max(novelty - self.spec["known"], 0)  # a calibration has shown the errors this far out
        half = (self.error**2 + (self.widening * novelty) ** 2) ** 0.5
        values = self.value, self._possible(self.value - half), self.value + half
        return {key: round(one, self.spec["digits"]) for key, one in zip(("value", "low", "high"), values)}

    def _possible(self, value: float) -> float:
        return value if self.spec["signed"] else max(value, 0.0)


class Quantities(Stage):
    """Limits each feature, and gives the features to each target.

    The first features are the channels' levels. `distance` says how unlike the training's they are: they may
    lie beyond their range, or away from the `directions` in which they moved together.
    """

    def __init__(self, spec: Table) -> None:
        self.spec = spec
        self.targets = [Target(one) for one in spec["targets"]]
        self.inputs = np.ones(1 + len(spec["middle"]))
        self.directions = floats(spec["directions"]) / 127

    def start(self) -> None:
        self.distance: float | None = None

    def step(self, rows: Array) -> None:
        self.estimate(rows[0][: len(self.inputs) - 1])

    def estimate(self, features: Array) -> None:
        spec, count = self.spec, len(self.directions)
        self.inputs[1:] = np.minimum(np.maximum((features - spec["middle"]) * spec["gain"], -1.0), 1.0)
        for target in self.targets:
            target.update(self.inputs)
        first = self.inputs[1 : count + 1]
        beyond = float(dot(np.maximum(abs(first) - TRAINED, 0.0), spec["size"])) / count
        levels = first * spec["size"] + spec["shift"]
        levels -= dot(self.directions, dot(levels, self.directions))
        self.distance = (float(dot(levels, levels)) / count + (BEYOND * beyond) ** 2) ** 0.5

    def result(self, labels: list[str], withheld: str) -> Table:
        found = {one.spec["name"]: {"value": None, "low": None, "high": None} for one in self.targets}
        if self.distance is not None and not withheld:
            novelty = self.distance - self.spec["usual"]
            found = {one.spec["name"]: one.result(novelty) for one in self.targets}
        return {"quantities": found}


STAGE = Quantities
