"""The buses, ADCs and sensors that a board may have, and their settings. A new driver adds a line here."""

from collections.abc import Callable
from dataclasses import dataclass, field

from enose.errors import EnoseError
from enose.sensors.dispersion import channel_names
from enose.types import Table
from enose_host.boards.settings import (
    REQUIRED,
    Fields,
    Measured,
    duration,
    identifier,
    list_of,
    matching,
    number,
    one_of,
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


def address(*choices: int) -> Fields:
    return {"address": (one_of(*choices, show=hex), choices[0])}


def line_channels(spec: Table, where: str) -> Channels:
    """Return a serial instrument's channels: its profile's, or else every column that is not "-"."""
    wanted = PROFILES.get(spec["profile"])
    columns = spec["columns"] = spec["columns"] or wanted
    if not columns:
        raise EnoseError(f"{where} needs columns, or a profile")
    named = [column for column in columns if column != "-"]
    if lacking := [channel for channel in wanted or [] if channel not in named]:
        raise EnoseError(f"{where}.columns lacks {', '.join(lacking)}, of the profile {spec['profile']}")
    if not named or len(set(named)) < len(named):
        raise EnoseError(f"{where}.columns must name at least one column, and none twice")
    return dict.fromkeys(wanted or named, "")


def scan_channels(spec: Table, where: str) -> Channels:
    (first, last), steps = spec["ucv_volts"], spec["ucv_steps"]
    if last - first < 0.002 * steps:
        raise EnoseError(
            f"{where}.ucv_volts must be the lowest voltage and then the highest, in steps of 2 mV or more"
        )
    names = channel_names([first + (last - first) * step / (steps - 1) for step in range(steps)])
    return dict.fromkeys(names, "pA") | {names[0]: "V"}


PROFILES = {"chempro100i": [f"IMS_abs{n}" for n in (*range(1, 8), *range(9, 16))]}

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
        "http": {"url": (matching(r"(?a)http://[\w.-]+(:\d{1,5})?/?", "http://HOST[:PORT]"), None)},
    },
    "micropython": {
        "i2c": {"number": (whole(0, 1), 0), "sda": PIN, "scl": PIN, "hertz": (whole(1000, 400_000), 100_000)},
        "spi": {"number": (whole(0, 2), 0), "sck": PIN, "mosi": PIN, "miso": PIN, "hertz": SPI_HERTZ},
        "serial": {"number": (whole(0, 2), 1), "tx": PIN, "rx": PIN, **UART},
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
}

OHMS = number(10, 1e7)
LIMITS = list_of(number(-1e30, 1e30), 2, 2)
ANALOG: Fields = {"input": (whole(0, 7), REQUIRED), "divider_ohms": (list_of(OHMS, 2, 2), None)}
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
LINE: Fields = {
    "profile": (one_of(*PROFILES), None),
    "columns": (list_of(lambda value, key: value if value == "-" else identifier(value, key), 1, 128), None),
    "separator": (matching(r"[^\w.+\-\r\n]{1,4}", 'a separator, such as ",", ";", " " or "\\t"'), ","),
    "poll": (text, None),
    "checksum": (one_of("xor", "sum"), None),
    "limits": (LIMITS, None),
    "stale_after_ms": (duration("100ms"), None),
}
SCAN: Fields = {
    "ucv_volts": (list_of(number(-1000, 1000), 2, 2), REQUIRED),
    "ucv_steps": (whole(2, 1000), REQUIRED),
    "timeout_ms": (duration("5s"), "10min"),
}
# A regulated rail may hold one value for ever.
RAIL: Fields = {"limits": (LIMITS, None), "stuck_after_ms": (duration(), "0s")}

SENSORS = {
    "mos": Part("mos", "adc", "kΩ", {**SUPPLY, "load_ohms": (OHMS, None)}),
    "voltage": Part("voltage", "adc", "V", RAIL),
    "mpx4100a": Part("mpx4100a", "adc", "hPa", SUPPLY),
    "ds600": Part("ds600", "adc", "°C"),
    "hih4000": Part("hih4000", "adc", "%", SUPPLY | TEMPERATURE),
    "bme280": Part("bme280", "i2c", {**CLIMATE, "pressure": "hPa"}, address(0x76, 0x77)),
    "sht3x": Part("sht", "i2c", CLIMATE, address(0x44, 0x45), {"series": 3}),
    "sht4x": Part("sht", "i2c", CLIMATE, address(0x44, 0x45, 0x46), {"series": 4}),
    "psychrometer": Part("psychrometer", None, "%", BULBS),
    "absolute_humidity": Part("humidity", None, "g/m³", TEMPERATURE | HUMIDITY),
    "serial_ims": Part("serial_ims", "serial", line_channels, LINE),
    "ionvision": Part("ionvision", "http", scan_channels, SCAN, {"scans": True}),
}
