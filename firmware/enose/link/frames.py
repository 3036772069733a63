"""Writing and reading a file of frames. A frame holds a context, one record, or several packed records."""

import struct
from binascii import crc32

from enose.link.records import CONTEXT, MARK, MORE, NOWHERE, Context, position

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any, BinaryIO

    from enose.link.records import Item, Position


class Writer:
    """Gives the bytes of one file, a few records at a time.

    A record cannot be read without its context. So that is written twice, and again from time to time.
    """

    last = b""  # the context of the record before
    packer: "Any" = None

    def encode(self, items: "Iterable[Item]") -> bytearray:
        data = bytearray()
        for context, record in items:
            if context.record != self.last:
                self._begin(context, data)
            elif not self.packer and not record[4]:  # the low byte of `seq`
                data.extend(context.record)
            if self.packer:
                self.packer.add(record, data)
            else:
                data.extend(record)
        if self.packer:
            self.packer.flush(data)
        return data

    def _begin(self, context: Context, data: bytearray) -> None:
        if self.packer:
            self.packer.flush(data)
        data.extend(context.record * 2)
        self.last, self.packer = context.record, None
        if context.bits:
            from enose.link.packing import Packer

            self.packer = Packer(context)


class Cursor:
    """Reads a file of records, and can continue after the file has grown."""

    at = count = 0
    context: "Any" = None
    unpacker: "Any" = None
    link = b""  # the checksum of the frame before

    def items(self, file: "BinaryIO", end: int, start: "Position" = NOWHERE) -> "Iterator[Item]":
        """Yield each whole record up to the offset `end`. Damaged bytes are skipped.

        A new cursor leaves out most records before `start`, without unpacking them.
        """
        if not self.at and start != NOWHERE:
            self._skip(file, end, start)
        file.seek(self.at)
        while frame := self._next(file, end):
            if frame[1] < MORE:
                self._pass(frame, 1)
                yield self.context, frame
                continue
            if not (self.unpacker and self.unpacker.left):
                self._unpack(frame)
            while self.unpacker.left:
                item = self.unpacker.take()
                self._pass(b"" if self.unpacker.left else frame, 1)
                yield item

    def _unpack(self, frame: bytes) -> None:
        if frame[1] == MORE:
            self.unpacker.load(frame)
        else:
            from enose.link.unpacking import Unpacker

            self.unpacker = Unpacker(self.context, frame)

    def _skip(self, file: "BinaryIO", end: int, start: "Position") -> None:
        found = 0, 0, None
        while frame := self._next(file, end):
            if frame[1] != MORE:
                if position((self.context, frame)) > start:
                    break
                found = self.at, self.count, self.context
            self._pass(frame, 1 if frame[1] < MORE else frame[-5])
        self.at, self.count, self.context = found

    def _pass(self, frame: bytes, count: int) -> None:
        self.count += count
        if frame:
            self.at += len(frame)
            self.link = frame[-4:]

    def _next(self, file: "BinaryIO", end: int) -> bytes:
        """Move past damage and contexts, and return the frame that is there. At the end, return no bytes."""
        while self.at < end:
            frame = file.read(4)
            if (
                len(frame) == 4
                and frame[0] == MARK
                and self.at + 8 + (size := frame[2] | frame[3] << 8) <= end
            ):
                frame += file.read(size + 4)
                if frame[1] == CONTEXT and _is_whole(frame, 0):
                    if not self.context or self.context.record != frame:
                        self.context = Context(frame)
                    self._pass(frame, 0)
                    continue
                if self.context and _is_whole(
                    frame, crc32(self.link) if frame[1] == MORE else self.context.seed
                ):
                    return frame
            self.at += 1
            file.seek(self.at)
        return b""


def _is_whole(frame: bytes, seed: int) -> bool:
    return frame[-4:] == struct.pack("<I", crc32(frame[:-4], seed))
