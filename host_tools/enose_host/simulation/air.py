"""The air around a simulated rig, and in its chamber."""

from math import exp, pi, sin

from enose_host.simulation.random_source import RandomSource
from enose_host.simulation.smells import GASES, SCHEDULE, mixture

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

DAY_MS = 86_400_000
FLUSH_MS = 3000  # the chamber's time constant with the pump on
SEEP_MS = 600_000  # and with it off


class Air:
    """One day's weather and background, and the smells that are presented in turn.

    To drive a rig from another simulation, override `climate`, `clean` and `sample`.
    """

    def __init__(self, day: int = 0, smells: "Sequence[str]" = SCHEDULE, take: object = 0) -> None:
        """Another `take` gives the same day with other doses of each smell."""
        self.smells = smells
        self.smell: str | None = None  # the one that was presented last
        self.exposures = 0
        self.random = RandomSource("helpings", day, take)
        weather = RandomSource("weather", day)
        self.weather = (weather.uniform(18, 27), weather.uniform(35, 65), weather.uniform(995, 1025))
        self.background = [weather.uniform(0, 0.08) for _ in GASES]
        self.dose = [0.0] * len(GASES)

    def present(self) -> None:
        """Start an exposure. Each dose of a smell has a slightly different strength and mixture."""
        self.smell = self.smells[self.exposures % len(self.smells)]
        self.exposures += 1
        strength = self.random.factor(0.2)
        self.dose = [gas * strength * self.random.factor(0.08) for gas in mixture(self.smell)]

    def climate(self, now_ms: int) -> tuple[float, float, float]:
        """Return the temperature in °C, the humidity in % and the pressure in hPa."""
        swing = sin(2 * pi * (now_ms % DAY_MS) / DAY_MS)
        celsius, percent, hpa = self.weather
        return celsius + 3 * swing, percent - 8 * swing, hpa + 1.5 * swing

    def clean(self, now_ms: int) -> "Sequence[float]":
        """Return the amount of each of GASES that comes through the filter."""
        return self.background

    def sample(self, now_ms: int) -> "Sequence[float]":
        """Return the amount of each of GASES that comes through the open valve."""
        return [gas + self.dose[index] for index, gas in enumerate(self.background)]


class Chamber:
    """The gas over the sensors. It follows the valve quickly with the pump on, and slowly without."""

    def __init__(self, air: Air, now_ms: int) -> None:
        self.air = air
        self.at_ms = now_ms
        self.valve = self.pump = False
        self.held = list(air.clean(now_ms))

    def gases(self, now_ms: int) -> list[float]:
        if now_ms > self.at_ms:
            inlet = self.air.sample(now_ms) if self.valve else self.air.clean(now_ms)
            left = exp((self.at_ms - now_ms) / (FLUSH_MS if self.pump else SEEP_MS))
            self.held = [gas + (self.held[index] - gas) * left for index, gas in enumerate(inlet)]
            self.at_ms = now_ms
        return self.held
