"""The drivers. Each chip or instrument has a module with a class `Driver`, which is found by name."""

from enose.errors import EnoseError
from enose.types import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from enose.interfaces import SensorHost

    Reading = float | str | None  # a value, or why the channel is bad, or nothing new


class Fault(EnoseError):
    """The device is not working. It is closed, and started again after a pause."""


class Garbled(Fault):
    """One message is unusable, but the device stays open: the next may be good."""


class Sensor:
    """The base of all drivers. `spec` is the sensor's entry in the board file."""

    raw: "Sequence[int | None] | None" = None  # the chip's last codes, which show whether it is stuck
    trouble: "str | None" = None  # why no rows come
    restarts_when_silent = True
    bus: "Any" = None

    def __init__(self, spec: Table, rig: "SensorHost") -> None:
        self.spec = spec
        self.rig = rig

    def start(self) -> None:
        """Open the bus and set the device up. Called before the first `read`, and again after each fault."""
        if "bus" in self.spec:
            self.bus = self.rig.hardware.open(self.spec)
        if "adapter" in self.spec:
            self.bus = _module(self.spec["adapter"]).Bus(self.bus, self.spec)

    def request(self) -> None:
        """Start a slow measurement for the next `read`, so that chips work at once. It never raises."""

    def read(self) -> "Sequence[Sequence[Reading]]":
        """Return the new rows. Each has one Reading for each channel. Raises Fault or OSError."""
        raise NotImplementedError

    def close(self) -> None:
        bus, self.bus = self.bus, None
        if bus:
            bus.close()

    def sleep_until(self, uptime_ms: int) -> None:
        if (left_ms := uptime_ms - self.rig.clock.uptime_ms()) > 0:
            self.rig.clock.sleep_ms(left_ms)

    def setting(self, key: str) -> "Any":
        """Return a setting's number, or the newest value of the channel that the setting names."""
        value = self.spec[key]
        return self.rig.latest[value] if isinstance(value, str) else value


def make_driver(spec: Table, rig: "SensorHost") -> "Any":
    return _module(spec["module"]).Driver(spec, rig)


def _module(name: str) -> "Any":
    return __import__("enose.sensors." + name, None, None, ["Driver"])
