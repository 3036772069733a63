"""A rig beside the barn: its valve, its chamber and its metal-oxide sensors."""

from dataclasses import dataclass

import numpy as np

from enose_host.data.recording import Array
from enose_host.simulation.cure.barn import HOUR_S, Conditions, Site, lag, wander

CYCLE = ("baseline", "sample", "purge", "rest")
SENSORS = ("tgs826", "tgs813", "tgs822", "tgs2600", "tgs2602", "mq135", "mq138", "wsp2111", "sp3s_aq2")
CLIMATE = ("temperature", "humidity", "pressure")


@dataclass(frozen=True)
class Nose:
    sensors: int
    period_s: int
    layout: str  # "cycle", with phases; "samples", only the cycle's sample rows; or "continuous"
    cycle_min: tuple[int, ...]  # of each of CYCLE
    unit: str  # "kohm" or "volts"
    law: str  # how gases combine on a sensor: "pooled", "separate" or "saturating"
    supply_v: float
    noise: float  # as a share of a sensor's conductance
    drift: float  # as a share of it too, over one cure
    drying: float  # the share of the water that the filter takes out
    filter_leak: float  # the share of the smoke that it lets through
    barn_share: float  # how far the chamber's humidity goes towards the barn's

    @staticmethod
    def draw(rng: np.random.Generator) -> "Nose":
        layout = str(rng.choice(["cycle", "cycle", "continuous", "continuous", "cycle", "samples"]))
        return Nose(
            sensors=int(rng.integers(4, 10)),
            period_s=int(rng.choice([30, 60, 120, 300] if layout == "continuous" else [15, 30, 30, 60])),
            layout=layout,
            cycle_min=[(15, 10, 15, 20), (15, 10, 15, 20), (8, 7, 10, 5), (10, 20, 30, 0)][rng.integers(4)],
            unit=str(rng.choice(["kohm", "volts"])),
            law=str(rng.choice(["pooled", "separate", "saturating"])),
            supply_v=float(rng.choice([3.3, 5, 5, 5, 10])),
            noise=rng.uniform(0.002, 0.015),
            drift=rng.uniform(0.01, 0.08),
            drying=rng.uniform(0, 0.8),
            filter_leak=max(0, rng.uniform(-0.1, 0.15)),
            barn_share=rng.uniform(0.2, 0.9),
        )

    def phases(self, time_s: Array) -> Array:
        if self.layout == "continuous":
            return np.full(len(time_s), "sample")
        ends_s = 60 * np.cumsum(self.cycle_min)
        return np.array(CYCLE)[np.searchsorted(ends_s, time_s % ends_s[-1], side="right")]


def read(
    nose: Nose,
    site: Site,
    barn: Conditions,
    time_s: Array,
    made: np.random.Generator,
    rng: np.random.Generator,
) -> Array:
    """Return the sensors' columns, then CLIMATE. `made` draws what is fixed in a rig, and `rng` the rest."""
    step_s = time_s[1] - time_s[0]
    valve = lag((nose.phases(time_s) == "sample").astype(float), made.uniform(5, 30) / step_s)
    climate = _chamber(nose, barn, valve, made)
    crop = barn.crop * valve[:, None]
    smoke = barn.smoke * (valve + (1 - valve) * nose.filter_leak)[:, None]
    columns = []
    for index in range(nose.sensors):
        fault = 0 if barn.fault_gases is None else barn.fault_gases[:, index] * valve
        level = _response(nose, site, crop, fault, smoke, made) * rng.lognormal(0, 0.05)
        level += _weather(climate, made)
        level = lag(level, made.uniform(15, 90) / step_s)
        level += 0.03 * (lag(level, made.uniform(600, 3000) / step_s) - level)  # gas that sticks to the walls
        level += _drift(nose, time_s, made, rng) + nose.noise * rng.standard_normal(len(time_s))
        columns.append(_output(nose, level, made))
    climate = lag(climate, made.uniform(10, 40) / step_s) + rng.normal(0, [0.08, 0.4, 0.1], climate.shape)
    return np.column_stack([*columns, climate.round(2)])


def _chamber(nose: Nose, barn: Conditions, valve: Array, made: np.random.Generator) -> Array:
    celsius = barn.outdoor_c + 3 + made.uniform(0, 0.2) * valve * (barn.barn_c - barn.outdoor_c)
    sampled = barn.outdoor_percent + nose.barn_share * (barn.barn_percent - barn.outdoor_percent)
    percent = valve * sampled + (1 - valve) * (1 - nose.drying) * barn.outdoor_percent
    return np.column_stack([celsius, percent, barn.hpa - made.uniform(0, 4) * valve])


def _response(
    nose: Nose, site: Site, crop: Array, fault: Array | float, smoke: Array, made: np.random.Generator
) -> Array:
    """Return the rise in log conductance."""
    gain = made.lognormal(0.5, 0.6)
    odour = crop @ (gain * made.lognormal(0, site.crop_variety, crop.shape[1])) + gain * fault
    fumes = smoke @ (gain * made.lognormal(0, 0.5) * made.lognormal(0, 0.4, smoke.shape[1]))
    power = made.uniform(0.4, 0.85)
    if nose.law == "pooled":
        return power * np.log1p(odour + fumes)
    if nose.law == "separate":
        return np.log1p(0.5 * odour.clip(0) ** (power + 0.15) + 0.5 * fumes.clip(0) ** (power + 0.15))
    return 3.5 * power * (odour + fumes) / (odour + fumes + 6)


def _weather(climate: Array, made: np.random.Generator) -> Array:
    """Some sensors follow relative humidity, and some a power of the vapour pressure."""
    celsius, percent, hpa = climate.T
    water = percent / 50 * np.exp(0.06 * (celsius - 25))
    warm, damp, curved = made.uniform(0.004, 0.025), made.uniform(0.1, 0.45), made.random()
    moisture = curved * np.log(water + 0.1) + (1 - curved) * (percent / 50 - 1)
    return warm * (celsius - 25) + damp * moisture + made.normal(0, 0.001) * (hpa - 1000)


def _drift(nose: Nose, time_s: Array, made: np.random.Generator, rng: np.random.Generator) -> Array:
    ageing = (made.normal() + 0.5 * rng.normal()) * time_s / time_s[-1]
    return rng.normal(0, 0.1) + nose.drift * (ageing + 0.25 * wander(rng, time_s / HOUR_S, 30))


def _output(nose: Nose, level: Array, made: np.random.Generator) -> Array:
    """A 12-bit converter reads the load resistor, whichever unit is logged."""
    clean_kohm, load_share = made.lognormal(3.4, 0.6), made.lognormal(-1.5, 0.5)
    share = np.round(4096 / (1 + np.exp(-level) / load_share)).clip(1, 4095) / 4096
    return share * nose.supply_v if nose.unit == "volts" else clean_kohm * load_share * (1 / share - 1)
