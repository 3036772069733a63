"""What can go wrong with a crop: the gas that it then gives off, and how much each sensor feels that."""

from dataclasses import dataclass, replace

import numpy as np

from enose.errors import EnoseError
from enose_host.data.recording import Array
from enose_host.simulation.cure.barn import HOUR_S, Conditions, wander

UNIT_SPREAD = 0.3  # how far one sensor's sensitivity is from that of its type, as a logarithm


@dataclass(frozen=True)
class FaultType:
    """Each pair is a range, from which every fault draws its own value."""

    begins: tuple[float, float]  # as a share of the cure
    grows_h: tuple[float, float]  # until it has its full strength
    strength: tuple[float, float]  # for a sensor made for its gas, as a multiple of the mean odour
    sensitivities: tuple[float, ...]  # of nose.SENSORS: rough ranks from the gases that each is sold for
    damper_percent: float = 0  # what it adds to the barn's humidity
    warmer_c: float = 0


FAULTS = {
    # Bacteria break down protein in wet leaf, which gives ammonia, amines and sulphides.
    "rot": FaultType((0.1, 0.5), (2, 8), (3, 8), (1, 0.05, 0.1, 0.1, 0.8, 0.6, 0.2, 0.1, 0.2)),
    # Fungi grow more slowly, also on leaf that is half dry. They give heavy alcohols and ketones.
    "mould": FaultType((0.15, 0.65), (4, 10), (2, 6), (0.2, 0.05, 0.5, 0.2, 0.9, 0.3, 1, 0.8, 0.6)),
    # With the vents shut, living leaf runs out of oxygen. It gives ethanol, and the barn gets damper.
    "souring": FaultType((0.08, 0.4), (1, 5), (3, 8), (0.5, 0.15, 1, 0.6, 0.5, 0.4, 0.9, 0.6, 0.8), 6),
    # Too much heat chars dry leaf at once, which gives carbon monoxide, hydrogen and furans.
    "scorching": FaultType(
        (0.55, 0.85), (0.3, 2), (3, 8), (0.15, 0.7, 0.4, 1, 0.2, 0.4, 0.4, 0.3, 0.6), 0, 12
    ),
}


@dataclass(frozen=True)
class Fault:
    """One fault, which lasts from `begins_s` to the end of the cure."""

    type: FaultType
    begins_s: float
    grown: Array  # from 0 to 1, at each time step
    gases: Array  # (time steps, sensors), as a multiple of the mean odour

    def added_to(self, barn: Conditions) -> Conditions:
        return replace(
            barn,
            fault_gases=self.gases,
            barn_c=barn.barn_c + self.type.warmer_c * self.grown,
            barn_percent=(barn.barn_percent + self.type.damper_percent * self.grown).clip(max=99),
        )


def draw(name: str, time_s: Array, rng: np.random.Generator) -> Fault:
    """Draw a fault of one of the types in FAULTS. It grows along an S-shaped curve, and then wavers."""
    if name not in FAULTS:
        raise EnoseError(f"there is no fault '{name}': choose one of {', '.join(FAULTS)}")
    chosen, time_h = FAULTS[name], time_s / HOUR_S
    begins_h = rng.uniform(*chosen.begins) * time_h[-1]
    share = ((time_h - begins_h) / rng.uniform(*chosen.grows_h)).clip(0, 1)
    grown = share * share * (3 - 2 * share)
    gas = rng.uniform(*chosen.strength) * grown * np.exp(0.15 * wander(rng, time_h, 6))
    felt = chosen.sensitivities * rng.lognormal(0, UNIT_SPREAD, len(chosen.sensitivities))
    return Fault(chosen, begins_h * HOUR_S, grown, np.outer(gas, felt))
