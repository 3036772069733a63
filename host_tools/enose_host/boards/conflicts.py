"""Finding two parts of a board that want the same pin, address, input or channel name."""

from collections.abc import Iterator

from enose.errors import EnoseError
from enose.model.compatibility import channel_key
from enose.types import Table
from enose_host.boards import pins

Claims = Iterator[tuple[str, str]]  # what is claimed, and by whom
BEHIND = ", behind "
COLUMNS = ("time", "phase", "label")
# The pins that Raspberry Pi OS gives each bus, in BCM numbers.
PI_PINS = {("i2c", 0): (0, 1), ("i2c", 1): (2, 3), ("spi", 0): (7, 8, 9, 10, 11), ("spi", 1): (19, 20, 21)}
PI_UARTS = ("/dev/serial0", "/dev/ttyAMA0", "/dev/ttyS0")


def check(config: Table) -> None:
    users = {f"the name '{column}'": "a recording's own column" for column in COLUMNS}
    gpios = [(f"GPIO {pin}", key) for pin, key in pins.used(config)]
    claims = [*_bus_claims(config), *gpios, *_device_claims(config)]
    for thing, user in claims:
        if thing in users:
            advice = ". Rename a channel, or give a sensor a prefix" if thing.startswith("the name") else ""
            raise EnoseError(f"{thing} is used by both {users[thing]} and {user}{advice}")
        users[thing] = user
    for thing, user in claims:  # a chip before a multiplexer also hears what is meant for those behind it
        shared = thing.partition(BEHIND)[0]
        if shared != thing and shared in users:
            raise EnoseError(f"{shared} is used by both {users[shared]} and {user}")


def _bus_claims(config: Table) -> Claims:
    for name, bus in config["buses"].items():
        user = f"buses.{name}"
        if "number" in bus:
            yield f"{bus['type']} number {bus['number']}", user
        if "port" in bus:
            yield bus["port"], user
        if config["platform"] == "linux":
            usual = PI_PINS.get((bus["type"], bus.get("number")), ())
            for pin in (14, 15) if bus.get("port") in PI_UARTS else usual:
                yield f"GPIO {pin}", user


def _device_claims(config: Table) -> Claims:
    devices = {f"adcs.{name}": adc for name, adc in config["adcs"].items()}
    devices |= {f"sensors.{spec['name']}": spec for spec in config["sensors"]}
    for user, spec in devices.items():
        if thing := _connection(spec, config):
            yield thing, user
        for channel in spec.get("channels", ()):
            yield f"the name '{channel_key(channel)}'", user
    for bus, address in sorted({(s["bus"], s["mux_address"]) for s in devices.values() if "mux_port" in s}):
        yield f"address {address:#x} on buses.{bus}", "a TCA9548A"
    for bus in sorted({spec["bus"] for spec in config["sensors"] if spec["driver"] == "modbus"}):
        yield f"buses.{bus}", "Modbus devices"


def _connection(spec: Table, config: Table) -> str | None:
    """Return the place on a bus or an ADC that a device needs for itself."""
    if "address" in spec:
        behind = f"{BEHIND}port {spec['mux_port']} of {spec['mux_address']:#x}," if "mux_port" in spec else ""
        return f"address {spec['address']:#x} on buses.{spec['bus']}{behind}"
    if "chip_select" in spec:  # on MicroPython it is a GPIO
        is_linux = config["platform"] == "linux"
        return f"chip select {spec['chip_select']} on buses.{spec['bus']}" if is_linux else None
    if "adc" in spec:
        return f"input {spec['input']} of adcs.{spec['adc']}"
    if "id" in spec:
        return f"the probe {spec['id'] or 'without an id'} on buses.{spec['bus']}"
    return f"buses.{spec['bus']}" if "bus" in spec else None
