"""A 1-Wire bus of thermometers, through the kernel's files."""

from concurrent.futures import Future
from pathlib import Path
from threading import Thread

from enose.types import Table


class Bus:
    """Reading a probe's file blocks while the probe converts, so a thread does it."""

    def __init__(self, settings: Table, device: Table) -> None:
        self.folder = Path(settings["folder"])

    def ids(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("??-*"))

    def convert(self, name: str) -> None:
        self.reply: Future[bytes] = Future()
        Thread(target=_read, args=(self.folder / name / "w1_slave", self.reply), daemon=True).start()

    def scratchpad(self, name: str) -> bytes | None:
        """Return the probe's nine bytes, or None if they have not come yet."""
        return self.reply.result() if self.reply.done() else None

    def close(self) -> None:
        """Do nothing, because no file stays open."""


def _read(path: Path, reply: Future[bytes]) -> None:
    try:
        data = bytes.fromhex(path.read_text().partition(":")[0])
        if len(data) != 9:
            raise ValueError("the kernel gave no reading")
        reply.set_result(data)
    except (OSError, ValueError) as error:
        reply.set_exception(OSError(str(error)))
