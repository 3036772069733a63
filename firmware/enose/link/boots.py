"""Where each earlier boot ended. The list outlasts the records, so a monitor can count what it missed."""

import struct

from enose.link import segment
from enose.link.records import NOWHERE, position
from enose.link.segment import KEPT, PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from enose.link.records import Item, Position
    from enose.ports.store import Store
    from enose.types import Table

NAME = "boots"
MAX_GONE = 50  # the list has this many more boots than there are segments


def stored(store: "Store") -> list[str]:
    """Return the names of all segments, oldest first."""
    return segment.names(store, KEPT) + segment.names(store, PREFIX)


def first_position(store: "Store", name: str) -> "Position | None":
    items = segment.read(store, name)
    for item in items:
        items.close()
        return position(item)
    return None


def ended(store: "Store", present: int) -> "Iterator[Table]":
    """Yield the `order`, `boot`, `seq`, `time` and `uptime_ms` of the last record of each earlier boot.

    `present` is the order of the boot that runs.
    """
    order = 0
    for entry in store.lines(NAME):
        order = entry["order"]
        yield entry
    yield from _search(store, order, present)


def save(store: "Store", present: int) -> None:
    """Add the boots that have ended to the saved list. Call this before their records can be removed."""
    try:
        count = order = 0
        for entry in store.lines(NAME):
            count, order = count + 1, entry["order"]
        if new := list(_search(store, order, present)):
            surplus = count + len(new) - len(stored(store)) - MAX_GONE
            store.save_lines(NAME, _after(surplus, (store.lines(NAME), new)))
    except OSError:
        pass  # the outbox reports a file that cannot be read, and the next start tries again


def _after(count: int, runs: "Iterable[Iterable[Table]]") -> "Iterator[Table]":
    return (entry for at, entry in enumerate(e for run in runs for e in run) if at >= count)


def _search(store: "Store", after: int, present: int) -> "Iterator[Table]":
    """Read the ends of the boots between two orders from the segments.

    A boot's order is the number of its first segment. A segment is skipped if the next starts in its boot.
    """
    names = [name for name in stored(store) if after < segment.number(name) < present]
    orders = [(first_position(store, name) or NOWHERE)[0] for name in names]
    last = None
    for name, order, following in zip(names, orders, orders[1:] + [0]):
        for item in () if order == following else segment.read(store, name):
            if item[0].order > after:
                if last and last[0].order != item[0].order:
                    yield _entry(last)
                last = item
    if last:
        yield _entry(last)


def _entry(item: "Item") -> "Table":
    context = item[0]
    seq, uptime_ms = struct.unpack_from("<IQ", item[1], 4)
    time = context.started_ms and context.started_ms + uptime_ms
    return {"order": context.order, "boot": context.boot, "seq": seq, "time": time, "uptime_ms": uptime_ms}
