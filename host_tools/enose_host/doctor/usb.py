"""The buses of a MicroPython board, used from this computer over USB."""

from collections.abc import Iterator
from contextlib import suppress

from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport

from enose.ports.linux.clock import Clock
from enose.types import Table
from enose_host.deployment import device
from enose_host.doctor import chips
from enose_host.doctor.findings import Finding

# This runs on the board, which may not have the firmware yet.
SETUP = """
import machine
def _try(action):
    try:
        return True, action()
    except (OSError, ValueError) as error:
        return False, str(error)
_open = {}
"""
OPEN = {
    "i2c": "machine.I2C({number}, sda=machine.Pin({sda}), scl=machine.Pin({scl}), freq={hertz})",
    "onewire": "__import__('onewire').OneWire(machine.Pin({pin}))",
}


class UsbBus:
    def __init__(self, board: SerialTransport, settings: Table) -> None:
        self.board = board
        self._run(f"_open.update(bus={OPEN[settings['type']].format(**settings)})")

    def write(self, address: int, data: bytes) -> None:
        self._run(f"_open['bus'].writeto({address}, {data!r})")

    def read(self, address: int, count: int, register: int | None = None) -> bytes:
        call = f"readfrom({address}" if register is None else f"readfrom_mem({address}, {register}"
        return bytes(self._run(f"list(_open['bus'].{call}, {count}))"))

    def ids(self) -> list[str]:
        data = bytes(self._run("[byte for rom in _open['bus'].scan() for byte in rom]"))
        return [f"{data[at]:02x}-{data[at + 6 : at : -1].hex()}" for at in range(0, len(data), 8)]

    def close(self) -> None:
        """Do nothing. The board is reset at the end."""

    def _run(self, expression: str) -> list[int]:
        worked, result = self.board.eval(f"_try(lambda: {expression})")
        if not worked:
            raise OSError(result)
        return result


class UsbHardware:
    def __init__(self, board: SerialTransport, config: Table) -> None:
        self.board, self.buses = board, config["buses"]

    def open(self, device: Table) -> UsbBus:
        return UsbBus(self.board, self.buses[device["bus"]])

    def switch(self, name: str, on: bool) -> None:
        """Do nothing. A scan needs no outputs."""

    def close(self) -> None:
        with suppress(TransportError, OSError):  # the port may vanish first
            self.board.exec_raw_no_follow("machine.reset()")


def scan(config: Table, port: str) -> Iterator[Finding]:
    """Stop the board's program, scan its buses, and restart it."""
    with device.connect(port, "the scan") as board:
        board.exec(SETUP)
        hardware = UsbHardware(board, config)
        found = list(chips.scan(config, hardware, Clock()))
        hardware.close()
    yield from found
