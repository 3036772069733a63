"""One file of the outbox. A finished file's name says what it holds, so the node starts quickly."""

import errno

from enose.link.records import CONTEXT, Cursor, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from enose.link.records import Context, Item
    from enose.ports.store import Store

PREFIX = "outbox-"
GONE = (errno.ENOENT, errno.EIO)  # waiting will not bring these records back


class Segment:
    def __init__(self, store: "Store", number: int) -> None:
        self.store, self.number = store, number
        self.name = f"{PREFIX}{number}"
        self.floor = CONTEXT  # the lowest rank in it
        self.count = self.size = 0

    def append(self, items: "list[Item]", last: "Context | None") -> None:
        """`last` is the context of the record before. After an OSError, nothing more may be added."""
        if self.size and self.store.size(self.name) != self.size:
            raise OSError(errno.ENOENT, "a file of the outbox was removed or changed")
        data = b"".join(joined(items, last))
        self.store.append(self.name, (data,))
        self.size += len(data)
        for _ in self._counted(items):
            pass

    def fill(self, items: "Iterable[Item]") -> None:
        """Write the file whole, or not at all."""
        self.name = self.store.draft(joined(self._counted(items)))
        self.size = self.store.size(self.name)
        self.seal()

    def seal(self) -> None:
        name = f"{PREFIX}{self.number}-{self.floor}-{self.count}"
        self.store.rename(self.name, name)
        self.name = name

    def items(self) -> "Iterator[Item]":
        try:
            with open(self.store.path(self.name), "rb") as file:
                yield from Cursor().items(file, self.size)
        except OSError as error:
            if error.errno not in GONE:
                raise

    def _counted(self, items: "Iterable[Item]") -> "Iterator[Item]":
        for item in items:
            self.count += 1
            self.floor = min(self.floor, item[1][1])
            yield item


def find(store: "Store") -> list[Segment]:
    """Return the folder's segments, oldest first."""
    found = []
    for name in store.names(PREFIX):
        fields = name.split("-")[1:]
        if len(fields) in (1, 3) and all(field.isdigit() for field in fields):
            found.append(_opened(store, name, [int(field) for field in fields]))
    return sorted(found, key=lambda segment: segment.number)


def _opened(store: "Store", name: str, fields: list[int]) -> Segment:
    segment = Segment(store, fields[0])
    segment.name, segment.size = name, store.size(name)
    if len(fields) == 3:
        segment.floor, segment.count = fields[1:]
        return segment
    try:
        for _ in segment._counted(segment.items()):
            pass
        segment.seal()
    except OSError as error:
        store.failed(error)
    return segment
