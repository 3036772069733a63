"""Sensirion SCD40 and SCD41: CO2 in ppm, temperature and humidity, once in 5 s."""

from enose.sensors import sensirion

STOP, START, READY, FETCH = b"\x3f\x86", b"\x21\xb1", b"\xe4\xb8", b"\xec\x05"
STOP_MS = 500


class Driver(sensirion.Driver):
    trouble = "the SCD4x has stopped measuring. Check that its supply can give 200 mA"

    def start(self) -> None:
        super().start()
        self.ask(STOP, 0)  # a chip that is still measuring refuses START
        self.stopped_ms: int | None = self.rig.clock.uptime_ms()

    def read(self) -> list[list[float]]:
        if self.stopped_ms is not None:
            if self.rig.clock.uptime_ms() - self.stopped_ms >= STOP_MS:
                self.ask(START, 0)
                self.stopped_ms = None
            return []
        if not self.ask(READY, 1, 1)[0] & 0x7FF:
            return []
        co2, temperature, humidity = self.raw = self.ask(FETCH, 1, 3)
        return [[co2, 175 * temperature / 65535 - 45, 100 * humidity / 65535]] if co2 else []  # 0 is invalid
