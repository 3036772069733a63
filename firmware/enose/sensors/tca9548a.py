"""One of the eight ports of a Texas Instruments TCA9548A, as an I2C bus of its own."""

from enose.sensors import Fault
from enose.types import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.interfaces import I2cBus


class Bus:
    """The port is connected only during a transfer, so chips on other ports may have the same address."""

    def __init__(self, bus: "I2cBus", spec: Table) -> None:
        self.bus = bus
        self.address, self.port = spec["mux_address"], spec["mux_port"]

    def write(self, address: int, data: bytes) -> None:
        self.connect(1 << self.port)
        try:
            self.bus.write(address, data)
        finally:
            self.connect(0)

    def read(self, address: int, count: int, register: "int | None" = None) -> bytes:
        self.connect(1 << self.port)
        try:
            return self.bus.read(address, count, register)
        finally:
            self.connect(0)

    def close(self) -> None:
        self.bus.close()

    def connect(self, ports: int) -> None:
        try:
            self.bus.write(self.address, bytes((ports,)))
        except OSError:
            raise Fault(f"no answer from the TCA9548A at {self.address:#x}. Check its power and its wires")
