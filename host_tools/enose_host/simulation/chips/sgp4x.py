"""The SGP40's and SGP41's commands."""

from enose.types import Table
from enose_host.simulation.chips import sensirion
from enose_host.simulation.chips.analog import Element

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose_host.simulation.rig import SimulatedHardware


class Chip(sensirion.Chip):
    def __init__(self, spec: Table, rig: "SimulatedHardware") -> None:
        super().__init__(spec, rig)
        self.voc, self.nox = Element("sgp voc", rig), Element("sgp nox", rig)

    def run(self, command: bytes) -> "tuple[int, tuple[float, ...]]":
        is_sgp41 = self.spec["driver"] == "sgp41"
        if command == b"\x36\x15":
            return 1, ()
        if command == b"\x20\x2f":
            return 1, (0x0240 if is_sgp41 else 0x3220,)
        if command == (b"\x26\x12" if is_sgp41 else b"\x26\x0f"):
            return 50 if is_sgp41 else 30, (self.ticks(self.voc, 30_000),)
        if command == b"\x26\x19" and is_sgp41:
            return 50, (self.ticks(self.voc, 30_000), self.ticks(self.nox, 16_000))
        raise sensirion.refuse()
