"""A node's state folder. A board uses this class, and the Linux port adds syncing and a lock."""

import json
import os
from binascii import crc32

from enose.errors import EnoseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

VERSION = 1
SUFFIX = f".v{VERSION}"
SCRATCH = "writing"
NO_SPACE = 28


class Store:
    """Each file's name ends in the format's version. Files of other names are left alone."""

    commit_ms = 10_000  # littlefs erases a block at each commit, so rows are gathered
    max_held = 100  # records kept in memory while they cannot be written

    def __init__(self, folder: str) -> None:
        self.folder, self.fault = folder, ""
        try:
            os.mkdir(folder)
        except OSError:
            pass  # it exists, or listing it says why not
        for name in os.listdir(folder):
            version = name.rpartition(".v")[2]
            if ".v" in name and version.isdigit() and int(version) > VERSION:
                raise EnoseError(f"{folder} has state in the newer format {version}: update enose")

    def path(self, name: str) -> str:
        return f"{self.folder}/{name}{SUFFIX}"

    def names(self, prefix: str) -> list[str]:
        found = os.listdir(self.folder)
        return [name[: -len(SUFFIX)] for name in found if name.startswith(prefix) and name.endswith(SUFFIX)]

    def size(self, name: str) -> int:
        try:
            return os.stat(self.path(name))[6]
        except OSError:
            return 0

    def append(self, name: str, parts: "Iterable[bytes]") -> None:
        with open(self.path(name), "ab") as file:
            for part in parts:
                file.write(part)

    def sync(self) -> None:
        """Do nothing, because littlefs commits a file when it is closed."""

    def rename(self, old: str, new: str) -> None:
        os.rename(self.path(old), self.path(new))

    def remove(self, name: str) -> None:
        try:
            os.remove(self.path(name))
        except OSError:
            pass

    def draft(self, parts: "Iterable[bytes]") -> str:
        """Write a scratch file, and return its name for `rename`."""
        self.remove(SCRATCH)
        try:
            self.append(SCRATCH, parts)
        except OSError:
            self.remove(SCRATCH)
            raise
        return SCRATCH

    def save(self, name: str, value: "dict[str, Any]") -> bool:
        """Save a table whole, or not at all. A failure returns False and sets `fault`."""
        text = json.dumps(value).encode()
        try:
            self.rename(self.draft((_checksum(text), text, b"\n")), name)
        except OSError as error:
            self.failed(error)
            return False
        return True

    def load(self, name: str) -> "dict[str, Any]":
        """Return what `save` wrote, or an empty table if the file is absent or damaged."""
        try:
            with open(self.path(name), "rb") as file:
                checksum, text = file.read(9), file.readline()[:-1]
            return json.loads(text) if checksum == _checksum(text) else {}
        except (OSError, ValueError):  # MicroPython writes a NaN that it cannot read
            return {}

    def failed(self, error: OSError) -> None:
        # The text leaves out the file's name, so that one fault is reported once.
        why = "the disk is full" if error.errno == NO_SPACE else getattr(error, "strerror", error)
        self.fault = f"cannot write to {self.folder}: {why}"

    def free_bytes(self) -> int:
        disk = os.statvfs(self.folder)
        return disk[1] * disk[4]


def _checksum(text: bytes) -> bytes:
    return f"{crc32(text):08x} ".encode()
