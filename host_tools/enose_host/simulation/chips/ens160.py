"""The ENS160's registers."""

from math import log
from struct import pack

from enose.sensors.ens160 import checksum
from enose.types import Table
from enose_host.simulation.chips import Twin
from enose_host.simulation.chips.analog import Element

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose_host.simulation.rig import SimulatedHardware

PERIOD_MS = 1000


class Chip(Twin):
    FAULTS = ("missing", "busy", "crc", "error")
    started_ms: "int | None" = None
    read_ms = total = 0
    warm_up_ms = 180_000

    def __init__(self, spec: Table, rig: "SimulatedHardware") -> None:
        super().__init__(spec, rig)
        self.elements = [Element(f"ens {number}", rig) for number in range(4)]

    def write(self, address: int, data: bytes) -> None:
        self.acknowledge(address)
        if data[0] == 0x10:
            self.read_ms = self.rig.clock.uptime_ms()
            self.started_ms = self.read_ms if data[1] == 2 else None

    def read(self, address: int, count: int, register: int = 0) -> bytes:
        self.acknowledge(address)
        if register == 0x38:
            return bytes([self.total])
        readers = {0x20: self.status, 0x48: self.resistances}
        data = (readers[register]() if register in readers else b"\x60\x01")[:count]
        self.total = checksum(self.total, data) ^ (self.fault == "crc")
        return data

    def status(self) -> bytes:
        now_ms = self.rig.clock.uptime_ms()
        if self.started_ms is None or self.fault == "error":
            return pack("<BBHH", 0x40 if self.fault == "error" else 0, 0, 0, 0)
        is_new = now_ms // PERIOD_MS > self.read_ms // PERIOD_MS and self.fault != "busy"
        status = 0x80 | (4 if now_ms - self.started_ms < self.warm_up_ms else 0) | (3 if is_new else 0)
        dose = sum(self.rig.gases())
        return pack("<BBHH", status, 1, round(200 * dose), round(400 + 150 * dose))

    def resistances(self) -> bytes:
        self.read_ms = self.rig.clock.uptime_ms()
        ohms = [element.ohms() * self.rig.noise.factor(0.002) for element in self.elements]
        return pack("<HHHH", *[round(2048 * log(one) / log(2)) for one in ohms])
