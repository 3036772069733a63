"""An Arduino that prints its gas sensors' codes. Opening its port resets it."""

from enose.types import Table
from enose_host.simulation.chips import lines
from enose_host.simulation.chips.analog import channel_elements, channel_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose_host.simulation.rig import SimulatedHardware


class Chip(lines.Chip):
    boot_ms = 1500

    def __init__(self, spec: Table, rig: "SimulatedHardware") -> None:
        super().__init__(spec, rig)
        self.elements = channel_elements(self)

    def open(self) -> "Chip":
        self.plugged()
        self.sent_ms, self.buffer = self.rig.clock.uptime_ms() + self.boot_ms - self.line_ms, b""
        return self

    def measure(self) -> dict[str, str]:
        values = [channel_value(self, index, element) for index, element in enumerate(self.elements)]
        return {name: f"{values[index]:.2f}" for index, name in enumerate(self.spec["wanted"])}
