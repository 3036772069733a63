"""The buses, ADCs and sensors that a board may have, and their settings. A new driver adds a line here."""

from collections.abc import Callable
from dataclasses import dataclass, field

from enose.errors import EnoseError
from enose.sensors.dispersion import channel_names
from enose.types import Table
from enose_host.boards import heater, lines, modbus
from enose_host.boards.settings import (
    LIMITS,
    OPTIONAL,
    REQUIRED,
    Fields,
    Measured,
    duration,
    list_of,
    matching,
    number,
    one_of,
    role,
    text,
    whole,
)

Channels = dict[str, str]  # name: unit


@dataclass(frozen=True)
class Part:
    module: str  # in enose.sensors, and its simulated twin in enose_host.simulation.chips
    bus: str | None  # the type of bus; "adc" for an analog sensor; None for a computed channel
    # A unit makes one channel, named after the sensor. A function takes the checked settings.
    channels: str | Channels | Callable[[Table, str], Channels] = ""
    fields: Fields = field(default_factory=dict)
    fixed: Table = field(default_factory=dict)
    # What each channel is for, where its unit does not say. None leaves that to the channel's name.
    roles: tuple[str | None, ...] | None = ()
    spi_adapter: str = ""  # for an I2C chip that also works on SPI: the module that adapts it


def address(*choices: int) -> Fields:
    return {"address": (one_of(*choices, show=hex), choices[0])}


def scan_channels(spec: Table, where: str) -> Channels:
    (first, last), steps = spec["ucv_volts"], spec["ucv_steps"]
    if last - first < 0.002 * steps:
        raise EnoseError(
            f"{where}.ucv_volts must be the lowest voltage and then the highest, in steps of 2 mV or more"
        )
    names = channel_names([first + (last - first) * step / (steps - 1) for step in range(steps)])
    return dict.fromkeys(names, "pA") | {names[0]: "V"}


PIN = (whole(0, 48), REQUIRED)
UART: Fields = {
    "baud": (whole(300, 4_000_000), 9600),
    "framing": (matching("[78][NEO][12]", 'data bits, parity and stop bits, such as "8N1"'), "8N1"),
}
SPI_HERTZ = (whole(10_000, 3_600_000), 500_000)
BUSES: dict[str, dict[str, Fields]] = {
    "linux": {
        "i2c": {"number": (whole(0, 255), 1)},
        "spi": {"number": (whole(0, 10), 0), "hertz": SPI_HERTZ},
        "serial": {"port": (text, REQUIRED), **UART},
        "onewire": {"folder": (text, "/sys/bus/w1/devices")},
        "http": {"url": (matching(r"(?a)http://[\w.-]+(:\d{1,5})?/?", "http://HOST[:PORT]"), None)},
    },
    "micropython": {
        "i2c": {"number": (whole(0, 1), 0), "sda": PIN, "scl": PIN, "hertz": (whole(1000, 400_000), 100_000)},
        "spi": {"number": (whole(0, 2), 0), "sck": PIN, "mosi": PIN, "miso": PIN, "hertz": SPI_HERTZ},
        "serial": {"number": (whole(0, 2), 1), "tx": PIN, "rx": PIN, "direction": (PIN[0], None), **UART},
        "onewire": {"pin": PIN},
    },
}

LOGIC_VOLTS = (number(1, 5.5), 3.3)
MCP: Fields = {"chip_select": PIN, "reference_volts": LOGIC_VOLTS}
ADS: Fields = {
    **address(0x48, 0x49, 0x4A, 0x4B),
    "range_volts": (one_of(6.144, 4.096, 2.048, 1.024, 0.512, 0.256), 4.096),
    "supply_volts": LOGIC_VOLTS,
}
ADCS = {
    "ads1115": Part("ads1115", "i2c", fields=ADS, fixed={"inputs": 4}),
    "mcp3008": Part("mcp3x08", "spi", fields=MCP, fixed={"inputs": 8, "bits": 10}),
    "mcp3208": Part("mcp3x08", "spi", fields=MCP, fixed={"inputs": 8, "bits": 12}),
    "builtin": Part("builtin_adc", None, fixed={"inputs": 49}),
}

OHMS = number(10, 1e7)
MUX: Fields = {
    "mux_port": (whole(0, 7), OPTIONAL),
    "mux_address": (one_of(*range(0x70, 0x78), show=hex), OPTIONAL),
}
ANALOG: Fields = {"input": (whole(0, 48), REQUIRED), "divider_ohms": (list_of(OHMS, 2, 2), None)}
SUPPLY: Fields = {"supply": (Measured("V", 1, 24), "supply")}
CELSIUS = Measured("°C", -40, 125)
TEMPERATURE: Fields = {"temperature": (CELSIUS, "temperature")}
HUMIDITY: Fields = {"humidity": (Measured("%", 0, 100), "humidity")}
BULBS: Fields = {
    "dry": (CELSIUS, "temperature"),
    "wet": (CELSIUS, REQUIRED),
    "pressure": (Measured("hPa", 200, 1150), 1013.25),
}
CLIMATE = {"temperature": "°C", "humidity": "%"}
SCAN: Fields = {
    "ucv_volts": (list_of(number(-1000, 1000), 2, 2), REQUIRED),
    "ucv_steps": (whole(2, 1000), REQUIRED),
    "timeout_ms": (duration("5s"), "10min"),
}
# A regulated rail may hold one value for ever.
RAIL: Fields = {"limits": (LIMITS, None), "stuck_after_ms": (duration(), "0s"), "role": (role, OPTIONAL)}
BME = address(0x76, 0x77) | heater.FIELDS
# A gas chip corrects for this climate. With the defaults, it corrects nothing.
CORRECTION: Fields = {"temperature": (CELSIUS, 25), "humidity": (Measured("%", 0, 100), 50)}
EACH_SECOND = {"usual_every_ms": 1000}
ESTIMATES = {"tvoc": "ppb", "eco2": "ppm"}
# The estimates are not smells, because the chip moves their baseline by itself.
RAW_AND_ESTIMATES = ("smell", "smell", "other", "other")
GROVE = dict.fromkeys(("gm102b", "gm302b", "gm502b", "gm702b"), "V")
PROBE: Fields = {"id": (matching("28-[0-9a-f]{12}", 'an id such as "28-0123456789ab"'), None)}

SENSORS = {
    "mos": Part("mos", "adc", "kΩ", {**SUPPLY, "load_ohms": (OHMS, None)}),
    "voltage": Part("voltage", "adc", "V", RAIL, roles=None),
    "mpx4100a": Part("mpx4100a", "adc", "hPa", SUPPLY),
    "ds600": Part("ds600", "adc", "°C"),
    "hih4000": Part("hih4000", "adc", "%", SUPPLY | TEMPERATURE),
    "bme280": Part("bme280", "i2c", {**CLIMATE, "pressure": "hPa"}, address(0x76, 0x77)),
    "sht3x": Part("sht", "i2c", CLIMATE, address(0x44, 0x45), {"series": 3}),
    "sht4x": Part("sht", "i2c", CLIMATE, address(0x44, 0x45, 0x46), {"series": 4}),
    "bme680": Part("bme680", "i2c", heater.channels, BME, spi_adapter="bme_spi"),
    "bme688": Part("bme688", "i2c", heater.channels, BME, spi_adapter="bme_spi"),
    "bme690": Part("bme690", "i2c", heater.channels, BME, spi_adapter="bme_spi"),
    "sgp40": Part("sgp4x", "i2c", {"voc": "ticks"}, address(0x59) | CORRECTION, EACH_SECOND),
    "sgp41": Part("sgp4x", "i2c", {"voc": "ticks", "nox": "ticks"}, address(0x59) | CORRECTION, EACH_SECOND),
    "sgp30": Part(
        "sgp30",
        "i2c",
        {"h2": "ticks", "ethanol": "ticks", **ESTIMATES},
        address(0x58),
        {"every_ms": 1000},
        RAW_AND_ESTIMATES,
    ),
    "ens160": Part(
        "ens160",
        "i2c",
        {"ens_r1": "Ω", "ens_r4": "Ω", **ESTIMATES},
        address(0x53, 0x52) | CORRECTION,
        EACH_SECOND,
        RAW_AND_ESTIMATES,
    ),
    "grove_gas_v2": Part("grove_gas", "i2c", GROVE, {"address": (whole(0x08, 0x77), 0x08)}),
    "scd4x": Part(
        "scd4x", "i2c", {"co2": "ppm", **CLIMATE}, address(0x62), EACH_SECOND | {"stale_after_ms": 15_000}
    ),
    "ds18b20": Part("ds18b20", "onewire", "°C", PROBE, EACH_SECOND),
    "psychrometer": Part("psychrometer", None, "%", BULBS),
    "absolute_humidity": Part("humidity", None, "g/m³", TEMPERATURE | HUMIDITY),
    "serial": Part("lines", "serial", lines.channels, lines.FIELDS, roles=None),
    "serial_ims": Part("lines", "serial", lines.channels, lines.FIELDS, roles=None),
    "modbus": Part("modbus", "serial", modbus.channels, modbus.FIELDS, roles=None),
    "ionvision": Part("ionvision", "http", scan_channels, SCAN, {"scans": True}),
}
