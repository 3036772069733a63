"""The BME280's registers. Raw values are found by inverting the data sheet's integer compensation."""

from struct import pack

from enose_host.simulation.chips import Twin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

T1, T2, T3 = 27504, 26435, -1000
P1, P2, P3, P4, P5, P6, P7, P8, P9 = 36477, -10685, 3024, 2855, 140, -7, 15500, -14600, 6000
H1, H2, H3, H4, H5, H6 = 75, 362, 0, 313, 50, 30
CONSTANTS = {
    0xD0: b"\x60",
    0x88: pack("<HhhHhhhhhhhhBB", T1, T2, T3, P1, P2, P3, P4, P5, P6, P7, P8, P9, 0, H1),
    0xE1: pack("<hBBBBb", H2, H3, H4 >> 4, H4 & 15 | (H5 & 15) << 4, H5 >> 4, H6),
}
SKIPPED = (0x80000, 0x80000, 0x8000)


def fine_of(raw: int) -> int:
    return (((raw >> 3) - 2 * T1) * T2 >> 11) + ((((raw >> 4) - T1) ** 2 >> 12) * T3 >> 14)


def pascals_of(raw: int, fine: int) -> float:
    a = fine - 128000
    offset = a * a * P6 + (a * P5 << 17) + (P4 << 35)
    scale = ((1 << 47) + (a * a * P3 >> 8) + (a * P2 << 12)) * P1 >> 33
    p = ((1048576 - raw << 31) - offset) * 3125 // scale
    return ((p + (P9 * (p >> 13) ** 2 >> 25) + (P8 * p >> 19) >> 8) + (P7 << 4)) / 256


def percent_of(raw: int, fine: int) -> float:
    v = fine - 76800
    gain = (((v * H6 >> 10) * ((v * H3 >> 11) + 32768) >> 10) + 2097152) * H2 + 8192 >> 14
    h = ((raw << 14) - (H4 << 20) - H5 * v + 16384 >> 15) * gain
    return (h - (((h >> 15) ** 2 >> 7) * H1 >> 4) >> 12) / 1024


def invert(function: "Callable[[int], float]", wanted: float, low: int, high: int) -> int:
    """Find the raw value that gives `wanted`. The curves are nearly straight, so four steps are enough."""
    slope, raw = (function(high) - function(low)) / (high - low), low
    for _ in range(4):
        raw += round((wanted - function(raw)) / slope)
    return raw


class Chip(Twin):
    FAULTS = ("missing", "stuck", "impossible", "reset", "busy")
    data = before = SKIPPED
    humidity_on = False
    ready_ms = 0

    def write(self, address: int, data: bytes) -> None:
        self.acknowledge(address)
        if len(data) < 2:
            return
        register, value = data
        if (register, value) == (0xE0, 0xB6) or self.fault == "reset":
            self.data, self.humidity_on = SKIPPED, False
        elif register == 0xF2:
            self.humidity_on = bool(value & 7)
        elif register == 0xF4 and value & 3:
            self.before, self.data = self.data, self.unless_stuck(self.measure())
            self.ready_ms = self.rig.clock.uptime_ms() + 8

    def measure(self) -> tuple[int, int, int]:
        celsius, percent, hpa = self.rig.climate()
        noise = self.rig.noise.normal
        celsius = 150 if self.fault == "impossible" else celsius + noise(0.005)
        temperature = invert(fine_of, celsius * 5120, 400_000, 700_000)
        fine = fine_of(temperature)
        pressure = invert(lambda raw: pascals_of(raw, fine), hpa * 100 + noise(3), 300_000, 500_000)
        humidity = invert(lambda raw: percent_of(raw, fine), percent + noise(0.02), 22_000, 38_000)
        return pressure, temperature, humidity if self.humidity_on else 0x8000

    def read(self, address: int, count: int, register: int = 0) -> bytes:
        self.acknowledge(address)
        busy = self.fault == "busy" or self.rig.clock.uptime_ms() < self.ready_ms
        if register == 0xF2:
            return bytes([self.humidity_on])
        if register == 0xF3:
            return b"\x08" if busy else b"\x00"
        if register == 0xF7:
            pressure, temperature, humidity = self.before if busy else self.data
            return (pressure << 44 | temperature << 20 | humidity).to_bytes(8, "big")[:count]
        return CONSTANTS.get(register, bytes(count))[:count]
