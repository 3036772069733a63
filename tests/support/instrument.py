"""A serial instrument on a real pseudo-terminal, and a quick board file for it."""

import os
import threading
import tty
from contextlib import suppress

LINE = ",".join(map(str, range(1, 15))).encode() + b"\r\n"
BOARD = """extends = "ims-serial"
period = "100ms"
warmup = "0s"
cycle = { baseline = "500ms", sample = "1s", purge = "300ms" }
"""


class Terminal:
    """The far end of a pseudo-terminal. While it is entered, a thread calls `tick` every `every_s`."""

    def __init__(self, every_s):
        self.far, self.near = os.openpty()
        tty.setraw(self.near)
        os.set_blocking(self.far, False)
        self.port, self.every_s = os.ttyname(self.near), every_s
        self.stopped = threading.Event()
        self.thread = threading.Thread(target=self._run)

    def _run(self):
        while not self.stopped.wait(self.every_s):
            self.tick()

    def write(self, data):
        with suppress(OSError):  # nobody is reading
            os.write(self.far, data)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.stopped.set()
        self.thread.join()
        os.close(self.far)
        if self.near is not None:
            os.close(self.near)


class Streaming(Terminal):
    """Sends `line` again and again."""

    def __init__(self, folder, line=LINE, every_s=0.05, board=BOARD):
        super().__init__(every_s)
        self.line, self.board = line, folder / "bench.toml"
        self.board.write_text(f'{board}buses.line.port = "{self.port}"\n')

    def tick(self):
        self.write(self.line)
