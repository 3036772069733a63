"""The commands of the Grove multichannel gas sensor v2."""

from enose.types import Table
from enose_host.simulation.chips import Twin
from enose_host.simulation.chips.analog import Element

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose_host.simulation.rig import SimulatedHardware

LOAD_OHMS = 10_000


class Chip(Twin):
    FAULTS = ("missing", "busy", "garbage")
    heated = False
    code = 0

    def __init__(self, spec: Table, rig: "SimulatedHardware") -> None:
        super().__init__(spec, rig)
        self.elements = {number: Element(f"grove {number}", rig) for number in (1, 3, 5, 7)}

    def write(self, address: int, data: bytes) -> None:
        self.acknowledge(address)
        if self.fault == "busy":  # its processor holds the clock line
            raise OSError(110, "Connection timed out")
        if data[0] in self.elements and self.heated:
            share = LOAD_OHMS / (LOAD_OHMS + self.elements[data[0]].ohms())
            self.code = round(1023 * share + self.rig.noise.normal(0.7))
        self.heated = data[0] == 0xFE or (self.heated and data[0] != 0xFF)

    def read(self, address: int, count: int, register: "int | None" = None) -> bytes:
        self.acknowledge(address)
        return b"\xff" * count if self.fault == "garbage" else max(self.code, 0).to_bytes(4, "little")[:count]
