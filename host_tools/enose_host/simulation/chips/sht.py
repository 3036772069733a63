"""The SHT3x's and SHT4x's commands."""

from enose_host.simulation.chips import sensirion

# For each series: the commands that measure and that identify the chip, and the first one's time.
SERIES = {3: (b"\x24\x00", b"\xf3\x2d", 15), 4: (b"\xfd", b"\x89", 9)}


class Chip(sensirion.Chip):
    FAULTS = ("missing", "busy", "crc", "stuck", "impossible")

    def run(self, command: bytes) -> "tuple[int, tuple[float, ...]]":
        measure, identify, takes_ms = SERIES[self.spec["series"]]
        if command == identify:
            return 1, (0x8010, 0x1234)
        if command != measure:
            raise sensirion.refuse()
        celsius, percent, _ = self.rig.climate()
        celsius = 130 if self.fault == "impossible" else celsius + self.rig.noise.normal(0.015)
        percent += self.rig.noise.normal(0.03)
        shares = ((celsius + 45) / 175, percent / 100 if self.spec["series"] == 3 else (percent + 6) / 125)
        return takes_ms, self.unless_stuck(tuple(share * 65535 for share in shares))
