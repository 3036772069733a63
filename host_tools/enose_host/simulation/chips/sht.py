"""The SHT3x's and SHT4x's commands."""

from enose.sensors.sht import crc8
from enose_host.simulation.chips import Twin


class Chip(Twin):
    FAULTS = ("missing", "crc", "stuck", "impossible")
    ready_ms = None

    def write(self, address: int, data: bytes) -> None:
        self.acknowledge(address)
        command, takes_ms = (b"\x24\x00", 15) if self.spec["series"] == 3 else (b"\xfd", 9)
        if data != command:
            raise OSError(121, "Remote I/O error")
        self.ready_ms = self.rig.clock.uptime_ms() + takes_ms

    def read(self, address: int, count: int) -> bytes:
        self.acknowledge(address)
        if self.ready_ms is None or self.rig.clock.uptime_ms() < self.ready_ms:
            raise OSError(121, "Remote I/O error")
        self.ready_ms = None
        celsius, percent, _ = self.rig.climate()
        celsius = 130 if self.fault == "impossible" else celsius + self.rig.noise.normal(0.015)
        percent += self.rig.noise.normal(0.03)
        shares = ((celsius + 45) / 175, percent / 100 if self.spec["series"] == 3 else (percent + 6) / 125)
        words = [min(max(round(share * 65535), 0), 65535).to_bytes(2, "big") for share in shares]
        damage = self.fault == "crc"
        return b"".join(word + bytes([crc8(word) ^ damage]) for word in self.unless_stuck(words))[:count]
