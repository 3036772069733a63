"""Sensirion SHT3x and SHT4x: temperature and humidity on I2C."""

from enose.sensors import Fault, Sensor
from enose.sensors.humidity import clamped

# Command, wait in ms, and humidity's span and offset. A Pi fails at clock stretching, so neither uses it.
SERIES = {3: (b"\x24\x00", 16, 100, 0), 4: (b"\xfd", 10, 125, -6)}


def crc8(data: bytes) -> int:
    crc = 0xFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc << 1 ^ 0x131 if crc & 0x80 else crc << 1
    return crc


class Driver(Sensor):
    def read(self) -> list[list[float]]:
        command, wait_ms, span, offset = SERIES[self.spec["series"]]
        self.bus.write(self.spec["address"], command)
        self.rig.clock.sleep_ms(wait_ms)
        data = self.bus.read(self.spec["address"], 6)
        if crc8(data[:2]) != data[2] or crc8(data[3:5]) != data[5]:
            raise Fault("failed CRC. Shorten the I2C wires, or keep them away from the pump's")
        temperature, humidity = self.raw = (data[0] << 8 | data[1], data[3] << 8 | data[4])
        return [[175 * temperature / 65535 - 45, clamped(span * humidity / 65535 + offset)]]
