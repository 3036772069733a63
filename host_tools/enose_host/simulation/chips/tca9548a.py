"""The TCA9548A's one register, which has a bit for each port."""

from enose_host.simulation.chips import Twin


class Chip(Twin):
    FAULTS = ("missing",)
    ports = 0

    def write(self, address: int, data: bytes) -> None:
        self.acknowledge(address)
        self.ports = data[-1]

    def read(self, address: int, count: int, register: "int | None" = None) -> bytes:
        self.acknowledge(address)
        return bytes([self.ports] * count)
