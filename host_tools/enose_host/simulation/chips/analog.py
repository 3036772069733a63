"""The voltage that each analog sensor puts on an ADC's pin."""

from math import exp, log

from enose.sensors.humidity import absolute, saturation_hpa
from enose.types import Table
from enose_host.simulation.air import DAY_MS
from enose_host.simulation.chips import Twin
from enose_host.simulation.random_source import RandomSource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose_host.simulation.rig import SimulatedHardware

NOISE_V = 0.0004
# Made-up sensitivities to smells.GASES, strongest for what each type is sold to detect.
SENSITIVITIES = {
    "tgs826": (0.9, 0.2, 0.2, 2.0, 0.3, 0.3),
    "tgs813": (0.3, 0.1, 0.2, 0.05, 0.1, 1.2),
    "tgs822": (2.0, 0.4, 0.9, 0.1, 0.1, 0.5),
    "tgs2600": (0.6, 0.2, 0.2, 0.1, 0.2, 1.5),
    "tgs2602": (0.7, 0.5, 1.6, 1.2, 2.2, 0.3),
    "mq135": (0.6, 0.9, 0.7, 1.2, 0.8, 0.6),
    "mq138": (1.3, 1.2, 1.5, 0.2, 0.1, 0.3),
    "wsp2111": (0.9, 0.2, 2.2, 0.1, 0.2, 0.3),
    "sp3s_aq2": (1.1, 0.7, 0.5, 0.6, 0.4, 0.9),
}


class Element:
    """A metal-oxide element. It follows a power law in gas, with lag, climate effects, warm-up and drift."""

    def __init__(self, name: str, rig: "SimulatedHardware") -> None:
        self.rig = rig
        made, day = RandomSource("element", name), RandomSource("drift", name, rig.day)
        self.sensitivities = SENSITIVITIES.get(name.lower()) or [2 * made.uniform() ** 2 for _ in range(6)]
        self.clean_ohms = made.uniform(15_000, 60_000) * day.factor(0.06)
        self.exponent = made.uniform(0.45, 0.7) * day.factor(0.03)
        self.rise_ms, self.fall_ms = made.uniform(4000, 12_000), made.uniform(12_000, 25_000)
        self.per_degree, self.per_humidity = made.uniform(0.004, 0.012), made.uniform(0.15, 0.3)
        self.per_day = made.normal(0.004)
        self.response, self.at_ms = 0.0, rig.started_ms

    def ohms(self) -> float:
        now_ms, gases = self.rig.clock.uptime_ms(), self.rig.gases()
        dose = sum(gases[index] * weight for index, weight in enumerate(self.sensitivities))
        target = self.exponent * log(1 + dose)
        lag_ms = self.rise_ms if target > self.response else self.fall_ms
        self.response = target + (self.response - target) * exp((self.at_ms - now_ms) / lag_ms)
        self.at_ms = now_ms
        celsius, percent, _ = self.rig.climate()
        climate = self.per_degree * (celsius - 20) + self.per_humidity * log(absolute(celsius, percent) / 10)
        age_ms = now_ms - self.rig.started_ms
        ageing = exp(-age_ms / 25_000) + self.per_day * (age_ms / DAY_MS) ** 0.5
        return self.clean_ohms * exp(-self.response - climate - ageing)


class Chip(Twin):
    FAULTS = ("open", "saturated", "stuck", "impossible")

    def __init__(self, spec: Table, rig: "SimulatedHardware") -> None:
        super().__init__(spec, rig)
        self.output = getattr(self, spec["driver"])
        self.element = Element(spec["name"], rig)

    def volts(self) -> float:
        if self.fault in ("open", "saturated"):
            return 0.0 if self.fault == "open" else self.rig.supply_v()
        top_ohms, bottom_ohms = self.spec["divider_ohms"] or (0, 1)
        volts = self.output()
        if self.fault == "impossible":  # a gas sensor is shorted, and any other has almost no supply
            volts = self.supply_v() if self.spec["driver"] == "mos" else 0.05
        noise_v = self.rig.noise.normal(NOISE_V)
        return self.unless_stuck(volts * bottom_ohms / (top_ohms + bottom_ohms) + noise_v)

    def supply_v(self) -> float:
        supply = self.spec["supply"]
        return self.rig.supply_v() if isinstance(supply, str) else supply

    def voltage(self) -> float:
        return self.rig.supply_v()

    def mos(self) -> float:
        siemens = 1 / self.spec["load_ohms"] if self.spec["load_ohms"] else 0
        if self.spec["divider_ohms"]:
            siemens += 1 / sum(self.spec["divider_ohms"])
        return self.supply_v() / (1 + self.element.ohms() * self.rig.noise.factor(0.002) * siemens)

    def mpx4100a(self) -> float:
        return self.supply_v() * (0.001059 * self.rig.climate()[2] - 0.1518)

    def hih4000(self) -> float:
        celsius, percent, _ = self.rig.climate()
        return self.supply_v() * (0.0062 * percent * (1.0546 - 0.00216 * celsius) + 0.16)

    def ds600(self) -> float:
        return 0.509 + 0.00645 * probe_celsius(self)


def channel_elements(twin: Twin) -> list[Element]:
    return [Element(name, twin.rig) for name in twin.spec["channels"]]


def channel_value(twin: Twin, index: int, element: Element) -> float:
    """Return a value for any instrument's channel: the climate if its unit says so, or a gas signal."""
    celsius, percent, hpa = twin.rig.climate()
    climate = {"°C": celsius, "%": percent, "hPa": hpa}
    value = climate.get(twin.spec["units"][index]) or 1023 / (1 + element.ohms() / 10_000)
    return value * twin.rig.noise.factor(0.001)


def probe_celsius(twin: Twin) -> float:
    """Return what a thermometer reads. It is cooler if the board uses it as a wet bulb."""
    climate = twin.rig.climate()
    is_wet = any(spec.get("wet") == twin.spec["name"] for spec in twin.rig.config["sensors"])
    return wet_bulb_celsius(*climate) if is_wet else climate[0]


def wet_bulb_celsius(celsius: float, percent: float, hpa: float) -> float:
    """Find the wet-bulb temperature by Newton's method."""
    wet, vapour_hpa, per_degree = celsius, saturation_hpa(celsius) * percent / 100, 6.67e-4 * hpa
    for _ in range(6):
        excess = saturation_hpa(wet) - per_degree * (celsius - wet) - vapour_hpa
        wet -= excess / (saturation_hpa(wet + 1) - saturation_hpa(wet) + per_degree)
    return wet
