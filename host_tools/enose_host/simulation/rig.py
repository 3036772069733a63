"""Simulated hardware. It has a simulated chip for each chip of a board, which the real drivers talk to.

This and all that it imports keep to MicroPython's subset, so that a flashed tree can run on them.
"""

from enose.errors import EnoseError
from enose.types import Table
from enose_host.simulation import buses
from enose_host.simulation.air import Air, Chamber
from enose_host.simulation.random_source import RandomSource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from enose.interfaces import Clock

SUPPLY_V = 5.05
OTHER_TWINS = {"bme680": "bme688", "bme690": "bme688", "serial": "arduino"}
SHARED_BUSES = {"i2c": buses.I2cBus, "modbus": buses.Rs485Line, "onewire": buses.OneWireBus}


class SimulatedHardware:
    """`seed` is the day: it sets the weather, the background air and how far each sensor has drifted."""

    def __init__(
        self, config: Table, clock: "Clock", seed: int = 0, air: "Air | None" = None, take: object = 0
    ) -> None:
        self.config, self.clock, self.day = config, clock, seed
        self.air = air or Air(seed, take=take)
        self.noise = RandomSource("noise", seed, take)
        self.chamber = Chamber(self.air, clock.uptime_ms())
        self.started_ms = self.presented_ms = clock.uptime_ms()
        self.adcs = {name: self.twin(spec) for name, spec in config["adcs"].items()}
        self.sensors = {s["name"]: self.twin(s) for s in config["sensors"] if "bus" in s or "adc" in s}
        self.muxes: Table = {}
        for spec in list(config["adcs"].values()) + config["sensors"]:
            if "mux_port" in spec:
                mux = {
                    "driver": "mux",
                    "module": "tca9548a",
                    "bus": spec["bus"],
                    "address": spec["mux_address"],
                }
                self.muxes[f"{spec['bus']}.mux{spec['mux_address']:x}"] = self.twin(mux)

    def parts(self) -> "list[tuple[str, Any]]":
        return list(self.adcs.items()) + list(self.sensors.items()) + list(self.muxes.items())

    def twin(self, spec: Table) -> "Any":
        module = "analog" if "adc" in spec else OTHER_TWINS.get(spec["driver"]) or spec["module"]
        return __import__("enose_host.simulation.chips." + module, None, None, ["Chip"]).Chip(spec, self)

    def open(self, device: Table) -> object:
        twins = [twin for _, twin in self.parts() if twin.spec.get("bus") == device["bus"]]
        shared = SHARED_BUSES.get(device.get("driver", "")) or SHARED_BUSES.get(
            self.config["buses"][device["bus"]]["type"]
        )
        if shared:
            return shared(twins)
        for twin in twins:
            if twin.spec == device:
                return twin.open()
        raise OSError(19, "No such device")

    def switch(self, name: str, on: bool) -> None:
        """Switch the valve or the pump. Without a valve, a person is taken to present the smell on time."""
        self.gases()
        if name == "valve" and on and not self.chamber.valve:
            self.air.present()
            self.presented_ms = self.clock.uptime_ms()
        setattr(self.chamber, name, on)

    def close(self) -> None:
        self.switch("valve", False)
        self.switch("pump", False)

    def gases(self) -> list[float]:
        now_ms, cycle = self.clock.uptime_ms(), self.config["cycle"]
        gases = self.chamber.gases(now_ms)
        overdue = now_ms - self.presented_ms >= cycle["sample_ms"]
        if overdue and self.chamber.valve and cycle["mode"] == "continuous":
            self.air.present()
            self.presented_ms += cycle["sample_ms"]
        return gases

    def climate(self) -> tuple[float, float, float]:
        return self.air.climate(self.clock.uptime_ms())

    def supply_v(self) -> float:
        return SUPPLY_V - (0.04 if self.chamber.pump else 0) - (0.03 if self.chamber.valve else 0)

    def fail(self, name: str, fault: "str | None") -> None:
        """Give a sensor or an ADC one of its twin's FAULTS, or repair it with None."""
        twin = self.sensors.get(name) or self.adcs.get(name) or self.muxes.get(name)
        if not twin:
            names = ", ".join(name for name, _ in self.parts())
            raise EnoseError(f"there is no part '{name}' to fail; there are {names}")
        if fault and fault not in twin.FAULTS:
            raise EnoseError(f"{name} cannot be '{fault}'; it can be {', '.join(twin.FAULTS)}")
        twin.fault = fault
