"""Sensirion SHT3x and SHT4x: temperature and humidity on I2C."""

from enose.sensors import sensirion
from enose.sensors.humidity import clamped

# Command, wait in ms, and humidity's span and offset. A Pi fails at clock stretching, so neither uses it.
SERIES = {3: (b"\x24\x00", 16, 100, 0), 4: (b"\xfd", 10, 125, -6)}


class Driver(sensirion.Driver):
    def read(self) -> list[list[float]]:
        command, wait_ms, span, offset = SERIES[self.spec["series"]]
        temperature, humidity = self.raw = self.ask(command, wait_ms, 2)
        return [[175 * temperature / 65535 - 45, clamped(span * humidity / 65535 + offset)]]
