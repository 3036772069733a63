"""Bosch BME280: temperature, humidity and pressure on I2C, with one forced measurement for each reading."""

from struct import unpack

from enose.sensors import Fault, Sensor

CHIP_ID, RESET, HUMIDITY_CONTROL, STATUS, CONTROL, DATA = 0xD0, 0xE0, 0xF2, 0xF3, 0xF4, 0xF7
BUSY = 0x09  # measuring, or copying its calibration
SKIPPED, SKIPPED_HUMIDITY = 0x80000, 0x8000
MEASURE, MEASURE_MS = 0x25, 10
POLLS = 10


class Driver(Sensor):
    ready_ms = 0  # when the measurement that was requested ends

    def start(self) -> None:
        super().start()
        found = self.get(CHIP_ID, 1)[0]
        if found != 0x60:
            kind = "a BMP280, which has no humidity" if found == 0x58 else f"not a BME280 (id {found:#x})"
            raise Fault("the chip is " + kind)
        self.command(RESET, 0xB6, 2)
        numbers = unpack("<HhhHhhhhhhhhBB", self.get(0x88, 26))
        h2, h3, a, b, c, h6 = unpack("<hBbBbb", self.get(0xE1, 7))
        self.t, self.p = numbers[:3], numbers[3:12]
        self.h = (numbers[13], h2, h3, a * 16 + (b & 15), c * 16 + (b >> 4), h6)
        self.command(HUMIDITY_CONTROL, 1, 0)

    def request(self) -> None:
        try:
            self.bus.write(self.spec["address"], bytes((CONTROL, MEASURE)))
            self.ready_ms = self.rig.clock.uptime_ms() + MEASURE_MS
        except (Fault, OSError):
            self.ready_ms = 0  # `read` tries again, and reports the fault

    def read(self) -> list[list[float]]:
        ready_ms, self.ready_ms = self.ready_ms, 0
        if ready_ms:
            self.wait(ready_ms)
        else:
            self.command(CONTROL, MEASURE, MEASURE_MS)
        data = self.get(DATA, 8)
        pressure = data[0] << 12 | data[1] << 4 | data[2] >> 4
        temperature = data[3] << 12 | data[4] << 4 | data[5] >> 4
        humidity = data[6] << 8 | data[7]
        self.raw = (temperature, humidity, pressure)
        self.check_measured((temperature == SKIPPED) + (pressure == SKIPPED) + (humidity == SKIPPED_HUMIDITY))
        fine = self.fine(temperature)
        return [[fine / 5120, self.percent(humidity, fine), self.pascals(pressure, fine) / 100]]

    def check_measured(self, skipped: int) -> None:
        """Detect a reset. One "skipped" code may be a real value, if the chip still has its settings."""
        if skipped > 1 or (skipped and self.get(HUMIDITY_CONTROL, 1)[0] & 7 != 1):
            raise Fault("the BME280 skipped a measurement. Check its power")

    def fine(self, raw: int) -> float:
        t1, t2, t3 = self.t
        d = raw / 16384 - t1 / 1024
        return d * t2 + d * d * t3 / 64

    def pascals(self, raw: int, fine: float) -> float:
        p1, p2, p3, p4, p5, p6, p7, p8, p9 = self.p
        u = fine / 2 - 64000
        offset = u * u * p6 / 2.0**17 + u * p5 / 2 + p4 * 65536.0
        scale = p1 * (1 + (p3 * u * u / 2.0**19 + p2 * u) / 2.0**34)
        if not scale:
            raise Fault("the BME280's calibration is blank")
        p = 6250 * (1048576 - raw - offset / 4096) / scale
        return p + (p9 * p * p / 2.0**31 + p8 * p / 32768 + p7) / 16

    def percent(self, raw: int, fine: float) -> float:
        h1, h2, h3, h4, h5, h6 = self.h
        v = fine - 76800
        k = 1 + h3 * v / 2.0**26
        h = (raw - 64 * h4 - h5 * v / 16384) * h2 / 65536 * k * (1 + h6 * v * k / 2.0**26)
        return min(max(h * (1 - h1 * h / 2.0**19), 0), 100)

    def command(self, register: int, value: int, wait_ms: int) -> None:
        self.bus.write(self.spec["address"], bytes((register, value)))
        self.wait(self.rig.clock.uptime_ms() + wait_ms)

    def wait(self, ready_ms: int) -> None:
        self.sleep_until(ready_ms)
        for _ in range(POLLS):
            if not self.get(STATUS, 1)[0] & BUSY:
                return
            self.rig.clock.sleep_ms(2)
        raise Fault("the BME280 stays busy")

    def get(self, register: int, count: int) -> bytes:
        return self.bus.read(self.spec["address"], count, register)
