"""Bosch BME688: a gas resistance in ohms for each step of a heater profile, and the climate.

The chip runs the profile by itself, in its parallel mode, with the settings of Bosch's development kit.
"""

from struct import unpack

from enose.sensors import Fault, Sensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.sensors import Reading

FIELDS, HEAT, WAIT, SHARED_WAIT = 0x1D, 0x5A, 0x64, 0x6E
GAS_CONTROL, HUMIDITY_CONTROL, CONTROL, CHIP_ID, RESET, VARIANT = 0x71, 0x72, 0x74, 0xD0, 0xE0, 0xF0
VARIANTS = ["bme680", "bme688", "bme690"]  # a list keeps its name in a flashed tree, for the simulated chip
FIELD_BYTES = 17
NEW, VALID, STABLE = 0x80, 0x20, 0x10
OVERSAMPLING = 0x54  # twice for the temperature, and 16 times for the pressure
CLIMATE_MS = 41  # how long those and the humidity take
PARALLEL = 2
AMBIENT_CELSIUS = 25
LATE_MS = 2000
MISSED = "this heater step gave no valid reading"
UNSTABLE = "the heater did not reach its temperature. Check the power, or make this step longer"


def wait_code(count: int) -> int:
    """Encode a count as the chip does: six bits, and a factor of 1, 4, 16 or 64."""
    factor = 0
    while count > 63:
        count, factor = count >> 2, factor + 1
    return min(factor << 6 | count, 255)


class Driver(Sensor):
    trouble = "no heater scan finishes. Check its power"
    flags_at = 16  # in a field. The gas code ends in the same byte

    def start(self) -> None:
        super().start()
        self.identify()
        self.put(RESET, 0xB6)
        self.rig.clock.sleep_ms(10)
        self.calibrate(self.get(0x8A, 23), self.get(0xE1, 14), self.get(0x00, 5))
        self.steps: list[list[int]] = self.spec["heater"]
        self.seen = b""
        self.scan: list[Reading] = []
        self.climate: list[Reading] = []
        self.polled_ms = self.heard_ms = self.rig.clock.uptime_ms()
        self.longest_ms = max(count for _, count in self.steps) * self.spec["time_base_ms"]
        for index, (celsius, _) in enumerate(self.steps):
            self.put(HEAT + index, self.heat_code(celsius))
        self.put(HUMIDITY_CONTROL, 1)
        self.run()

    def identify(self) -> None:
        chip_id, variant = self.get(CHIP_ID, 1)[0], self.get(VARIANT, 1)[0]
        if chip_id in (0, 255):  # SPI has no other way to detect a chip
            raise OSError("nothing drives the bus")
        if chip_id != 0x61 or variant >= len(VARIANTS):
            raise Fault(f"the chip is not a {self.spec['driver']} (id {chip_id:#x}, variant {variant})")
        if (found := VARIANTS[variant]) != self.spec["driver"]:
            raise Fault(f"the chip is a {found}. Set its driver to {found} in the board file")

    def run(self) -> None:
        for index, (_, count) in enumerate(self.steps):
            self.put(WAIT + index, count)
        self.put(SHARED_WAIT, wait_code((self.spec["time_base_ms"] - CLIMATE_MS) * 1000 // 477))
        self.put(GAS_CONTROL, 0xA0 | len(self.steps))  # no standby, and gas measurements on
        self.put(CONTROL, OVERSAMPLING | PARALLEL)

    def read(self) -> "list[list[Reading]]":
        now_ms = self.rig.clock.uptime_ms()
        if now_ms - self.polled_ms > self.spec["scan_ms"] // 2 + self.spec["every_ms"]:
            self.scan = []  # after such a delay, the next step may belong to another scan
        self.polled_ms = now_ms
        scans: list[list[Reading]] = []
        for field in self.new_fields():
            self.heard_ms = now_ms
            if field[self.flags_at] & VALID:  # only a step's last field is valid
                self.add(field, scans)
        if now_ms - self.heard_ms > self.longest_ms + LATE_MS:
            raise Fault(f"{self.spec['where']} has stopped measuring. Check its power")
        return scans

    def new_fields(self) -> list[bytes]:
        """Return the measurements since the last call, oldest first. The chip keeps only three."""
        data = self.get(FIELDS, 3 * FIELD_BYTES)
        fields = [data[at : at + FIELD_BYTES] for at in range(0, len(data), FIELD_BYTES) if data[at] & NEW]
        seen, self.seen = self.seen, bytes(field[1] for field in fields)  # a counter that wraps at 256
        fields = [field for field in fields if bytes((field[1],)) not in seen]
        return sorted(fields, key=lambda field: field[1] - self.seen[0] + 128 & 255)

    def add(self, field: bytes, scans: "list[list[Reading]]") -> None:
        """Put a step in the current scan, and append each scan that this finishes to `scans`."""
        step, flags = field[0] & 15, field[self.flags_at]
        if step >= len(self.steps):
            raise Fault(f"{self.spec['where']} sends a step that its profile lacks. Shorten its wires")
        if step < len(self.scan):
            scans.append(self.finish())
        if not self.scan:
            self.climate = list(self.compensate(field))
        code = field[self.flags_at - 1] << 2 | flags >> 6
        self.scan += [MISSED] * (step - len(self.scan))
        self.scan.append(self.ohms(code, flags & 15) if flags & STABLE else UNSTABLE)
        if len(self.scan) == len(self.steps):
            scans.append(self.finish())

    def finish(self) -> "list[Reading]":
        scan, self.scan = self.scan, []
        return scan + [MISSED] * (len(self.steps) - len(scan)) + self.climate

    def calibrate(self, first: bytes, second: bytes, third: bytes) -> None:
        t2, t3, _, p1, p2, p3, _, p4, p5, p7, p6, _, p8, p9, p10 = unpack("<hbBHhbBhhbbHhhB", first)
        a, b, c, h3, h4, h5, h6, h7, t1 = unpack("<BBBbbbBbH", second[:10])
        self.t = (t1, t2, t3)
        self.p: tuple[int, ...] = (p1, p2, p3, p4, p5, p6, p7, p8, p9, p10)
        self.h: tuple[int, ...] = (c << 4 | b & 15, a << 4 | b >> 4, h3, h4, h5, h6, h7)
        self.g = unpack("<hbbbBBBb", second[10:] + third)
        if not p1:
            raise Fault("the chip's calibration is blank")

    def heat_code(self, celsius: int) -> int:
        g2, g1, g3, value, _, span, _, _ = self.g
        ohms = (g1 / 16 + 49) * (1 + (g2 / 65536000 + 0.00235) * celsius) + g3 / 1024 * AMBIENT_CELSIUS
        return min(max(int(3.4 * (ohms * 4 / (4 + (span >> 4 & 3)) / (1 + value * 0.002) - 25)), 0), 255)

    def ohms(self, code: int, span: int) -> float:
        return 1e6 * (262144 >> span) / (4096 + 3 * (code - 512))

    def compensate(self, field: bytes) -> tuple[float, float, float]:
        """Return the temperature in °C, the humidity in % and the pressure in hPa."""
        pressure, temperature = (int.from_bytes(field[at : at + 3], "big") for at in (2, 5))
        celsius = self.celsius(temperature)
        percent = self.percent(field[8] << 8 | field[9], celsius)
        return celsius, min(max(percent, 0), 100), self.pascals(pressure, celsius) / 100

    def celsius(self, raw: int) -> float:
        t1, t2, t3 = self.t
        d = (raw >> 4) / 16384 - t1 / 1024
        return (d * t2 + d * d * t3 / 4) / 5120

    def pascals(self, raw: int, celsius: float) -> float:
        p1, p2, p3, p4, p5, p6, p7, p8, p9, p10 = self.p
        u = celsius * 2560 - 64000
        offset = u * u * p6 / 2.0**19 + u * p5 / 2 + p4 * 65536.0
        scale = p1 * (1 + (p3 * u * u / 16384 + p2 * u) / 2.0**34)
        p = 6250 * (1048576 - (raw >> 4) - offset / 4096) / scale
        return p + (p9 * p * p / 2.0**31 + p8 * p / 32768 + (p / 256) ** 3 * p10 / 131072 + p7 * 128) / 16

    def percent(self, raw: int, celsius: float) -> float:
        h1, h2, h3, h4, h5, h6, h7 = self.h
        gain = h2 / 262144 * (1 + h4 / 16384 * celsius + h5 / 1048576 * celsius * celsius)
        h = (raw - h1 * 16 - h3 / 2 * celsius) * gain
        return h + (h6 / 16384 + h7 / 2097152 * celsius) * h * h

    def get(self, register: int, count: int) -> bytes:
        return self.bus.read(self.spec.get("address"), count, register)

    def put(self, register: int, value: int) -> None:
        self.bus.write(self.spec.get("address"), bytes((register, value)))

    def close(self) -> None:
        """Turn the heater off. Otherwise the chip goes on scanning."""
        try:
            if self.bus and self.get(CHIP_ID, 1)[0] == 0x61:
                self.put(CONTROL, OVERSAMPLING)
        finally:
            super().close()
