"""Bosch BME680. It cannot run a heater profile by itself, so each step is one forced measurement."""

from enose.sensors import bme688
from enose.sensors.bme688 import CONTROL, FIELD_BYTES, FIELDS, GAS_CONTROL, NEW, OVERSAMPLING, WAIT

FORCED, MEASURING = 1, 0x20
SPARE_MS = 20  # so that a step is done when its time is up
# Corrections in % for each range of the gas ADC.
SLOPES = (0, 0, 0, 0, 0, -1, 0, -0.8, 0, 0, -0.2, -0.5, 0, -1, 0, 0)
GAINS = (0, 0, 0, 0, 0.1, 0.7, 0, -0.8, -0.1, 0, 0, 0, 0, 0, 0, 0)


class Driver(bme688.Driver):
    flags_at = 14

    def run(self) -> None:
        for index, (_, count) in enumerate(self.steps):
            heat_ms = count * self.spec["time_base_ms"] - bme688.CLIMATE_MS - SPARE_MS
            self.put(WAIT + index, bme688.wait_code(heat_ms))
        self.force(0)

    def force(self, step: int) -> None:
        self.put(GAS_CONTROL, 0x90 | step)  # no standby, and gas measurements on
        self.put(CONTROL, OVERSAMPLING | FORCED)
        self.step = step
        length_ms = self.steps[step][1] * self.spec["time_base_ms"]
        self.due_ms = self.rig.clock.uptime_ms() + length_ms - self.spec["every_ms"] // 2

    def new_fields(self) -> list[bytes]:
        if self.rig.clock.uptime_ms() < self.due_ms:
            return []
        field = self.get(FIELDS, FIELD_BYTES)
        if field[0] & (NEW | MEASURING) != NEW:
            return []
        self.force((self.step + 1) % len(self.steps))
        return [field]

    def ohms(self, code: int, span: int) -> float:
        switching_error = self.g[-1] >> 4
        scale = (1340 + 5 * switching_error) * (1 + SLOPES[span] / 100)
        return 8e6 / ((1 + GAINS[span] / 100) * (1 << span) * ((code - 512) / scale + 1))
