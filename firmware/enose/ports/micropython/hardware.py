"""Buses and outputs on a MicroPython board."""

import machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Hardware:
    """Outputs are off from the start, and again after `close`."""

    def __init__(self, config: "dict[str, Any]") -> None:
        self.buses = config["buses"]
        self.outputs = {
            name: (machine.Pin(out["pin"], machine.Pin.OUT, value=out["active_low"]), out["active_low"])
            for name, out in config["outputs"].items()
        }

    def open(self, device: "dict[str, Any]") -> "Any":
        """Open a device's bus. Each type of bus has its own module, so unused types take no memory."""
        settings = self.buses[device["bus"]]
        module = __import__("enose.ports.micropython." + settings["type"], None, None, ["Bus"])
        try:
            return module.Bus(settings, device)
        except ValueError as error:  # pins that this bus cannot use
            raise OSError(str(error))

    def switch(self, name: str, on: bool) -> None:
        if name in self.outputs:
            pin, active_low = self.outputs[name]
            pin.value(on != active_low)

    def close(self) -> None:
        for name in self.outputs:
            self.switch(name, False)
