"""The DS18B20's conversion and scratchpad."""

from binascii import crc32

from enose.sensors.ds18b20 import crc8
from enose_host.simulation.chips import Twin
from enose_host.simulation.chips.analog import probe_celsius

CONVERSION_MS = 750
POWER_ON = 0x0550


class Chip(Twin):
    FAULTS = ("missing", "busy", "crc", "reset")
    ready_ms = 0

    @property
    def id(self) -> str:
        return self.spec["id"] or f"28-{crc32(self.spec['name'].encode()):012x}"

    def convert(self) -> None:
        self.ready_ms = self.rig.clock.uptime_ms() + CONVERSION_MS

    def scratchpad(self) -> "bytes | None":
        if self.fault in ("missing", "busy"):
            return b"\xff" * 9 if self.fault == "missing" else None
        code = round(16 * (probe_celsius(self) + self.rig.noise.normal(0.02))) & 0xFFFF
        count = 16 - (code & 15)
        if self.fault == "reset" or self.rig.clock.uptime_ms() < self.ready_ms:
            code, count = POWER_ON, 0x0C
        data = bytes((code & 255, code >> 8, 0x4B, 0x46, 0x7F, 0xFF, count, 0x10))
        return data + bytes([crc8(data) ^ (self.fault == "crc")])
