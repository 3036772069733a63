"""One file of the outbox. A finished file's name says what it holds, so the node starts quickly."""

import errno

from enose.link.records import CONTEXT, Cursor, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator, Iterable

    from enose.link.records import Context, Item
    from enose.ports.store import Store

PREFIX, KEPT = "outbox-", "kept-"  # a segment is renamed to `kept-N` when all its records are delivered
GONE = (errno.ENOENT, errno.EIO)  # waiting will not bring these records back
BLOCK_BYTES = 4096


class Segment:
    def __init__(self, store: "Store", number: int) -> None:
        self.store, self.number = store, number
        self.name = f"{PREFIX}{number}"
        self.floor = CONTEXT  # the lowest rank in it
        self.count = self.size = 0
        self.end = (0, 0)  # the position of its last record, once all of it has been sent

    def append(self, items: "list[Item]", last: "Context | None") -> None:
        """`last` is the context of the record before. After an OSError, nothing more may be added."""
        if self.size and self.store.size(self.name) != self.size:
            raise OSError(errno.ENOENT, "a file of the outbox was removed or changed")
        data = b"".join(joined(items, last))
        self.store.append(self.name, (data,))
        self.size += len(data)
        for item in items:
            self.tally(item)

    def seal(self) -> None:
        name = f"{PREFIX}{self.number}-{self.floor}-{self.count}"
        self.store.rename(self.name, name)
        self.name = name

    def tally(self, item: "Item") -> "Item":
        self.count += 1
        self.floor = min(self.floor, item[1][1])
        return item


def read(store: "Store", name: str, cursor: Cursor | None = None) -> "Generator[Item, None, None]":
    """Yield a file's records. A file that is gone has none."""
    try:
        with open(store.path(name), "rb") as file:
            yield from (cursor or Cursor()).items(file, store.size(name))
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
        for item in read(store, name):
            segment.tally(item)
        segment.seal()
    except OSError as error:
        store.failed(error)
    return segment
