"""Loading the bytecode that `enose flash` adds to this module's file.

It holds the overlays, which are rarely used functions that are loaded for one call. It also holds the modules
of some packages, because littlefs would give each a whole block. The first part lists those modules.
"""

import sys
from binascii import crc32

import vfs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import BinaryIO

MOUNT = "/overlay"
__path__ = MOUNT  # so that an overlay is imported as a part of this module
OVERLAY = __name__ + ".overlay"


class Archive:
    """A file system that holds those parts, because only `import` can load bytecode."""

    number = 0  # of the overlay that is being loaded

    def mount(self, *_: object) -> None:
        pass

    umount = mount

    def stat(self, path: str) -> tuple[int, ...]:
        """Any error means that there is no such file. With no branch here, Ctrl-C is never taken for one."""
        return ({".mpy": 0x8000, "/": 0x4000}[path[-4:]],) + (0,) * 9  # a file, or the folder

    def ilistdir(self, _: str) -> "Iterator[object]":
        """To a tool that lists the board's files, this is an empty folder."""
        return iter(())

    def open(self, path: str, _: str) -> "BinaryIO":
        file = open(__file__, "rb")  # noqa: SIM115  # `import` closes it
        number = self.number
        if path != "/overlay.mpy":
            _seek(file, 1)
            at = file.read(4 * file.read(1)[0]).find(crc32(path.encode()).to_bytes(4, "little"))
            if at < 0:
                file.close()
                raise ImportError(path)
            number = 2 + at // 4
        _seek(file, number)
        return file


def load_overlay(number: int) -> "Callable[..., object]":
    archive.number = number
    try:
        return __import__(OVERLAY, None, None, ("overlay",)).overlay
    finally:
        sys.modules.pop(OVERLAY, None)
        globals().pop("overlay", None)


def _seek(file: "BinaryIO", number: int) -> None:
    file.seek(-4 * number, 2)
    file.seek(int.from_bytes(file.read(4), "little"))


archive = Archive()
try:
    vfs.umount(MOUNT)  # `enose flash` loads this module again, without a reset
except OSError:
    pass
vfs.mount(archive, MOUNT)
