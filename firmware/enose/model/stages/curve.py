"""The first stage of an odour curve, which holds the curve. The method is in docs/methods/barn.md."""

from enose.model.stages import HOUR_MS, LONGEST_STEP_MS, Stage
from enose.types import Table, Values

CLIMATE = 3  # the number of climate channels, which come last
RESTART_MS = HOUR_MS  # a node cannot tell how long it was off


class Curve(Stage):
    """Passes itself down the chain. Each later stage reads it and changes it, and it gives the result."""

    KEPT = ("odour", "climate", "smoke", "trend", "age_ms", "unsettled_ms", "doubted", "rough")

    def __init__(self, spec: Table) -> None:
        self.channels = spec["channels"]
        self.values: Values = []
        self.baseline_values: Values | None = None
        self.risen: list[float] | None = None  # each sensor's share of its full rise, early in an exposure
        self.phase = ""
        self.step_ms = 0  # since the previous values
        self.failed: list[int] = []  # the bad channels in this row
        self.doubted: list[int] = []  # the channels that the latest estimate left out
        self.odour: float | None = None
        self.climate: float | None = None
        self.smoke = False
        self.rough = False  # the estimate had no fresh baseline, or it is ignoring a sudden dip
        self.smoke_check = False  # the values are a single row, which is only used to look for smoke
        self.blind = False  # too much of this row is bad
        self.trend = 0.0  # the odour's change in an hour
        self.age_ms = 0  # of the estimate
        self.unsettled_ms = 0

    def step(self, row: "tuple[Values, str, int | None]") -> "Curve":
        self.values, self.phase, step_ms = row
        if step_ms is None:
            step_ms, self.unsettled_ms = RESTART_MS, max(self.unsettled_ms, 2 * RESTART_MS)
        self.step_ms = step_ms
        self.age_ms = min(self.age_ms + step_ms, LONGEST_STEP_MS)
        self.unsettled_ms = max(self.unsettled_ms - step_ms, 0)
        return self

    def result(self, labels: list[str], withheld: str) -> Table:
        failed = []
        if (self.failed or self.doubted) and not withheld:
            failed = [self.channels[index] for index in sorted(set(self.failed + self.doubted))]
        if withheld or self.blind or self.odour is None or self.climate is None:
            quality = "idle" if withheld else "withheld"
            return {"odour": None, "climate": None, "smoke": False, "quality": quality, "failed": failed}
        return {
            "odour": round(self.odour + self.trend * min(self.age_ms / HOUR_MS, 2), 4),
            "climate": round(self.climate, 4),
            "smoke": self.smoke,
            "quality": "degraded" if failed or self.rough else "settling" if self.unsettled_ms else "good",
            "failed": failed,
        }


STAGE = Curve
