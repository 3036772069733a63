"""The 12-bit ADC of a Pico."""

from enose_host.simulation.chips import Twin

REFERENCE_V = 3.3
NOISE_V = 0.002


class Chip(Twin):
    def sample(self, pin: int) -> tuple[int, float]:
        volts = self.pin_volts(pin) + self.rig.noise.normal(NOISE_V)
        code = min(max(int(volts / REFERENCE_V * 4096), 0), 4095)
        return code << 4 | code >> 8, code * REFERENCE_V / 4095
