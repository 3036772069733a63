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
        self.sound: list[bool] = []  # whether each sensor's clean-air level is as it was in training
        self.changed: list[int] = []  # sound sensors that keep differing from the others
        self.hot: list[int] = []  # thermometers that read far more than in training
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
        failed = [] if withheld else self._names(self.failed + self.doubted)
        changed = [] if withheld else self._names(self.changed + self.hot)
        found: Table = {
            "odour": None,
            "climate": None,
            "smoke": False,
            "quality": "idle" if withheld else "withheld",
        }
        if not (withheld or self.blind or self.odour is None or self.climate is None):
            is_degraded = failed or self.rough or self.hot
            found["odour"] = round(self.odour + self.trend * min(self.age_ms / HOUR_MS, 2), 4)
            found["climate"], found["smoke"] = round(self.climate, 4), self.smoke
            found["quality"] = "degraded" if is_degraded else "settling" if self.unsettled_ms else "good"
        found["failed"], found["changed"], found["changed_channels"] = failed, bool(changed), changed
        return found

    def _names(self, places: list[int]) -> list[str]:
        return [self.channels[index] for index in sorted(set(places))] if places else []


STAGE = Curve
