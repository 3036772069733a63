"""`hasty_node.py JUMP_FILE run ...`: the real command, with short deadlines and a clock that can jump."""

import os
import sys
from pathlib import Path

from enose.link import echo, outbox, records
from enose.ports.linux import transport
from enose_host.cli import main
from enose_host.simulation.clock import SteppedClock

jump_file = Path(sys.argv.pop(1))
write, unix_ms = outbox.Outbox._write, SteppedClock.unix_ms


def told_write(self, count, flush):
    last = self.held[count - 1]
    write(self, count, flush)
    if not self.failing:
        os.write(1, f"stored {last[0].boot} {records.position(last)[1]}\n".encode())


outbox.Outbox._write = told_write
SteppedClock.unix_ms = lambda self: unix_ms(self) + int(jump_file.read_text())
transport.ANSWER_S, transport.CONNECT_S, transport.RETRY_MS = 1, 3, (50, 400)
echo.EVERY_MS, echo.WAIT_MS, echo.BUSY_WAIT_MS = 1000, 200, 800
main()
