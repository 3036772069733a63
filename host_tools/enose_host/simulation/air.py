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
        """Another `take` is the same day with other helpings of each smell."""
        self.smells = smells
        self.smell: str | None = None  # the one that was presented last
        self.exposures = 0
        self.random = RandomSource("helpings", day, take)
        weather = RandomSource("weather", day)
        self.weather = (weather.uniform(18, 27), weather.uniform(35, 65), weather.uniform(995, 1025))
        self.background = [weather.uniform(0, 0.08) for _ in GASES]
        self.helping = [0.0] * len(GASES)

    def present(self) -> None:
        """An exposure starts. No two helpings of a smell have quite the same strength or make-up."""
        self.smell = self.smells[self.exposures % len(self.smells)]
        self.exposures += 1
        strength = self.random.factor(0.2)
        self.helping = [gas * strength * self.random.factor(0.08) for gas in mixture(self.smell)]

    def climate(self, now_ms: int) -> tuple[float, float, float]:
        """°C, % and hPa."""
        swing = sin(2 * pi * (now_ms % DAY_MS) / DAY_MS)
        celsius, percent, hpa = self.weather
        return celsius + 3 * swing, percent - 8 * swing, hpa + 1.5 * swing

    def clean(self, now_ms: int) -> "Sequence[float]":
        """What comes through the filter, as so much of each of GASES."""
        return self.background

    def sample(self, now_ms: int) -> "Sequence[float]":
        """What comes through the open valve."""
        return [gas + self.helping[index] for index, gas in enumerate(self.background)]


class Chamber:
    """The gas over the sensors, which follows the valve as fast as the pump flushes it."""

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
