"""Bosch BME690. It scans as the BME688 does, and differs in the calibration of its climate."""

from struct import unpack

from enose.sensors import bme688


def signed_12(value: int) -> int:
    return (value ^ 0x800) - 0x800


class Driver(bme688.Driver):
    def calibrate(self, first: bytes, second: bytes, third: bytes) -> None:
        super().calibrate(first, second, third)  # the heater's part is the same
        t2, t3, _, p5, p6, p7, p8, p1, p2, p3, p4, _, p9, p10, p11 = unpack("<HbBhhbbHHbbHhbb", first[:22])
        a, b, c, h2, h4, h3, h6, _, t1 = unpack("<BBBbbBBBH", second[:10])
        self.t = (t1, t2, t3)
        self.p = (p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11)
        self.h = (signed_12(c << 4 | b & 15), h2, h3, h4, signed_12(a << 4 | b >> 4), h6)

    def celsius(self, raw: int) -> float:
        t1, t2, t3 = self.t
        d = (raw - (t1 << 8)) / 2.0**24
        return d * t2 / 64 + d * d * t3

    def pascals(self, raw: int, celsius: float) -> float:
        p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11 = self.p
        t, r = celsius, raw / 2.0**24
        offset = p1 * 8 + t * (p2 / 64 + t * (p3 / 256 + t * p4 / 32768))
        gain = (p5 - 16384) * 16 + t * ((p6 - 16384) / 32 + t * (p7 / 256 + t * p8 / 8192))
        return offset + r * (gain + r * (p9 + p10 * t + r * p11 * 128))

    def percent(self, raw: int, celsius: float) -> float:
        h1, h2, h3, h4, h5, h6 = self.h
        v = celsius * 5120 - 76800
        k = h4 * v / 2.0**26
        h = (raw - 64 * h1 - h2 * v / 16384) * h5 / 65536 * (1 + k + k * h3 * v / 2.0**26)
        return h * (1 - h6 * h / 2.0**19)
