"""Simulated chips. Each driver has a module of its name with a class `Chip`. Analog sensors share one."""

from enose.types import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from enose_host.simulation.rig import SimulatedHardware


class Twin:
    """The base of all simulated chips. It behaves as the real chip does on its bus."""

    FAULTS: tuple[str, ...] = ()
    fault: "str | None" = None
    held: "Any" = None

    def __init__(self, spec: Table, rig: "SimulatedHardware") -> None:
        self.spec, self.rig = spec, rig

    def open(self) -> object:
        """Return what the driver uses as its bus."""
        return self

    def close(self) -> None:
        pass

    def acknowledge(self, address: int) -> None:
        if self.fault == "missing" or address != self.spec["address"]:
            raise OSError(121, "Remote I/O error")

    def unless_stuck(self, value: "Any") -> "Any":
        if self.fault != "stuck" or self.held is None:
            self.held = value
        return self.held

    def pin_volts(self, number: int) -> float:
        """Return the voltage at one input of an ADC."""
        for twin in self.rig.sensors.values():
            if twin.spec.get("input") == number and self.rig.adcs[twin.spec["adc"]] is self:
                return twin.volts()
        return 0.0
