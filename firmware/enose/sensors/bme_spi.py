"""The registers of a BME680, BME688 or BME690 on SPI, with the methods of an I2C bus."""

from enose.types import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.interfaces import SpiBus

PAGE, READ = 0x73, 0x80


class Bus:
    def __init__(self, bus: "SpiBus", spec: Table) -> None:
        self.bus, self.close = bus, bus.close

    def write(self, address: None, data: bytes) -> None:
        self.bus.transfer(bytes((self.select(data[0]), data[1])))

    def read(self, address: None, count: int, register: int) -> bytes:
        return bytes(self.bus.transfer(bytes((self.select(register) | READ,)) + bytes(count))[1:])

    def select(self, register: int) -> int:
        """Turn to the register's page, and return its address there. SPI addresses have only seven bits."""
        self.bus.transfer(bytes((PAGE, 0 if register & 0x80 else 0x10)))
        return register & 0x7F
