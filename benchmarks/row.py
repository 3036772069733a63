"""How long reading one row blocks the node: the simulated chips' conversions, and the bits on the I2C bus."""

import argparse

from enose.sources.rig import Rig
from enose_host import boards
from enose_host.simulation.buses import I2cBus
from enose_host.simulation.clock import SteppedClock
from enose_host.simulation.rig import SimulatedHardware

ROWS = 100
BYTE_MS = 9 / 100  # eight bits and an acknowledgement, at 100 kHz


class BusClock(SteppedClock):
    """A clock that transfers move too. It shows whole milliseconds, as a board's does."""

    def uptime_ms(self) -> int:
        return int(self.now_ms)


def time_transfers(clock: BusClock) -> None:
    write, read = I2cBus.write, I2cBus.read

    def timed_write(bus: I2cBus, address: int, data: bytes) -> None:
        clock.sleep_ms((1 + len(data)) * BYTE_MS)
        write(bus, address, data)

    def timed_read(bus: I2cBus, address: int, count: int, register: int | None = None) -> bytes:
        clock.sleep_ms((3 + count) * BYTE_MS)
        return read(bus, address, count, register)

    I2cBus.write, I2cBus.read = timed_write, timed_read


def blocked_ms(board: str, clock: BusClock) -> float:
    config = boards.load(board)
    rig, total_ms = Rig(config, SimulatedHardware(config, clock), clock), 0.0
    for _ in range(ROWS):
        row = None
        while not row:
            clock.sleep_ms(rig.wait_ms())
            before_ms, row = clock.now_ms, rig.poll()
            total_ms += clock.now_ms - before_ms
        assert None not in row[0]
    return total_ms / ROWS


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    clock = BusClock()
    time_transfers(clock)
    for board in ("pico-w", "barn-pi"):
        print(f"{board}: {blocked_ms(board, clock):.1f} ms a row")
