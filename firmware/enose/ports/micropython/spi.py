"""A chip on a board's SPI bus."""

import machine


class Bus:
    def __init__(self, settings: dict[str, int], device: dict[str, int]) -> None:
        pins = {name: machine.Pin(settings[name]) for name in ("sck", "mosi", "miso")}
        self.bus = machine.SPI(settings["number"], baudrate=settings["hertz"], polarity=0, phase=0, **pins)
        self.select = machine.Pin(device["chip_select"], machine.Pin.OUT, value=1)

    def transfer(self, data: bytes) -> bytearray:
        reply = bytearray(len(data))
        self.select.value(0)
        try:
            self.bus.write_readinto(data, reply)
        finally:
            self.select.value(1)
        return reply

    def close(self) -> None:
        """Do nothing, because other chips share the bus."""
