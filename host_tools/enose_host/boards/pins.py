"""Which pins each MicroPython chip has, and what each can do."""

from collections.abc import Iterator
from dataclasses import dataclass

from enose.errors import EnoseError
from enose.types import Table

BUS_PINS = ("sda", "scl", "sck", "mosi", "miso", "tx", "rx", "direction", "pin")


@dataclass(frozen=True)
class Chip:
    title: str
    count: int  # pins are numbered from 0
    taken: dict[int, str]  # why a pin cannot be used
    analog: range
    routes_any_pin: bool


RADIO = dict.fromkeys((23, 24, 25, 29), "belongs to the radio")
CHIPS = {
    "pico-w": Chip("Pico W", 30, RADIO, range(26, 29), False),
    "pico2-w": Chip("Pico 2 W", 30, RADIO, range(26, 29), False),
    "esp32-s3": Chip(
        "ESP32-S3",
        49,
        dict.fromkeys((19, 20), "belongs to USB")
        | dict.fromkeys(range(22, 26), "does not exist")
        | dict.fromkeys(range(26, 33), "belongs to the flash and the PSRAM"),
        range(1, 11),  # the second ADC cannot be read while Wi-Fi is on
        True,
    ),
}
# On a Pico, the pins that each signal of bus 0 and of bus 1 can use.
PICO_ROUTES = {
    "sda": ((0, 4, 8, 12, 16, 20, 28), (2, 6, 10, 14, 18, 22, 26)),
    "scl": ((1, 5, 9, 13, 17, 21), (3, 7, 11, 15, 19, 27)),
    "sck": ((2, 6, 18, 22), (10, 14, 26)),
    "mosi": ((3, 7, 19), (11, 15, 27)),
    "miso": ((0, 4, 16, 20), (8, 12, 28)),
    "tx": ((0, 12, 16, 28), (4, 8, 20)),
    "rx": ((1, 13, 17), (5, 9, 21)),
}
PICO2_ROUTES = PICO_ROUTES | {
    "tx": ((0, 2, 12, 14, 16, 18, 28), (4, 6, 8, 10, 20, 22, 26)),
    "rx": ((1, 3, 13, 15, 17, 19), (5, 7, 9, 11, 21, 27)),
}


def used(config: Table) -> Iterator[tuple[int, str]]:
    """Yield each GPIO that the board file names, with the key that names it."""
    for name, bus in config["buses"].items():
        yield from ((bus[key], f"buses.{name}.{key}") for key in BUS_PINS if bus.get(key) is not None)
    for name, output in config["outputs"].items():
        yield output["pin"], f"outputs.{name}"
    if config["platform"] == "micropython":
        yield from ((spec["chip_select"], f"{key}.chip_select") for key, spec in _selected(config))
        yield from _analog(config)


def check(config: Table, chip_name: str) -> None:
    """Refuse a pin that the chip lacks, or that cannot do its job."""
    chip = CHIPS[chip_name]
    for pin, key in used(config):
        if why := "does not exist" if pin >= chip.count else chip.taken.get(pin):
            raise EnoseError(f"{key}: GPIO {pin} {why} on the {chip.title}. Choose another pin")
    for pin, key in _analog(config):
        if pin not in chip.analog:
            first, last = chip.analog[0], chip.analog[-1]
            raise EnoseError(f"{key}: the {chip.title}'s ADC reads GPIO {first} to {last}, and not {pin}")
    for name, bus in config["buses"].items():
        if not chip.routes_any_pin:
            _check_routes(bus, f"buses.{name}", PICO2_ROUTES if chip_name == "pico2-w" else PICO_ROUTES)


def _check_routes(bus: Table, where: str, routes: Table) -> None:
    for key in (key for key in routes if key in bus):
        if bus["number"] > 1:
            raise EnoseError(f"{where}.number must be 0 or 1 on a Pico")
        if bus[key] not in (pins := routes[key][bus["number"]]):
            raise EnoseError(
                f"{where}.{key}: on a Pico, {bus['type']} number {bus['number']} has its {key} on GPIO "
                f"{', '.join(map(str, pins))}, and not on {bus[key]}"
            )


def _selected(config: Table) -> Iterator[tuple[str, Table]]:
    yield from ((f"adcs.{name}", adc) for name, adc in config["adcs"].items() if "chip_select" in adc)
    yield from ((f"sensors.{spec['name']}", spec) for spec in config["sensors"] if "chip_select" in spec)


def _analog(config: Table) -> Iterator[tuple[int, str]]:
    for spec in config["sensors"]:
        if "adc" in spec and config["adcs"][spec["adc"]]["driver"] == "builtin":
            yield spec["input"], f"sensors.{spec['name']}.input"
