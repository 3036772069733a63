"""Finding the channels of a row that are out of range or stuck."""

from enose.model.stages import Stage
from enose.model.stages.curve import Curve
from enose.types import Table, Values

MOST_A_ROW_MS = 300_000  # a few equal rows far apart do not make a sensor stuck


class RangeCheck(Stage):
    """Blanks values that are outside `low` to `high`, or unchanged for `stuck_ms`.

    The curve is withheld when the `shares` of a row's failed channels add up to 1. A thermometer that is
    in `hottest`, as (channel, limit), still works up to that limit, but its usual value stands in for it.
    """

    KEPT = ("last", "held_ms")

    def __init__(self, spec: Table) -> None:
        self.limits = list(zip(spec["low"].tolist(), spec["high"].tolist(), spec["stuck_ms"].tolist()))
        self.shares = spec["shares"].tolist()
        self.hottest = spec.get("hottest", ())  # release 0.1.0 has none
        self.last: Values = [None] * len(self.limits)
        self.held_ms = [0] * len(self.limits)

    def step(self, curve: Curve) -> "Curve | None":
        if curve.phase == "warmup":
            return curve
        values, step_ms = list(curve.values), min(curve.step_ms, MOST_A_ROW_MS)
        self.held_ms = [ms + step_ms if a == b else 0 for a, b, ms in zip(values, self.last, self.held_ms)]
        self.last = values
        curve.values = [
            value if value is not None and low <= value <= high and ms < stuck_ms else None
            for value, ms, (low, high, stuck_ms) in zip(values, self.held_ms, self.limits)
        ]
        curve.failed, curve.hot, curve.blind = [], [], False
        for index, limit in self.hottest:
            low, high, _ = self.limits[index]
            if high < (values[index] or low) <= limit:
                curve.values[index] = (low + high) / 2
                curve.hot.append(index)
        if None in curve.values:
            curve.failed = [index for index, value in enumerate(curve.values) if value is None]
            curve.blind = sum(self.shares[index] for index in curve.failed) >= 1
        return curve


STAGE = RangeCheck
