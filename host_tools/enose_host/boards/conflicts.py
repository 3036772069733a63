"""Finding two parts of a board that want the same pin, address, input or channel name."""

from collections.abc import Iterator

from enose.errors import EnoseError
from enose.model.compatibility import channel_key
from enose.types import Table

Claims = Iterator[tuple[str, str]]  # what is claimed, and by whom
COLUMNS = ("time", "phase", "label")
# The pins that Raspberry Pi OS gives each bus, in BCM numbers.
PI_PINS = {("i2c", 0): (0, 1), ("i2c", 1): (2, 3), ("spi", 0): (7, 8, 9, 10, 11), ("spi", 1): (19, 20, 21)}
PI_UARTS = ("/dev/serial0", "/dev/ttyAMA0", "/dev/ttyS0")


def check(config: Table) -> None:
    users = {f"the name '{column}'": "a recording's own column" for column in COLUMNS}
    for thing, user in (*_bus_claims(config), *_device_claims(config)):
        if thing in users:
            raise EnoseError(f"{thing} is used by both {users[thing]} and {user}")
        users[thing] = user


def _bus_claims(config: Table) -> Claims:
    for name, bus in config["buses"].items():
        user = f"buses.{name}"
        if "number" in bus:
            yield f"{bus['type']} number {bus['number']}", user
        if "port" in bus:
            yield bus["port"], user
        for key in bus.keys() & {"sda", "scl", "sck", "mosi", "miso", "tx", "rx"}:
            yield f"GPIO {bus[key]}", f"{user}.{key}"
        if config["platform"] == "linux":
            pins = PI_PINS.get((bus["type"], bus.get("number")), ())
            for pin in (14, 15) if bus.get("port") in PI_UARTS else pins:
                yield f"GPIO {pin}", user
    for name, output in config["outputs"].items():
        yield f"GPIO {output['pin']}", f"outputs.{name}"


def _device_claims(config: Table) -> Claims:
    devices = {f"adcs.{name}": adc for name, adc in config["adcs"].items()}
    devices |= {f"sensors.{spec['name']}": spec for spec in config["sensors"]}
    for user, spec in devices.items():
        if "address" in spec:
            yield f"address {spec['address']:#x} on buses.{spec['bus']}", user
        elif "chip_select" in spec and config["platform"] == "linux":
            yield f"chip select {spec['chip_select']} on buses.{spec['bus']}", user
        elif "chip_select" in spec:
            yield f"GPIO {spec['chip_select']}", f"{user}.chip_select"
        elif "adc" in spec:
            yield f"input {spec['input']} of adcs.{spec['adc']}", user
        elif "bus" in spec:
            yield f"buses.{spec['bus']}", user
        for channel in spec.get("channels", ()):
            yield f"the name '{channel_key(channel)}'", user
