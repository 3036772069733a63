"""An Arduino on a real pseudo-terminal. Opening its port resets it, and a wrong baud rate gives noise."""

import os
import select
import termios
import threading
import time
import tty
from contextlib import suppress


class Arduino:
    """`sketch()` yields bytes to print, and seconds to wait."""

    def __init__(self, sketch, baud=9600):
        self.sketch, self.speed, self.resets = sketch, getattr(termios, f"B{baud}"), 0
        self.far, near = os.openpty()
        tty.setraw(near)
        self.port = os.ttyname(near)
        os.close(near)
        os.set_blocking(self.far, False)
        self.stopped = threading.Event()
        self.thread = threading.Thread(target=self._run)

    def _is_open(self):
        poller = select.poll()
        poller.register(self.far, select.POLLHUP)
        return not poller.poll(0)

    def _run(self):
        steps, due_s = None, 0
        while not self.stopped.wait(0.01):
            if not self._is_open():
                steps = None
            elif steps is None:
                steps, due_s, self.resets = self.sketch(), time.monotonic() + 0.1, self.resets + 1
            while steps and time.monotonic() >= due_s:
                step = next(steps, 1)
                if isinstance(step, bytes):
                    self._print(step)
                else:
                    due_s = time.monotonic() + step

    def _print(self, data):
        is_understood = termios.tcgetattr(self.far)[4] == self.speed
        with suppress(OSError):
            os.write(self.far, data if is_understood else bytes(byte | 0x80 for byte in data))

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.stopped.set()
        self.thread.join()
        os.close(self.far)
