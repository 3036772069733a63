"""What a node needs from the parts that are handed to it. Only type checkers and the laptop import this."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol

from enose.ports.store import Store
from enose.types import Row, Table


class Clock(Protocol):
    def uptime_ms(self) -> int: ...
    def unix_ms(self) -> int | None: ...  # None until the time can be trusted
    def sleep_ms(self, ms: int, /) -> None: ...


class I2cBus(Protocol):
    def write(self, address: int, data: bytes, /) -> None: ...
    def read(self, address: int, count: int, register: int | None = None, /) -> bytes: ...
    def close(self) -> None: ...


class SpiBus(Protocol):
    def transfer(self, data: bytes, /) -> bytes: ...
    def close(self) -> None: ...


class SerialBus(Protocol):
    def write(self, data: bytes, /) -> object: ...
    def read(self) -> bytes: ...  # what has come, without waiting
    def close(self) -> None: ...


class Hardware(Protocol):
    """A board's buses and outputs, real or simulated."""

    def open(self, device: Table, /) -> Any: ...  # the device's bus, whose methods depend on its type
    def switch(self, name: str, on: bool, /) -> None: ...  # the valve or the pump
    def close(self) -> None: ...


class SensorHost(Protocol):
    """What a sensor's driver may use of the rig that it is in."""

    config: Table
    hardware: Hardware
    clock: Clock
    latest: dict[str, float | None]  # each channel's newest value
    shared_buses: Table  # the open ports that several devices use, by name
    conversions: list[Any]  # the ADC drivers that wait for a result


class RowSource(Protocol):
    """Gives rows without waiting: a rig, a scanning instrument or a replayed file."""

    channels: list[str]
    units: dict[str, str]
    exposure_ended: bool  # the last row was the end of an exposure
    finished: bool  # there will be no more rows

    @property
    def period_ms(self) -> int | None: ...
    @property
    def phase(self) -> str: ...
    def poll(self) -> Row | None: ...
    def wait_ms(self) -> int: ...  # until `poll` has something to do
    def faults(self) -> dict[str, str]: ...  # why each bad channel is bad
    def sniff(self) -> None: ...
    def pause(self) -> None: ...
    def resume(self) -> None: ...
    def set_cycle(self, settings: Table, /) -> None: ...
    def close(self) -> None: ...


class Parts(Protocol):
    """A long message that is made while it is sent. Its length is in bytes."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[bytes]: ...


Payload = bytes | Parts


class Transport(Protocol):
    """An MQTT client that never waits."""

    def poll(self) -> list[tuple[Any, ...]]: ...  # events: up, down, ack and message
    def publish(self, topic: str, payload: Payload, retain: bool = False) -> int | None: ...  # ack's token
    def close(self) -> None: ...


class Port(Protocol):
    """All that a node needs from its platform."""

    secrets: dict[str, str]  # may hold mqtt_password and command_key
    device: str  # an id that is the same at each start
    reset_cause: str  # power, watchdog or crash

    @property
    def clock(self) -> Clock: ...  # may be simulated
    @property
    def real_clock(self) -> Clock: ...  # never simulated: it times the link
    @property
    def store(self) -> Store: ...
    @property
    def feed(self) -> Callable[[], None]: ...  # feeds the watchdog
    @property
    def say(self) -> Callable[[str], None]: ...  # reports a fault to whoever is watching
    @property
    def show(self) -> Callable[[str], None]: ...  # prints a record, where there is no broker
    def connect(self, settings: Table) -> Transport: ...
    def prepare_radio_reset(self) -> bool: ...  # if so, the node must stop
    def tidy(self) -> None: ...  # frees the memory of code that is not needed now
    def free_memory(self) -> int | None: ...
