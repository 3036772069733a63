"""The ADS1115's registers."""

from enose_host.simulation.chips import Twin

FULL_SCALE_V = (6.144, 4.096, 2.048, 1.024, 0.512, 0.256, 0.256, 0.256)
RATES = (8, 16, 32, 64, 128, 250, 475, 860)
POWER_ON = 0x0583


class Chip(Twin):
    FAULTS = ("missing", "busy", "reset")
    config, result, pending, ready_ms = POWER_ON, 0, 0, 0.0

    def write(self, address: int, data: bytes) -> None:
        self.acknowledge(address)
        if len(data) < 3:
            return
        word = data[1] << 8 | data[2]
        if data[0] != 1 or self.fault == "reset":
            self.config = POWER_ON
            return
        self.config = word & 0x7FFF
        if word & 0x8000 and self.rig.clock.uptime_ms() >= self.ready_ms:  # a busy chip ignores a start
            volts = min(self.pin_volts((word >> 12 & 7) - 4), self.spec["supply_volts"] + 0.3)
            self.pending = min(round(volts / FULL_SCALE_V[word >> 9 & 7] * 32768), 32767) & 0xFFFF
            self.ready_ms = self.rig.clock.uptime_ms() + 1000 / RATES[word >> 5 & 7]

    def read(self, address: int, count: int, register: int) -> bytes:
        self.acknowledge(address)
        if register > 1:
            return b"\x80\x00" if register == 2 else b"\x7f\xff"  # the comparator's thresholds
        idle = self.fault != "busy" and self.rig.clock.uptime_ms() >= self.ready_ms
        if idle:
            self.result = self.pending
        return (self.config | idle << 15 if register else self.result).to_bytes(2, "big")
