"""The SCD4x's commands. While it measures, it refuses most of them."""

from enose_host.simulation.chips import sensirion

PERIOD_MS = 5000


class Chip(sensirion.Chip):
    FAULTS = ("missing", "busy", "crc", "reset")
    due_ms: "int | None" = None  # of the next measurement; None while idle

    def run(self, command: bytes) -> "tuple[int, tuple[float, ...]]":
        now_ms = self.rig.clock.uptime_ms()
        if command == b"\x3f\x86" or self.fault == "reset":
            self.due_ms = None
        if command == b"\x3f\x86":
            return 500, ()
        if command == b"\x21\xb1" and self.due_ms is None:
            self.due_ms = now_ms + PERIOD_MS
            return 0, ()
        if command == b"\xe4\xb8":
            return 1, (0x8006 if self.due_ms is not None and now_ms >= self.due_ms else 0x8000,)
        if command == b"\xec\x05" and self.due_ms is not None and now_ms >= self.due_ms:
            self.due_ms += ((now_ms - self.due_ms) // PERIOD_MS + 1) * PERIOD_MS
            return 1, self.measure()
        raise sensirion.refuse()

    def measure(self) -> tuple[float, float, float]:
        celsius, percent, _ = self.rig.climate()
        noise = self.rig.noise.normal
        co2 = 430 + 120 * self.rig.gases()[-1] + noise(5)  # of the made-up gases, only smoke brings CO2
        return co2, (celsius + noise(0.02) + 45) / 175 * 65535, (percent + noise(0.05)) / 100 * 65535
