"""What surrounds a MicroPython board in tests: stand-ins for its modules, and servers on loopback."""

import os
import socket
import struct
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import serial

from support import program, wait_for
from support.micropython import ULAB_PACKAGE, ulab_command

PARTS = Path(__file__).with_name("board_parts")


class UdpServer:
    def __enter__(self):
        self.sock = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.sock.bind(("127.0.0.1", 0))
        self.address = self.sock.getsockname()
        self.port = self.address[1]
        self.thread = threading.Thread(target=self._serve, daemon=True)
        self.thread.start()
        return self

    def _serve(self):
        while True:
            question, sender = self.sock.recvfrom(512)
            if not question:
                return
            if reply := self.answer(question):
                self.sock.sendto(reply, sender)

    def __exit__(self, *_):
        self.sock.sendto(b"", self.address)
        self.thread.join()
        self.sock.close()


class TimeServer(UdpServer):
    """SNTP, as in RFC 4330. `spoil` may change each reply."""

    unix_s = staticmethod(time.time)
    spoil = staticmethod(lambda reply: reply)

    def answer(self, question):
        stamp = struct.pack("!Q", int((self.unix_s() + 2_208_988_800) * 2**32) % 2**64)
        return self.spoil(b"\x24\x02" + bytes(22) + question[40:48] + stamp + stamp)


class NameServer(UdpServer):
    """Every name is an alias of 127.0.0.1, but `missing` is unknown and `silent` gets no reply."""

    def answer(self, question):
        if b"silent" in question:
            return None
        if b"missing" in question:
            return question[:2] + b"\x81\x83" + question[4:]
        alias = b"\xc0\x0c\0\5\0\1\0\0\0\x3c\0\6\3www\xc0\x0c"
        address = b"\3www\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4\x7f\0\0\1"
        return question[:2] + b"\x81\x80\0\1\0\2\0\0\0\0" + question[12:] + alias + address


def _await_prompt(link):
    """Until it is ready, Ctrl-C would end the interpreter."""
    with serial.Serial(str(link), timeout=60) as port:
        port.write(b"6 * 7\r")
        assert port.read_until(b"42").endswith(b"42")
        port.read_until(b">>> ")


@contextmanager
def serial_board(folder, ulab=True, arguments=()):
    """Real MicroPython behind a pty, with `folder` as its flash. Yields the port."""
    folder.mkdir(exist_ok=True)
    link = folder.with_suffix(".port")
    if ulab:
        ulab_command("", folder.parent)  # skips without it
        command = [program("node"), Path(__file__).with_name("repl.mjs"), ULAB_PACKAGE, folder]
    else:
        command = [program("micropython"), *arguments]
    # The unix REPL must have a terminal, which also turns Ctrl-C into its signal.
    far_end = (
        "EXEC:" + " ".join(map(str, command)) + (",nofork" if ulab else ",pty,setsid,ctty,stderr,opost=0")
    )
    process = subprocess.Popen(
        [program("socat"), f"PTY,link={link},rawer", far_end],
        cwd=folder,
        env=os.environ | {"MICROPYPATH": f":{PARTS}:lib"},
    )
    try:
        wait_for(link.exists, what="the pty")
        if not arguments:
            _await_prompt(link)
        yield os.path.realpath(link)
    finally:
        process.terminate()
        try:
            process.wait(5)
        except subprocess.TimeoutExpired:  # socat sometimes does not end when its pty has just closed
            process.kill()
            process.wait()
