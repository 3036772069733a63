"""Simulated dispersion plots. Ions follow their alpha curves, compete for charge, and react to humidity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import product
from uuid import UUID

import numpy as np

from enose.sensors.dispersion import channel_names
from enose.types import Table
from enose_host.data.recording import Array, Recording
from enose_host.simulation.air import DAY_MS, Air
from enose_host.simulation.random_source import RandomSource

USV = np.linspace(200, 1000, 60)
UCV = np.linspace(-5, 13, 180)
FULL_PA = 1100  # the reactant ions' peak at no field
SATURATION_PA = 527
NOISE_PA = 0.12
# For each of smells.GASES, in each polarity: how readily it takes charge, and how far its monomer's curve
# bends, from 1 for the reactant ions to below 0 for heavy ones.
IONS = (
    ((1.0, 0.42), (0.05, 0.50)),
    ((0.3, 0.36), (1.50, 0.62)),
    ((0.8, 0.07), (0.01, 0.10)),
    ((3.0, 0.24), (0.00, 0.00)),
    ((0.5, 0.30), (0.90, 0.80)),
    ((0.6, 0.14), (0.50, 0.28)),
)


@dataclass
class Instrument:
    """A spectrometer on one day. Its zero, gain and voltages drift from day to day and scan to scan."""

    day: int = 0
    take: int = 0

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng([abs(self.day), self.take])
        drift = RandomSource("ionvision", self.day)
        self.gain = drift.factor(0.1) * np.exp(-abs(self.day) / 200)
        self.shift_v, self.zero_pa = drift.uniform(0.05, 0.2), drift.uniform(-5.5, -3.5)

    def plots(
        self, gases: Sequence[float], climate: Sequence[float], usv: Array = USV, ucv: Array = UCV
    ) -> list[Array]:
        """Return the positive and negative currents in pA, each (usv, ucv). `climate` is °C, % and hPa."""
        celsius, percent, hpa = climate
        # Ions react to the field divided by the air's density. Water bends the curves of small ions.
        field = usv[:, None] / 1000 * (1013 / hpa) * (celsius + 273) / 296
        damp = (percent / 50) ** 0.25
        offsets = ucv - self.shift_v - self.rng.normal(0, 0.01)
        found = []
        for polarity, sign in enumerate((1, -1)):
            current = np.zeros((len(usv), len(ucv)))
            for share, bend in _ions(gases, polarity, percent):
                centre = bend * damp ** max(bend, 0) * (9 * field**2 + 40 * field**4) - 1.5 * field**6
                passed = np.exp(-(field**2) * (4.5 + 4 * bend))  # light ions are lost to the walls sooner
                current += share * passed * np.exp(-(((offsets - centre) / (0.42 + 0.15 * field)) ** 2))
            current *= FULL_PA * self.gain * self.rng.lognormal(0, 0.03)
            noise = self.rng.normal(0, NOISE_PA + 0.01 * current)
            found.append(np.clip(sign * current + self.zero_pa + noise, -SATURATION_PA, SATURATION_PA))
        return found

    def result(self, air: Air, unix_ms: int, usv: Array = USV, ucv: Array = UCV) -> Table:
        """Scan the smell that `air` presents, and return the result as the instrument saves it."""
        climate = air.climate(unix_ms % DAY_MS)
        top, bottom = self.plots(air.sample(unix_ms % DAY_MS), climate, usv, ucv)
        finished = datetime.fromtimestamp(unix_ms / 1000, UTC).isoformat(timespec="milliseconds")
        names = ("Temperature", "Humidity", "Pressure")
        return {
            "Id": str(UUID(bytes=self.rng.bytes(16), version=4)),
            "Measurer": "simulated",
            "FinishTime": finished.replace("+00:00", "Z"),
            "FormatVersion": 3,
            "SystemData": {"Ambient": {n: {"Avg": round(v, 2)} for n, v in zip(names, climate, strict=True)}},
            "MeasurementData": {
                "DataValid": True,
                "DataPoints": top.size,
                "IntensityTop": top.round(3).ravel().tolist(),
                "IntensityBottom": bottom.round(3).ravel().tolist(),
                "Usv": [round(volts, 4) for volts in usv.tolist() for _ in ucv],
                "Ucv": [round(volts, 4) for volts in ucv.tolist()] * len(usv),
            },
        }


def scans(
    labels: Sequence[str], day: int, strengths: Sequence[float] = (1,), usv: Array = USV, ucv: Array = UCV
) -> Iterator[Recording]:
    """Yield one day's scans of each smell at each strength, ten minutes apart."""
    air, instrument, channels = Air(day, labels, "scanned"), Instrument(day, 1), channel_names(ucv.tolist())
    for number, (strength, label) in enumerate(product(strengths, labels)):
        air.present()
        air.dose = [strength * gas for gas in air.dose]
        now_ms = number * 600_000
        values = np.column_stack([usv, *instrument.plots(air.sample(now_ms), air.climate(now_ms), usv, ucv)])
        yield Recording(f"day {day}, scan {number}", tuple(channels), values, label, f"day {day}")


def _ions(gases: Sequence[float], polarity: int, percent: float) -> list[tuple[float, float]]:
    """Return each ion's share of the charge, and its bend. A strong gas forms dimers. Water takes charge."""
    ions = [(percent / 50, 1.0 + 0.25 * polarity)]
    for amount, kinds in zip(gases, IONS, strict=True):
        affinity, bend = kinds[polarity]
        paired = amount / (amount + 2)
        ions += [(affinity * amount * (1 - paired), bend), (affinity * amount * paired, 0.4 * bend - 0.05)]
    total = sum(share for share, _ in ions)
    return [(share / total, bend) for share, bend in ions]
