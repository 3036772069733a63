"""A 1-Wire bus of thermometers on a board's pin. Each has an id as Linux writes it: 28-0123456789ab."""

from binascii import hexlify

import machine
import onewire

from enose.types import Table

CONVERT, READ_SCRATCHPAD = 0x44, 0xBE


class Bus:
    def __init__(self, settings: Table, device: Table) -> None:
        self.bus = onewire.OneWire(machine.Pin(settings["pin"]))
        self.roms = {
            f"{rom[0]:02x}-{hexlify(bytes(reversed(rom[1:7]))).decode()}": rom for rom in self.bus.scan()
        }

    def ids(self) -> list[str]:
        return sorted(self.roms)

    def convert(self, name: str) -> None:
        self.send(name, CONVERT)

    def scratchpad(self, name: str) -> bytes:
        self.send(name, READ_SCRATCHPAD)
        data = bytearray(9)
        self.bus.readinto(data)
        return bytes(data)

    def send(self, name: str, command: int) -> None:
        if name not in self.roms:
            raise OSError("it is not on the bus")
        self.bus.select_rom(self.roms[name])
        self.bus.writebyte(command)

    def close(self) -> None:
        """Do nothing, because other probes share the bus."""
