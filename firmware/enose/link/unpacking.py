"""Reading the records that `packing` wrote. A board loads this only for a backlog or a refill."""

import struct

from enose.link import records
from enose.link.packing import HOLE, Track, decimal
from enose.link.records import FIRST

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.link.records import Context, Item


class Unpacker:
    """Reads one chain, which begins with the frame `first`."""

    def __init__(self, context: "Context", first: bytes) -> None:
        self.context = context
        self.tracks: list[Track] = []
        self.seq, self.uptime_ms = struct.unpack_from("<IQ", first, 4)
        self.load(first)

    def load(self, frame: bytes) -> None:
        self.frame, self.left = frame, frame[-5]
        self.at = 8 * (16 if frame[1] == FIRST else 4)  # in bits

    def take(self) -> "Item":
        """Return the frame's next record. `left` says how many it still has."""
        track = self._track()
        rank, numbers = self._get(0), track.numbers
        for at in range(len(numbers)):
            change = self._get(track.levels[at] >> 4)
            track.adapt(at, self.ones)
            numbers[at] += ~(change >> 1) if change & 1 else change >> 1
        self.seq += numbers[0]
        self.uptime_ms += numbers[1]
        self.left -= 1
        body = bytearray(struct.pack("<IQ", self.seq, self.uptime_ms))
        if track.shape:
            rank += track.shape[0]
            for at, text in enumerate(track.shape[1:].split(HOLE)):
                body.extend(decimal(numbers[2 * at], numbers[2 * at + 1]) + text if at else text)
        else:
            body.append(numbers[2])
            for at, bits in enumerate(self.context.bits):
                number = numbers[3 + at]
                body.extend(
                    struct.pack("<HH", (number & 0xFFFF >> 23 - bits) << 23 - bits, number >> bits - 7)
                )
        return self.context, records.framed(rank, body, self.context.seed)

    def _track(self) -> Track:
        at = self._get(0)
        if at == len(self.tracks):
            self.tracks.append(Track(bytes([self._get_bits(8) for _ in range(self._get(7))]), self.context))
        return self.tracks[at]

    def _get(self, width: int) -> int:
        frame, at, number, ones = self.frame, self.at, 0, 0
        while frame[at >> 3] >> (at & 7) & 1:
            number += 1 << width
            width += ones > 0
            ones += 1
            at += 1
        self.at, self.ones = at + 1, ones
        return number + self._get_bits(width) if width else number

    def _get_bits(self, count: int) -> int:
        at = self.at
        self.at = end = at + count
        return int.from_bytes(self.frame[at >> 3 : end + 7 >> 3], "little") >> (at & 7) & (1 << count) - 1
