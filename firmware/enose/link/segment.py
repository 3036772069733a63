"""One file of the outbox. A finished file's name says what it holds, so the node starts quickly."""

import errno

from enose.link.frames import Cursor, Writer
from enose.link.records import CONTEXT, NOWHERE, position

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator, Iterable

    from enose.link.records import Item, Position
    from enose.ports.store import Store

PREFIX, KEPT = "outbox-", "kept-"  # a segment is renamed to `kept-N` when all its records are delivered
DRAFT = "outbox-new"  # a segment that thinning has not finished
GONE = (errno.ENOENT, errno.EIO)  # waiting will not bring these records back
BLOCK_BYTES = 4096


class Segment:
    def __init__(self, store: "Store", number: int) -> None:
        self.store, self.number = store, number
        self.name = f"{PREFIX}{number}"
        self.floor = CONTEXT  # the lowest rank in it
        self.count = self.size = 0
        self.end = NOWHERE  # no record in it is later. After a restart, that is known once it has been sent
        self.writer: Writer | None = None

    def append(self, items: "list[Item]", flush: bool) -> None:
        """Without `flush`, a power cut may lose these records. After an OSError, add nothing more."""
        if self.size and self.name not in self.store.unflushed and self.store.size(self.name) != self.size:
            raise OSError(errno.ENOENT, "a file of the outbox was removed or changed")
        writer, self.writer = self.writer or Writer(), None  # one that is interrupted is not used again
        data = writer.encode(items)
        self.store.append(self.name, (data,), flush)
        self.writer, self.size = writer, self.size + len(data)
        self.end = position(items[-1])
        self.tally(items)

    def seal(self) -> None:
        name, self.writer = f"{PREFIX}{self.number}-{self.floor}-{self.count}", None
        self.store.rename(self.name, name)
        self.name = name

    def tally(self, items: "Iterable[Item]") -> None:
        for _, record in items:
            self.count += 1
            self.floor = min(self.floor, record[1])


def read(
    store: "Store", name: str, cursor: Cursor | None = None, start: "Position" = NOWHERE
) -> "Generator[Item, None, None]":
    """Yield a file's records, from `start` or before it. A file that is gone has none."""
    try:
        size = store.size(name)  # first, because it flushes the file
        with open(store.path(name), "rb") as file:
            yield from (cursor or Cursor()).items(file, size, start)
    except OSError as error:
        if error.errno not in GONE:
            raise


def names(store: "Store", prefix: str) -> list[str]:
    """Return the names of the waiting segments (PREFIX) or of the delivered ones (KEPT), oldest first."""
    found = []
    for name in store.names(prefix):
        fields = name.split("-")[1:]
        if len(fields) in (1, 3) and all(field.isdigit() for field in fields):
            found.append((int(fields[0]), name))  # MicroPython would call a `key` at each comparison
    return [name for _, name in sorted(found)]


def number(name: str) -> int:
    return int(name.split("-")[1])


def blocks(sizes: "Iterable[int]") -> int:
    return sum(-(-size // BLOCK_BYTES) for size in sizes)


def load(store: "Store", name: str) -> Segment:
    """Return a waiting segment. One that was left unfinished is counted and sealed."""
    segment = Segment(store, number(name))
    segment.name, segment.size = name, store.size(name)
    if name.count("-") == 3:
        segment.floor, segment.count = map(int, name.split("-")[2:])
        return segment
    try:
        segment.tally(read(store, name))
        segment.seal()
    except OSError as error:
        store.failed(error)
    return segment
