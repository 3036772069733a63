"""One channel. It averages its readings into rows, and detects impossible and stuck values."""

from enose.types import Table

POSSIBLE = {"°C": (-40, 125), "%": (0, 100), "hPa": (200, 1150)}
ANY_NUMBER = (-1e30, 1e30)  # which leaves out NaN and infinity
NOISY = 0.3  # strong noise changes direction at 2 readings in 3
FROZEN_READINGS = 30


class Channel:
    def __init__(self, name: str, unit: str, spec: Table) -> None:
        self.name = name
        self.limits = spec.get("limits") or POSSIBLE.get(unit, ANY_NUMBER)
        self.stuck_ms = spec["stuck_after_ms"]
        self.fault: str | None = None
        self.value: float | None = None
        self.total = 0.0
        self.count = self.repeats = self.changed_ms = 0
        self.last: float | None = None
        self.before: float | None = None
        self.noise = 0.0

    def add(self, value: float, raw: "float | None", now_ms: int) -> None:
        low, high = self.limits
        if not low <= value <= high:
            self.fail(f"impossible value {value:g}")
        elif raw is not None and self.stuck(raw, now_ms):
            self.fail("stuck at one value. Check the sensor and its wires")
        else:
            self.fault, self.value = None, value
            self.total += value
            self.count += 1

    def stuck(self, raw: float, now_ms: int) -> bool:
        """Whether the sensor is stuck. A quiet one may hold a value for hours, but a noisy one cannot.

        Noise is a change of direction over three levels. A ramp or a flicker between two levels is not noise.
        """
        if raw == self.last:
            self.repeats += 1
            frozen = self.noise > NOISY and self.repeats >= FROZEN_READINGS
            return bool(self.stuck_ms) and (frozen or now_ms - self.changed_ms >= self.stuck_ms)
        before, last = self.before, self.last
        turned = before is not None and last is not None and before != raw and (raw > last) == (before > last)
        self.noise = self.noise * 0.9 ** (min(self.repeats, 99) + 1) + (0.1 if turned else 0)
        self.before, self.last, self.repeats, self.changed_ms = self.last, raw, 0, now_ms
        return False

    def fail(self, reason: str) -> None:
        self.fault, self.value, self.total, self.count = reason, None, 0.0, 0

    def keep_newest(self) -> None:
        """Have `take` return the newest reading since the last row, or None if there is none."""
        self.value = self.value if self.count else None
        self.count = 0

    def take(self) -> "float | None":
        """Return the mean since the last row. A slow sensor repeats its value until that is stale."""
        mean = self.total / self.count if self.count else self.value
        self.total, self.count = 0.0, 0
        return mean
