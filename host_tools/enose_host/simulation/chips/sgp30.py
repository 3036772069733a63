"""The SGP30's commands."""

from enose.types import Table
from enose_host.simulation.chips import sensirion
from enose_host.simulation.chips.analog import Element

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose_host.simulation.rig import SimulatedHardware


class Chip(sensirion.Chip):
    started_ms: "int | None" = None

    def __init__(self, spec: Table, rig: "SimulatedHardware") -> None:
        super().__init__(spec, rig)
        self.hydrogen, self.ethanol = Element("sgp h2", rig), Element("sgp ethanol", rig)

    def run(self, command: bytes) -> "tuple[int, tuple[float, ...]]":
        now_ms = self.rig.clock.uptime_ms()
        if command == b"\x20\x2f":
            return 10, (0x0022,)
        if command == b"\x20\x03":
            self.started_ms = now_ms
            return 10, ()
        if command == b"\x20\x08" and self.started_ms is not None:
            dose = sum(self.rig.gases()) if now_ms - self.started_ms > 15_000 else 0
            return 12, (400 + 150 * dose, 200 * dose)
        if command == b"\x20\x50":
            return 25, (self.ticks(self.hydrogen, 13_500), self.ticks(self.ethanol, 18_500))
        raise sensirion.refuse()
