"""What a node needs of Linux."""

import faulthandler
import hashlib
import os
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from enose.ports.linux.clock import Clock
from enose.ports.linux.store import Store

FEED_EVERY_S = 5
# A Pi's serial number differs even if its card is a copy.
MACHINE_FILES = ("/etc/machine-id", "/sys/firmware/devicetree/base/serial-number")


class Port:
    """See `Node` for the interface. `clock` is a simulated one, if any."""

    def __init__(self, folder: str, secrets: dict[str, str], clock: Any = None) -> None:
        self.real_clock = Clock()
        self.clock = clock or self.real_clock
        self.store = Store(folder)
        self.device = _device(folder)
        self.secrets, self.reset_cause = secrets, "power"
        self.supervisor = os.environ.get("NOTIFY_SOCKET")
        self.fed_s = -FEED_EVERY_S * 1.0

    def own_folder(self) -> None:
        """Lock the state folder. If a fatal signal ends the node, its traceback is saved there."""
        self.store.lock()
        try:
            if self.store.size("traceback"):
                self.reset_cause = "crash"
                self.store.rename("traceback", "last-traceback")
            faulthandler.enable(os.open(self.store.path("traceback"), os.O_WRONLY | os.O_CREAT, 0o600))
        except OSError as error:
            self.store.failed(error)

    def connect(self, settings: dict[str, Any]) -> Any:
        from enose.ports.linux.transport import Transport

        return Transport(settings)

    def feed(self) -> None:
        """Feed systemd's watchdog, if there is one."""
        if self.supervisor and time.monotonic() - self.fed_s >= FEED_EVERY_S:
            self.fed_s = time.monotonic()
            address = "\0" + self.supervisor[1:] if self.supervisor[0] == "@" else self.supervisor
            # A failure means that systemd is reloading, and the next message will do.
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock:
                sock.sendto(b"READY=1\nWATCHDOG=1", socket.MSG_DONTWAIT, address)

    def prepare_radio_reset(self) -> bool:
        """Linux looks after its own network."""
        return False

    def tidy(self) -> None:
        """Linux has memory to spare."""

    def free_memory(self) -> int | None:
        try:
            with open("/proc/meminfo") as lines:
                return next((int(line.split()[1]) * 1024 for line in lines if "MemAvailable" in line), None)
        except OSError:
            return None

    def say(self, text: str) -> None:
        with suppress(OSError):  # the terminal may have gone
            print(text, file=sys.stderr, flush=True)

    def show(self, message: str) -> None:
        """Print a message. If the reader has gone, as with `| head`, stop the node without a crash."""
        try:
            print(message, flush=True)
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it at exit
            sys.exit(0 if isinstance(error, BrokenPipeError) else f"error: cannot print: {error.strerror}")


def _device(folder: str) -> str:
    """Return an id for this computer and state folder, which is the same at each start."""
    digest = hashlib.sha256(socket.gethostname().encode() + os.fsencode(os.path.realpath(folder)))
    for name in MACHINE_FILES:
        with suppress(OSError):
            digest.update(Path(name).read_bytes())
    return digest.hexdigest()[:8]
