"""Buses and outputs on Linux: smbus2, spidev, pyserial and gpiozero."""

from importlib import import_module
from typing import Any

from enose.ports.linux.gpio import open_output


class I2c:
    def __init__(self, settings: dict[str, Any], device: dict[str, Any]) -> None:
        import smbus2

        self.message = smbus2.i2c_msg
        self.bus = smbus2.SMBus(settings["number"])
        self.close = self.bus.close

    def write(self, address: int, data: bytes) -> None:
        self.bus.i2c_rdwr(self.message.write(address, data))

    def read(self, address: int, count: int, register: int | None = None) -> bytes:
        reply = self.message.read(address, count)
        ask = [] if register is None else [self.message.write(address, [register])]
        self.bus.i2c_rdwr(*ask, reply)
        return bytes(reply)


class Spi:
    def __init__(self, settings: dict[str, Any], device: dict[str, Any]) -> None:
        import spidev

        self.bus = spidev.SpiDev()
        self.bus.open(settings["number"], device["chip_select"])
        self.bus.mode, self.bus.max_speed_hz = 0, settings["hertz"]
        self.close = self.bus.close

    def transfer(self, data: bytes) -> bytes:
        return bytes(self.bus.xfer2(list(data)))


class Serial:
    def __init__(self, settings: dict[str, Any], device: dict[str, Any]) -> None:
        import termios

        import serial

        bits, parity, stop = settings["framing"]
        options = {"timeout": 0, "write_timeout": 0.1, "exclusive": True}
        try:
            self.port = serial.Serial(
                settings["port"], settings["baud"], int(bits), parity, int(stop), **options
            )
        except (ValueError, termios.error) as error:  # the adapter refuses the settings, or has just gone
            raise OSError(str(error)) from None
        self.write, self.close = self.port.write, self.port.close

    def read(self) -> bytes:
        return self.port.read(4096)


BUSES = {"i2c": I2c, "spi": Spi, "serial": Serial}


class Hardware:
    """Outputs are off from the start, and again after `close`."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.buses = config["buses"]
        self.outputs = {name: open_output(name, **output) for name, output in config["outputs"].items()}

    def open(self, device: dict[str, Any]) -> Any:
        """Open a device's bus. A type that is not in BUSES is a module here, with a class `Bus`."""
        settings = self.buses[device["bus"]]
        kind = BUSES.get(settings["type"]) or import_module(f"{__package__}.{settings['type']}").Bus
        return kind(settings, device)

    def switch(self, name: str, on: bool) -> None:
        if name in self.outputs:
            output = self.outputs[name]
            (output.on if on else output.off)()

    def close(self) -> None:
        while self.outputs:
            _, output = self.outputs.popitem()
            output.off()
            output.close()
