"""A driver on fixed bytes, with no simulator in between."""

from types import SimpleNamespace

from enose.sensors import make_driver
from enose_host.simulation.clock import SteppedClock
from support.rigs import board

I2C = '[buses]\ni2c = { type = "i2c" }\n'


class Registers:
    def __init__(self, registers):
        self.registers, self.written = registers, []

    def write(self, address, data):
        self.written.append((address, data.hex()))

    def read(self, address, count, register=None):
        """A list gives the next of its replies each time."""
        reply = self.registers[register]
        return bytes.fromhex(reply.pop(0) if isinstance(reply, list) else reply)[:count]

    def close(self):
        pass

    def transfer(self, data):
        self.written.append(data.hex())
        return self.read(None, 3)


def driver(text, bus=None, adc=False, latest=None):
    config = board(text)
    spec = config["adcs"]["adc"] if adc else config["sensors"][-1]
    hardware = SimpleNamespace(open=lambda _: bus)
    rig = SimpleNamespace(
        config=config, hardware=hardware, clock=SteppedClock(), latest=latest, shared_buses={}, conversions=[]
    )
    made = make_driver(spec, rig)
    made.start()
    return made
