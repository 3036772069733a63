"""Sensirion SGP30: its two raw signals, and its own estimates of TVOC and equivalent CO2."""

from enose.sensors import Fault, sensirion

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.sensors import Reading

FEATURES, INITIALISE, MEASURE_AIR, MEASURE_RAW = b"\x20\x2f", b"\x20\x03", b"\x20\x08", b"\x20\x50"
SETTLING_MS = 15_000  # until then, the estimates are fixed at 0 ppb and 400 ppm


class Driver(sensirion.Driver):
    def start(self) -> None:
        super().start()
        if self.ask(FEATURES, 10, 1)[0] >> 12:
            raise Fault("the chip is not an SGP30")
        self.ask(INITIALISE, 10)
        self.started_ms = self.rig.clock.uptime_ms()

    def read(self) -> "list[list[Reading]]":
        eco2, tvoc = self.ask(MEASURE_AIR, 12, 2)
        hydrogen, ethanol = self.ask(MEASURE_RAW, 25, 2)
        self.raw = (hydrogen, ethanol, None, None)  # in clean air, the estimates rest at their lowest
        if self.rig.clock.uptime_ms() - self.started_ms <= SETTLING_MS:
            return [[hydrogen, ethanol, None, None]]
        return [[hydrogen, ethanol, tvoc, eco2]]
