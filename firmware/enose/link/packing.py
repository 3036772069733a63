"""Packing records into few bits, for a board's small flash. The layout is in docs/formats.md.

A record becomes a shape and a list of integers. Each integer is stored as its change since the last record
of that shape, in a Rice code that adapts to the size of the changes.
"""

from binascii import crc32
from struct import unpack_from

from enose.link import records
from enose.link.records import FIRST, INTERIM, MORE, RANKS_PER_KIND

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.link.records import Context

# Damage costs the rest of a chain. Its shapes stay in memory.
CHAIN_RECORDS, CHAIN_SHAPES = 128, 6
CONTEXT_EVERY_CHAINS = 8
HOLE = b"\0"  # stands for a number in the shape of a result


class Track:
    """The last integers of one shape, and for each a level that follows the size of its changes."""

    def __init__(self, shape: bytes, context: "Context") -> None:
        self.shape = shape
        count = 2 + (2 * shape.count(HOLE) if shape else 1 + len(context.bits))
        self.numbers, self.levels = [0] * count, [0] * count

    def adapt(self, at: int, ones: int) -> None:
        self.levels[at] = max(self.levels[at] + 5 * ones - 4, 0)


def decimal(fixed: int, rest: int) -> bytes:
    """Return a number's text. `fixed` counts in steps of 0.0001, and `rest` is 1 and any further digits."""
    text = "%s%d.%04d%s" % ("-" if fixed < 0 else "", abs(fixed) // 10000, abs(fixed) % 10000, str(rest)[1:])
    return (text[:-3] + text[-3:].rstrip("0")).encode()


class Packer:
    """Adds the records of one context to `data`. `flush` ends a frame, and a chain spans several frames."""

    def __init__(self, context: "Context") -> None:
        self.context = context
        self.tracks: list[Track] = []
        self.body = bytearray()
        self.link = b""  # the checksum of the chain's last frame
        self.chains = self.left = self.count = self.seq = self.uptime_ms = self.spare = self.spare_bits = 0

    def add(self, record: bytes, data: bytearray) -> None:
        seq, uptime_ms = unpack_from("<IQ", record, 4)
        if not self.left or len(self.tracks) == CHAIN_SHAPES:
            self.flush(data)
            self.chains += 1
            if self.chains % CONTEXT_EVERY_CHAINS == 0:
                data.extend(self.context.record)
            self.body.extend(record[4:16])
            self.tracks, self.link, self.left = [], b"", CHAIN_RECORDS
            self.seq, self.uptime_ms = seq, uptime_ms
        numbers = [seq - self.seq, uptime_ms - self.uptime_ms]
        self.seq, self.uptime_ms = seq, uptime_ms
        track = self._track((self._reading if record[1] < INTERIM else _result)(record, numbers))
        self._put(record[1] % RANKS_PER_KIND, 0)
        for at in range(len(numbers)):
            change = numbers[at] - track.numbers[at]
            track.adapt(at, self._put(2 * change if change >= 0 else ~(2 * change), track.levels[at] >> 4))
        track.numbers = numbers
        self.count += 1
        self.left -= 1

    def flush(self, data: bytearray) -> None:
        if self.count:
            self._put_bits(0, -self.spare_bits % 8)
            self.body.append(self.count)
            rank, seed = (MORE, crc32(self.link)) if self.link else (FIRST, self.context.seed)
            frame = records.framed(rank, self.body, seed)
            data.extend(frame)
            self.body, self.link, self.count = bytearray(), frame[-4:], 0

    def _reading(self, record: bytes, numbers: list[int]) -> bytes:
        """Add the phase and each rounded float32 to `numbers`. Halves keep a board's integers small."""
        numbers.append(record[16])
        at = 17
        for bits in self.context.bits:
            cut = 23 - bits
            low, high = record[at] | record[at + 1] << 8, record[at + 2] | record[at + 3] << 8
            numbers.append((high << 16 - cut) + (low + (1 << cut >> 1) >> cut))
            at += 4
        return b""

    def _track(self, shape: bytes) -> Track:
        for at in range(len(self.tracks)):
            if self.tracks[at].shape == shape:
                self._put(at, 0)
                return self.tracks[at]
        self._put(len(self.tracks), 0)
        self._put(len(shape), 7)
        for byte in shape:
            self._put_bits(byte, 8)
        self.tracks.append(Track(shape, self.context))
        return self.tracks[-1]

    def _put(self, number: int, width: int) -> int:
        """Write a one for each range that `number` is beyond, a zero, and its place in the next range.

        The first two ranges are `width` bits wide, and each later one a bit wider. Return the count of ones.
        """
        ones = 0
        while number >> width:
            number -= 1 << width
            width += ones > 0
            ones += 1
        self._put_bits((2 * number + 1 << ones) - 1, ones + 1 + width)
        return ones

    def _put_bits(self, bits: int, count: int) -> None:
        bits, count = self.spare | bits << self.spare_bits, self.spare_bits + count
        while count > 7:
            self.body.append(bits & 255)
            bits, count = bits >> 8, count - 8
        self.spare, self.spare_bits = bits, count


def _result(record: bytes, numbers: list[int]) -> bytes:
    """Move the decimal numbers of a result's text to `numbers`. Return its kind and the rest of the text."""
    pieces = record[16:-4].split(b":")
    for at in range(len(pieces)):
        token = pieces[at].split(b",")[0].rstrip(b"}")
        whole, _, part = token.partition(b".")
        if part.isdigit() and whole.lstrip(b"-").isdigit() and len(token) < 24 and token[:2] != b"--":
            fixed, rest = int(whole + (part + b"000")[:4]), int(b"1" + part[4:])
            if decimal(fixed, rest) == token:
                numbers += (fixed, rest)
                pieces[at] = HOLE + pieces[at][len(token) :]
    return bytes((record[1] - record[1] % RANKS_PER_KIND,)) + b":".join(pieces)
