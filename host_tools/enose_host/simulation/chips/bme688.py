"""The registers of the BME680, BME688 and BME690, on I2C or SPI, in forced and parallel mode."""

from math import exp

from enose.sensors import make_driver
from enose.sensors.bme688 import VARIANTS
from enose.types import Table
from enose_host.simulation.chips import Twin
from enose_host.simulation.chips.analog import Element
from enose_host.simulation.chips.bme280 import invert

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose_host.simulation.rig import SimulatedHardware

# Made-up calibrations of a usual size, from the registers 0x8A, 0xE1 and 0x00.
HEATER = ("6ed1e212", "2a001600f3")
CALIBRATION = ("e2660310f08e42d75800301b7cff2a1e000048f4f0f61e", "3f3a31002d14789c4d66")
BME690_CALIBRATION = ("b84af910e0167e1505010a4ab07403fa00000c1005f500", "16a913321e004b00406b")
CYCLES = (0, 1, 2, 4, 8, 16, 16, 16)
FORCED, PARALLEL = 1, 2


def decoded(code: int) -> int:
    return (code & 63) << 2 * (code >> 6)


class Chip(Twin):
    FAULTS = ("missing", "busy", "reset", "cold", "invalid", "stuck", "impossible")
    speed = 1.0  # of the chip's own clock

    def __init__(self, spec: Table, rig: "SimulatedHardware") -> None:
        super().__init__(spec, rig)
        self.variant = VARIANTS.index(spec["driver"])
        first, second = BME690_CALIBRATION if self.variant == 2 else CALIBRATION
        self.calibration = [bytes.fromhex(text) for text in (first, second + HEATER[0], HEATER[1])]
        # Raw values are found by inverting the driver's formulas, which tests compare with Bosch's.
        self.formulas = make_driver(spec, rig)  # type: ignore[arg-type]
        self.formulas.calibrate(*self.calibration)
        self.elements: dict[int, Element] = {}
        self.gases: dict[int, float] = {}
        self.reset()

    def reset(self) -> None:
        self.registers = bytearray(256)
        for index, at in enumerate((0x8A, 0xE1, 0x00)):
            self.registers[at : at + len(self.calibration[index])] = self.calibration[index]
        self.registers[0xD0], self.registers[0xF0] = 0x61, self.variant
        self.count = self.step = self.repeats = 0
        self.done_ms = 0.0
        self.climate = bytes(8)

    def write(self, address: int, data: bytes) -> None:
        self.acknowledge(address)
        if len(data) == 2:
            self.put(data[0], data[1])

    def read(self, address: int, count: int, register: int = 0) -> bytes:
        self.acknowledge(address)
        return self.get(register, count)

    def transfer(self, data: bytes) -> bytes:
        if self.fault == "missing":
            return b"\xff" * len(data)
        register = data[0] & 0x7F
        if register != 0x73 and not self.registers[0x73] & 0x10:
            register |= 0x80
        if data[0] & 0x80:
            return b"\xff" + self.get(register, len(data) - 1)
        self.put(register, data[1])
        return b"\xff\xff"

    def put(self, register: int, value: int) -> None:
        self.advance()
        if (register, value) == (0xE0, 0xB6):
            self.reset()
            return
        self.registers[register] = value
        if register == 0x74 and value & 3:
            self.step, self.repeats = self.registers[0x71] & 15 if value & 3 == FORCED else 0, 0
            self.done_ms = self.rig.clock.uptime_ms() + self.cycle_ms()
            self.registers[0x1D] = 0x20 if value & 3 == FORCED else 0  # measuring

    def get(self, register: int, count: int) -> bytes:
        self.advance()
        return bytes(self.registers[register : register + count])

    def cycle_ms(self) -> float:
        control = self.registers[0x74]
        cycles = CYCLES[control >> 5] + CYCLES[control >> 2 & 7] + CYCLES[self.registers[0x72] & 7]
        if control & 3 == FORCED:
            heating_ms = 1.0 + decoded(self.registers[0x64 + self.step])
        else:
            heating_ms = 0.477 * decoded(self.registers[0x6E])
        return (1.963 * cycles + 4.293 + heating_ms) / self.speed

    def advance(self) -> None:
        if self.fault == "reset" and self.registers[0x74]:
            self.reset()
        while (
            self.registers[0x74] & 3 and self.rig.clock.uptime_ms() >= self.done_ms and self.fault != "busy"
        ):
            if self.registers[0x74] & 3 == FORCED:
                self.store(0, True)
                self.registers[0x74] &= 0xFC
            elif self.variant:
                self.run_cycle()
            else:  # a BME680 has no parallel mode
                return

    def run_cycle(self) -> None:
        self.repeats += 1
        is_last = self.repeats >= self.registers[0x64 + self.step]
        self.store(self.count % 3, is_last)
        if is_last:
            self.step, self.repeats = (self.step + 1) % max(self.registers[0x71] & 15, 1), 0
        self.done_ms += self.cycle_ms()

    def store(self, slot: int, is_real: bool) -> None:
        """Write a field. A dummy conversion has no valid gas reading."""
        gas = bytes(2)
        if is_real and self.registers[0x71] & (0x20 if self.variant else 0x10):
            gas = self.gas_bytes()
            self.climate = self.climate_bytes() if not self.step else self.climate
        field = bytes((0x80 | self.step, self.count & 255)) + self.climate + bytes(3)
        at = 0x1D + 17 * slot
        self.registers[at : at + 17] = field + (b"\0\4" + gas if self.variant else gas + b"\0\4")
        self.count += 1

    def ohms(self) -> float:
        """Each heater temperature acts as another gas sensor. A cooler one has a higher resistance."""
        heat = self.registers[0x5A + self.step]
        if heat not in self.elements:
            self.elements[heat] = Element(f"heater {heat}", self.rig)
        if self.fault != "stuck" or self.step not in self.gases:
            cooling = self.formulas.heat_code(320) - heat
            ohms = 5 * self.elements[heat].ohms() * exp(cooling / 18) * (1 + 0.04 * self.step)
            self.gases[self.step] = ohms * self.rig.noise.factor(0.003)
        return self.gases[self.step]

    def gas_bytes(self) -> bytes:
        ohms, ohms_at = self.ohms(), self.formulas.ohms
        span = sum(ohms_at(1023, span) > ohms for span in range(15))
        code = min(max(invert(lambda code: 1 / ohms_at(code, span), 1 / ohms, 0, 1023), 0), 1023)
        flags = {"cold": 0x20, "invalid": 0x10}.get(self.fault or "", 0x30)
        return (code << 6 | flags | span).to_bytes(2, "big")

    def climate_bytes(self) -> bytes:
        celsius, percent, hpa = self.rig.climate()
        noise, formulas = self.rig.noise.normal, self.formulas
        celsius = 130 if self.fault == "impossible" else celsius + noise(0.005)
        temperature = invert(formulas.celsius, celsius, 7_000_000, 10_000_000)
        pressure = invert(
            lambda raw: formulas.pascals(raw, celsius), hpa * 100 + noise(2), 4_000_000, 8_000_000
        )
        humidity = invert(lambda raw: formulas.percent(raw, celsius), percent + noise(0.02), 15_000, 35_000)
        return (pressure << 40 | temperature << 16 | min(max(humidity, 0), 65535)).to_bytes(8, "big")
