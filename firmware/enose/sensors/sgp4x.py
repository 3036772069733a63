"""Sensirion SGP40 and SGP41: raw signals in ticks, which follow the logarithm of a resistance."""

from enose.sensors import sensirion
from enose.sensors.sensirion import with_crc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.sensors import Reading

MEASURE_VOC, CONDITION, MEASURE_BOTH, HEATER_OFF = b"\x26\x0f", b"\x26\x12", b"\x26\x19", b"\x36\x15"
CONDITIONING_MS = 8000  # more than 10 s damages the NOx element


def climate_words(celsius: float, percent: float) -> bytes:
    shares = (percent / 100, (celsius + 45) / 175)
    return b"".join(with_crc(int(share * 65535 + 0.5)) for share in shares)


class Driver(sensirion.Driver):
    def start(self) -> None:
        super().start()
        self.started_ms = self.rig.clock.uptime_ms()

    def read(self) -> "list[list[Reading]]":
        climate = climate_words(self.setting("temperature"), self.setting("humidity"))
        if self.spec["driver"] == "sgp40":
            return [list(self.ask(MEASURE_VOC + climate, 30, 1))]
        # Conditioning goes on until the next command, so count the time until then too.
        if self.rig.clock.uptime_ms() + self.spec["every_ms"] - self.started_ms <= CONDITIONING_MS:
            return [[self.ask(CONDITION + climate_words(25, 50), 50, 1)[0], None]]
        return [list(self.ask(MEASURE_BOTH + climate, 50, 2))]

    def close(self) -> None:
        try:
            if self.bus:
                self.ask(HEATER_OFF, 1)
        finally:
            super().close()
