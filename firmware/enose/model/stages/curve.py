"""The first stage of an odour curve, which holds the curve. The method is in docs/methods/barn.md."""

from enose.model.stages import HOUR_MS, LONGEST_STEP_MS
from enose.model.stages.log_row import RESTART_MS, LogRow
from enose.types import Table, Values


class Curve(LogRow):
    """A row that also holds the curve, and gives the result. The gas channels come before the climate."""

    KEPT = ("odour", "climate", "smoke", "trend", "age_ms", "unsettled_ms", "doubted", "rough")

    def __init__(self, spec: Table) -> None:
        super().__init__(spec)
        self.channels = spec["channels"]
        self.failed: list[int] = []  # the bad channels in this row
        self.doubted: list[int] = []  # the channels that the latest estimate left out
        self.odour: float | None = None
        self.climate: float | None = None
        self.smoke = False
        self.blind = False  # too much of this row is bad
        self.trend = 0.0  # the odour's change in an hour
        self.age_ms = 0  # of the estimate
        self.unsettled_ms = 0

    def step(self, row: "tuple[Values, str, int | None]") -> "Curve":
        super().step(row)
        if row[2] is None:
            self.unsettled_ms = max(self.unsettled_ms, 2 * RESTART_MS)
        self.answered = self.odour is not None
        self.age_ms = min(self.age_ms + self.step_ms, LONGEST_STEP_MS)
        self.unsettled_ms = max(self.unsettled_ms - self.step_ms, 0)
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
