"""The state folder on Linux, where a write is safe from a power cut only once it has been synced."""

import os
import shutil
import time
from collections.abc import Iterable

from enose.errors import EnoseError
from enose.ports import store

SYNC_EVERY_S = 5


class Store(store.Store):
    commit_ms, save_ms = 0, 60_000  # the kernel gathers writes, and keeps them if the process is killed
    max_held = 50_000
    batch_bytes = 48_000
    lasting = True  # False for a temporary folder, which is never synced

    def __init__(self, folder: str) -> None:
        self.locked: int | None = None
        super().__init__(folder)
        self.synced_s = time.monotonic()
        self.unsynced: set[str] = set()

    def make_folder(self) -> None:
        os.makedirs(self.folder, mode=0o700, exist_ok=True)

    def lock(self) -> None:
        """Keep other nodes out of the folder until this process ends."""
        import fcntl

        self.locked = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(self.locked, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise EnoseError(
                f"another node is using the state folder {self.folder}: stop it, or give another --state"
            ) from None

    def names(self, prefix: str) -> list[str]:
        self._replace_removed_folder()
        return super().names(prefix)

    def append(self, name: str, parts: Iterable[bytes | bytearray], flush: bool = True) -> None:
        self._replace_removed_folder()
        if self.lasting:
            self.unsynced.add(name)
        super().append(name, parts)

    def _replace_removed_folder(self) -> None:
        if not os.path.isdir(self.folder):
            self.make_folder()
            self.mark()
            self.remade = True
            if self.locked is not None:
                os.close(self.locked)
                self.lock()

    def sync(self) -> None:
        if not self.unsynced or time.monotonic() - self.synced_s < SYNC_EVERY_S:
            return
        self.synced_s = time.monotonic()
        while self.unsynced:
            try:
                _sync(self.path(self.unsynced.pop()), os.O_RDWR)
            except FileNotFoundError:
                pass  # delivered and removed since
            except OSError as error:
                self.failed(error)

    def rename(self, old: str, new: str) -> None:
        if self.lasting:
            _sync(self.path(old), os.O_RDWR)
        self.unsynced.discard(old)
        os.replace(self.path(old), self.path(new))
        if self.lasting and os.name == "posix":
            _sync(self.folder, os.O_RDONLY)

    def free_bytes(self) -> int:
        try:
            return shutil.disk_usage(self.folder).free
        except OSError:
            return 0


def _sync(path: str, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
