"""A node's state folder. A board uses this class, and the Linux port adds syncing and a lock."""

import json
import os
from binascii import crc32

from enose.errors import EnoseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import BinaryIO

    from enose.types import Table

SUFFIX = ".v1"
MARK = "format.v2"  # an empty file, which makes release 0.1.0 refuse the folder
SCRATCH = "writing"
NO_SPACE = 28


class Store:
    """Each file's name ends in a version. Files of other names are left alone."""

    # littlefs erases a block at each flush. These are the longest waits before and after delivery.
    commit_ms, save_ms = 10_000, 120_000
    max_held = 100  # records kept in memory while they cannot be written
    batch_bytes = 1500  # of records that are sent again in one message
    remade = False  # the folder was removed and made again, so its small files are gone

    def __init__(self, folder: str) -> None:
        self.folder, self.fault = folder, ""
        self.unflushed: dict[str, BinaryIO] = {}
        self.make_folder()
        for name in os.listdir(folder):
            version = name.rpartition(".v")[2]
            if ".v" in name and version.isdigit() and int(version) > 1 and name != MARK:
                raise EnoseError(f"{folder} has state in the newer format {version}: update enose")
        self.mark()

    def mark(self) -> None:
        try:
            open(f"{self.folder}/{MARK}", "ab").close()
        except OSError:
            pass  # the first write reports a disk that is full or read-only

    def make_folder(self) -> None:
        try:
            os.mkdir(self.folder)
        except OSError:
            pass  # it exists, or listing it says why not

    def path(self, name: str) -> str:
        return f"{self.folder}/{name}{SUFFIX}"

    def names(self, prefix: str) -> list[str]:
        found = os.listdir(self.folder)
        return [name[: -len(SUFFIX)] for name in found if name.startswith(prefix) and name.endswith(SUFFIX)]

    def size(self, name: str) -> int:
        self.flush(name)
        try:
            return os.stat(self.path(name))[6]
        except OSError:
            return 0

    def append(self, name: str, parts: "Iterable[bytes | bytearray]", flush: bool = True) -> None:
        """Without `flush`, the file stays open. littlefs then erases a block only when one is full."""
        file = self.unflushed.pop(name, None) or open(self.path(name), "ab")  # noqa: SIM115
        try:
            for part in parts:
                file.write(part)
            if not flush:
                self.unflushed[name] = file
        finally:
            if name not in self.unflushed:
                file.close()

    def flush(self, name: str) -> None:
        """Close a file that `append` left open. A failure sets `fault`, and the file is then too short."""
        try:
            if name in self.unflushed:
                self.unflushed.pop(name).close()
        except OSError as error:
            self.failed(error)

    def sync(self) -> None:
        """Do nothing, because littlefs commits a file when it is closed."""

    def rename(self, old: str, new: str) -> None:
        if old in self.unflushed:
            self.append(old, ())  # a failure must stop the rename
        os.rename(self.path(old), self.path(new))

    def remove(self, name: str) -> bool:
        self.flush(name)
        try:
            os.remove(self.path(name))
        except OSError:
            return False
        return True

    def draft(self, parts: "Iterable[bytes]") -> str:
        """Write a scratch file, and return its name for `rename`."""
        self.remove(SCRATCH)
        try:
            self.append(SCRATCH, parts)
        except OSError:
            self.remove(SCRATCH)
            raise
        return SCRATCH

    def save(self, name: str, value: "Table") -> bool:
        """Save a table whole, or not at all. A failure returns False and sets `fault`."""
        return self.save_lines(name, (value,))

    def save_lines(self, name: str, values: "Iterable[Table]") -> bool:
        texts = (json.dumps(value).encode() for value in values)
        try:
            self.rename(self.draft(_checksum(text) + text + b"\n" for text in texts), name)
        except OSError as error:
            self.failed(error)
            return False
        return True

    def load(self, name: str) -> "Table":
        """Return what `save` wrote, or an empty table if the file is absent or damaged."""
        return (list(self.lines(name)) or [{}])[0]

    def lines(self, name: str) -> "Iterator[Table]":
        """Yield the tables that `save_lines` wrote, except damaged ones."""
        try:
            with open(self.path(name), "rb") as file:
                while checksum := file.read(9):
                    text = file.readline()[:-1]
                    if checksum == _checksum(text):
                        yield json.loads(text)
        except (OSError, ValueError):  # MicroPython writes a NaN that it cannot read
            pass

    def failed(self, error: OSError) -> bool:
        """Set `fault`, and return whether the disk is full."""
        full = error.errno == NO_SPACE
        # The text leaves out the file's name, so that one fault is reported once.
        why = "the disk is full" if full else getattr(error, "strerror", error)
        self.fault = f"cannot write to {self.folder}: {why}"
        return full

    def free_bytes(self) -> int:
        disk = os.statvfs(self.folder)
        return disk[1] * disk[4]


def _checksum(text: bytes) -> bytes:
    return f"{crc32(text):08x} ".encode()
