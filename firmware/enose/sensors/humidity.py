"""Humidity arithmetic, by the WMO's formulas, and the channel of absolute humidity in g/m³."""

from math import exp

from enose.sensors import Sensor

TOLERANCE_PERCENT = 8


def saturation_hpa(celsius: float) -> float:
    return 6.112 * exp(17.62 * celsius / (243.12 + celsius))


def absolute(celsius: float, percent: float) -> float:
    return 216.7 * saturation_hpa(celsius) * percent / 100 / (celsius + 273.15)


def clamped(percent: float) -> float:
    """Limit a value that is slightly outside 0 to 100. One far outside stays, and is refused later."""
    nearest = min(max(percent, 0), 100)
    return nearest if abs(percent - nearest) < TOLERANCE_PERCENT else percent


class Driver(Sensor):
    raw = (None,)  # a computed channel cannot stick

    def read(self) -> list[list[float]]:
        return [[absolute(self.setting("temperature"), self.setting("humidity"))]]
