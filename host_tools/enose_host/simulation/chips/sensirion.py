"""What Sensirion's chips share: a command, a wait, and then words that each have a CRC."""

from math import log

from enose.sensors.sensirion import crc8
from enose_host.simulation.chips import Twin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from enose_host.simulation.chips.analog import Element


def refuse() -> OSError:
    return OSError(121, "Remote I/O error")


class Chip(Twin):
    FAULTS: tuple[str, ...] = ("missing", "busy", "crc")
    ready_ms = 0
    words: "Sequence[float]" = ()

    def run(self, command: bytes) -> "tuple[int, Sequence[float]]":
        """Return how many ms a command takes, and the words of its reply. Raises `refuse()`."""
        raise NotImplementedError

    def write(self, address: int, data: bytes) -> None:
        self.acknowledge(address)
        damaged = any(crc8(data[at : at + 2]) != data[at + 2] for at in range(2, len(data) - 2, 3))
        if damaged or self.rig.clock.uptime_ms() < self.ready_ms:
            raise refuse()
        takes_ms, self.words = self.run(data[:2])
        self.ready_ms = self.rig.clock.uptime_ms() + takes_ms

    def read(self, address: int, count: int, register: "int | None" = None) -> bytes:
        self.acknowledge(address)
        if not self.words or self.fault == "busy" or self.rig.clock.uptime_ms() < self.ready_ms:
            raise refuse()
        words = [min(max(round(word), 0), 65535).to_bytes(2, "big") for word in self.words]
        self.words = ()
        data = b"".join(word + bytes([crc8(word) ^ (self.fault == "crc")]) for word in words)
        return (data + b"\xff" * count)[:count]

    def ticks(self, element: "Element", clean: int) -> float:
        """Return a raw signal, which follows the logarithm of the element's resistance."""
        return clean + 1500 * log(element.ohms() / element.clean_ohms) + self.rig.noise.normal(4)
