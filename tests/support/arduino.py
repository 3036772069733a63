"""An Arduino on a real pseudo-terminal. Opening its port resets it, and a wrong baud rate gives noise."""

import os
import select
import termios
import time

from support.instrument import Terminal


class Arduino(Terminal):
    """`sketch()` yields bytes to print, and seconds to wait."""

    def __init__(self, sketch, baud=9600):
        super().__init__(0.01)
        self.sketch, self.speed, self.resets = sketch, getattr(termios, f"B{baud}"), 0
        self.steps, self.due_s = None, 0
        os.close(self.near)  # so that it can tell when the port is opened
        self.near = None

    def _is_open(self):
        poller = select.poll()
        poller.register(self.far, select.POLLHUP)
        return not poller.poll(0)

    def tick(self):
        if not self._is_open():
            self.steps = None
        elif self.steps is None:
            self.steps, self.due_s, self.resets = self.sketch(), time.monotonic() + 0.1, self.resets + 1
        while self.steps and time.monotonic() >= self.due_s:
            step = next(self.steps, 1)
            if isinstance(step, bytes):
                is_understood = termios.tcgetattr(self.far)[4] == self.speed
                self.write(step if is_understood else bytes(byte | 0x80 for byte in step))
            else:
                self.due_s = time.monotonic() + step
