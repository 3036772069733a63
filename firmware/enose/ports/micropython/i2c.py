"""A board's I2C bus."""

import machine


class Bus:
    def __init__(self, settings: dict[str, int], device: dict[str, int]) -> None:
        sda, scl = machine.Pin(settings["sda"]), machine.Pin(settings["scl"])
        self.bus = machine.I2C(settings["number"], sda=sda, scl=scl, freq=settings["hertz"])

    def write(self, address: int, data: bytes) -> None:
        self.bus.writeto(address, data)

    def read(self, address: int, count: int, register: "int | None" = None) -> bytes:
        if register is None:
            return self.bus.readfrom(address, count)
        return self.bus.readfrom_mem(address, register, count)

    def close(self) -> None:
        """Do nothing, because other chips share the bus."""
