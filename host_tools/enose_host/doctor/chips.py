"""Finding the known chips on a board's I2C and 1-Wire buses."""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass

from enose.errors import EnoseError
from enose.interfaces import Clock, Hardware, I2cBus
from enose.sensors import tca9548a
from enose.sensors.bme688 import VARIANTS
from enose.sensors.sensirion import crc8
from enose.types import Table
from enose_host.boards.parts import ADCS, SENSORS
from enose_host.doctor.findings import Finding

MUX = "tca9548a"


@dataclass
class Probe:
    """Asks the chip at one address what it is. Each question returns a driver's name, or None."""

    bus: I2cBus
    address: int
    clock: Clock

    def bosch(self) -> str | None:
        chip_id = self.bus.read(self.address, 1, 0xD0)[0]
        if chip_id == 0x61:
            return dict(enumerate(VARIANTS)).get(self.bus.read(self.address, 1, 0xF0)[0])
        return {0x60: "bme280", 0x58: "bmp280"}.get(chip_id)

    def ads1115(self) -> str | None:
        thresholds = self.bus.read(self.address, 2, 2) + self.bus.read(self.address, 2, 3)
        return "ads1115" if thresholds == b"\x80\x00\x7f\xff" else None

    def ens160(self) -> str | None:
        return "ens160" if self.bus.read(self.address, 2, 0) in (b"\x60\x01", b"\x61\x01") else None

    def sht3x(self) -> str | None:
        return "sht3x" if self._word(b"\xf3\x2d") is not None else None

    def sht4x(self) -> str | None:
        return "sht4x" if self._word(b"\x89") is not None else None

    def scd4x(self) -> str | None:
        return "scd4x" if self._word(b"\xe4\xb8") is not None else None

    def sgp(self) -> str | None:
        if (features := self._word(b"\x20\x2f")) is None:
            return None
        return "sgp30" if self.address == 0x58 else "sgp41" if features & 0x40 else "sgp40"

    def grove(self) -> str | None:
        self.bus.write(self.address, b"\x01")
        self.clock.sleep_ms(1)
        return "grove_gas_v2" if int.from_bytes(self.bus.read(self.address, 4), "little") < 1024 else None

    def mux(self) -> str | None:
        for ports in (b"\x01", b"\x00"):  # it reads back what was written, and is left with no port on
            self.bus.write(self.address, ports)
            if self.bus.read(self.address, 1) != ports:
                return None
        return MUX

    def _word(self, command: bytes) -> int | None:
        self.bus.write(self.address, command)
        self.clock.sleep_ms(10)
        data = self.bus.read(self.address, 3)
        return int.from_bytes(data[:2], "big") if crc8(data[:2]) == data[2] else None


# A multiplexer comes first, because any other question would switch its ports.
QUESTIONS: list[tuple[range, Callable[[Probe], str | None]]] = [
    (range(0x70, 0x78), Probe.mux),
    (range(0x76, 0x78), Probe.bosch),
    (range(0x08, 0x09), Probe.grove),
    (range(0x44, 0x47), Probe.sht4x),
    (range(0x44, 0x46), Probe.sht3x),
    (range(0x48, 0x4C), Probe.ads1115),
    (range(0x52, 0x54), Probe.ens160),
    (range(0x58, 0x5A), Probe.sgp),
    (range(0x62, 0x63), Probe.scd4x),
]


def scan(config: Table, hardware: Hardware, clock: Clock) -> Iterator[Finding]:
    """Say which known chips each bus has, and give the line for any that the board file lacks."""
    for name, settings in config["buses"].items():
        if settings["type"] not in ("i2c", "onewire"):
            continue
        try:
            with closing(hardware.open({"bus": name})) as bus:
                found = _on_i2c(bus, clock) if settings["type"] == "i2c" else _probes(bus.ids())
        except OSError as error:
            yield Finding("FAIL", f"bus {name}", f"it cannot be scanned ({error})", "Check its settings")
            continue
        if found:
            yield Finding("ok", f"bus {name}", "found " + ", ".join(map(_described, found)))
        else:
            yield Finding("warn", f"bus {name}", "no known chip answers", "Check its power and its wires")
        yield from (_unused(chip, name) for chip in found if not _is_used(chip, name, config))


def _probes(ids: list[str]) -> list[Table]:
    return [{"driver": "ds18b20", "id": one} for one in ids if one.startswith("28-")]


def _on_i2c(bus: I2cBus, clock: Clock) -> list[Table]:
    direct = _answering(bus, clock, set())
    found, taken = list(direct), {chip["address"] for chip in direct}
    for mux in (chip for chip in direct if chip["driver"] == MUX):
        for port in range(8):
            place = {"mux_address": mux["address"], "mux_port": port}
            found += [chip | place for chip in _answering(tca9548a.Bus(bus, place), clock, taken)]
    return found


def _answering(bus: I2cBus, clock: Clock, taken: set[int]) -> list[Table]:
    found: dict[int, str] = {}
    for addresses, question in QUESTIONS:
        for address in sorted(set(addresses) - taken - found.keys()):
            with suppress(OSError, EnoseError):
                if driver := question(Probe(bus, address, clock)):
                    found[address] = driver
    return [{"driver": driver, "address": address} for address, driver in sorted(found.items())]


def _described(chip: Table) -> str:
    place = chip.get("id") or f"at {chip['address']:#x}"
    return f"{chip['driver']} {place}" + (f" on port {chip['mux_port']}" if "mux_port" in chip else "")


def _is_used(chip: Table, bus: str, config: Table) -> bool:
    devices = [spec for spec in (*config["adcs"].values(), *config["sensors"]) if spec.get("bus") == bus]
    if chip["driver"] == MUX or any(spec.get("id", "") is None for spec in devices):
        return True
    return any(chip.items() <= spec.items() for spec in devices)


def _unused(chip: Table, bus: str) -> Finding:
    if chip["driver"] not in SENSORS | ADCS:
        return Finding("warn", f"bus {bus}", f"{_described(chip)} has no driver", "Replace it with a BME280")
    shown = {key: f'"{value}"' if isinstance(value, str) else hex(value) for key, value in chip.items()}
    shown |= {"mux_port": str(chip["mux_port"])} if "mux_port" in chip else {}
    entry = ", ".join(f"{key} = {value}" for key, value in (shown | {"bus": f'"{bus}"'}).items())
    group = "adcs" if chip["driver"] in ADCS else "sensors"
    advice = f"To use it, give an entry of [{group}] these settings: {{ {entry} }}"
    return Finding("warn", f"bus {bus}", f"{_described(chip)} is not in the board file", advice)
