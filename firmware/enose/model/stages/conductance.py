"""Each gas sensor's conductance, as it would be in the training log's mean climate."""

from math import exp, log

from enose.arrays import Array, floats, np
from enose.model.stages import HOUR_MS, LONGEST_STEP_MS, Stage
from enose.model.stages.curve import Curve
from enose.types import Table, Values

LEAST_HEADROOM = 0.03  # of a divider's supply: above that the converter's steps swamp the reading
HOLD_MS = 3 * HOUR_MS  # a climate value stands in for missing ones this long
WARY_MS = 4 * HOUR_MS  # for this long, all the baselines so far may have been in one plume


def levels(values: Values, scales: Values) -> Values:
    """Log conductances, up to a constant. A scale is (sign, offset, 1 / supply or 0)."""
    return [
        None if value is None else sign * log((value + offset) / max(1 - value * per_volt, LEAST_HEADROOM))
        for value, (sign, offset, per_volt) in zip(values, scales)
    ]


def terms(
    climate: "list[float]", centre: "list[float]", spread: "list[float]", bent: "list[int]"
) -> "list[float]":
    """The standardised columns, then bends in temperature and humidity (`bent`), which level off far out."""
    if not climate:
        return [0.0]  # a model's arrays cannot be empty
    scores = [(value - mean) / sd for value, mean, sd in zip(climate, centre, spread)]
    warm, damp = [min(max(scores[index], -3), 3) for index in bent]
    # Sensors follow a power of the water in the air, so humidity's bend is that of a logarithm.
    share = spread[bent[1]] / max(centre[bent[1]], spread[bent[1]] / 2)
    bend = log((max(1 + share * damp, 0) + 0.1) / 1.1) / share - damp
    return scores + [bend, damp * damp / 2, warm * damp]


class Conductance(Stage):
    """Leaves each sensor's conductance over that in clean air, or over its `usual` level without a baseline.

    The ratio is raised to `power`. `slopes` is (terms, sensors), and `shown` turns their effect into the
    curve's unit. The curve is withheld once a `needed` climate column is long missing. Clean air may rise by
    only `creep` an hour, unless that is 0: what rises faster is smoke. A sensor is sound while its clean
    air is within `sound` of its usual level.
    """

    KEPT = ("held", "missing_ms", "clean", "clean_age_ms", "wary_ms")

    def __init__(self, spec: Table) -> None:
        self.scales = spec["scales"].tolist()
        self.centre, self.spread = floats(spec["centre"]).tolist(), floats(spec["spread"]).tolist()
        self.slopes, self.shown, self.needed = spec["slopes"], spec["shown"], spec["needed"]
        self.sound = spec.get("sound", 0)  # release 0.1.0 has none
        self.power, self.bent = spec["power"], spec["bent"]
        self.clean = self.usual = spec["usual"].tolist()
        self.creep, self.clean_age_ms = spec["creep"], LONGEST_STEP_MS
        self.wary_ms = WARY_MS if self.creep else 0
        self.held = [self.centre, self.centre]  # in the sample, and in the baseline
        self.missing_ms, self.whole = [0] * len(self.centre), [1] * len(self.clean)
        self.clean_row: Values | None = None

    def step(self, curve: Curve) -> "Curve | None":
        self.clean_age_ms = min(self.clean_age_ms + curve.step_ms, LONGEST_STEP_MS)
        if curve.baseline_values is not None and curve.baseline_values is not self.clean_row:
            curve.sound = self.follow(curve.baseline_values)
        climate = curve.values[len(self.scales) :]
        self.missing_ms = [ms + curve.step_ms if v is None else 0 for v, ms in zip(climate, self.missing_ms)]
        found, effect = self.corrected(curve.values, 0)
        if not curve.between_ticks:
            curve.doubted = [index for index, value in enumerate(curve.values) if value is None]
            curve.climate = float(np.dot(effect, self.shown))
        cleans = self.clean
        if self.wary_ms:
            self.wary_ms = max(self.wary_ms - curve.step_ms, 0)
            cleans = [min(pair) for pair in zip(cleans, self.usual)]
        curve.values = [
            None if level is None else exp(self.power * (level - clean) / risen)
            for level, clean, risen in zip(found, cleans, curve.risen or self.whole)
        ]
        if any(self.missing_ms[index] > HOLD_MS for index in self.needed):
            curve.values = [None] * len(found)
        return curve

    def follow(self, baseline: Values) -> list[bool]:
        """Take a new baseline, and return whether each sensor is sound in it."""
        is_limited = self.creep and self.clean_age_ms < LONGEST_STEP_MS
        most = self.creep * (self.clean_age_ms / HOUR_MS) if is_limited else 1e9
        fresh = self.corrected(baseline, 1)[0]
        self.clean = [old if new is None else min(new, old + most) for old, new in zip(self.clean, fresh)]
        self.clean_row, self.clean_age_ms = baseline, 0
        return [
            level is not None and abs(level - usual) < self.sound for level, usual in zip(fresh, self.usual)
        ]

    def corrected(self, values: Values, air: int) -> tuple[Values, Array]:
        climate = [
            old if new is None else new for old, new in zip(self.held[air], values[len(self.scales) :])
        ]
        self.held = [self.held[0], climate] if air else [climate, self.held[1]]
        effect = np.dot(floats(terms(climate, self.centre, self.spread, self.bent)), self.slopes)
        found = levels(values, self.scales)
        return [None if a is None else a - b for a, b in zip(found, effect.tolist())], effect


STAGE = Conductance
