"""Making room in an outbox that is full of undelivered records. Only a long outage loads this."""

from enose.link.frames import Cursor
from enose.link.records import RANKS_PER_KIND, position
from enose.link.segment import BLOCK_BYTES, DRAFT, Segment, blocks, read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator

    from enose.link.outbox import Outbox
    from enose.link.records import Item


def plan(outbox: "Outbox") -> "Generator[None, None, None] | None":
    """Return the steps that free some space, or None if every segment is in use.

    Take the first step at once. Two small neighbours are joined before anything is dropped.
    """
    segments = [None if s is outbox.sending() or s is outbox.tail else s for s in outbox.segments]
    for one, other in zip(segments, segments[1:]):
        if one and other:
            size = one.size + other.size
            saves_block = blocks([size]) < blocks([one.size, other.size])
            if size <= outbox.segment_bytes + (BLOCK_BYTES if saves_block else 0):
                return _rewrite(outbox, [one, other], -1)
    free = [segment for segment in segments if segment]
    if not free:
        return None
    # The newest quarter keeps a kind whole until the rest has none of it left.
    newest = free[len(free) - len(free) // 4 :]
    chosen = min(free, key=lambda s: s.floor + (RANKS_PER_KIND if s in newest else 0))
    return _rewrite(outbox, [chosen], chosen.floor)


def _rewrite(outbox: "Outbox", parts: list[Segment], floor: int) -> "Generator[None, None, None]":
    """Replace neighbours by one segment or none, without delivered records and the ranks up to `floor`.

    Each step copies a few records, so that sampling never waits long. It gives up if delivery gets here.
    """
    store, delivered, done = outbox.store, outbox.delivered, 0
    new = Segment(store, parts[-1].number)
    new.name = DRAFT
    try:
        for part in parts:
            cursor = Cursor()
            while items := _some(read(store, part.name, cursor), outbox.most_held):
                waiting = [item for item in items if position(item) > delivered]
                done += len(items) - len(waiting)
                if kept := [item for item in waiting if item[1][1] > floor]:
                    new.append(kept, False)
                yield
                moved_on = outbox.delivered != delivered and outbox.segments[:1] == parts[:1]
                if moved_on or outbox.sending() in parts or parts[0] not in outbox.segments:
                    return
        if new.count:
            new.seal()
    finally:
        store.remove(DRAFT)
    # Last to first: a power cut then leaves repeats, and never a later record ahead of an earlier one.
    for part in reversed(parts):
        if part.name != new.name:
            store.remove(part.name)
    new.end = parts[-1].end
    start, count = outbox.segments.index(parts[0]), 1 if new.count else 0
    outbox.segments[start : start + len(parts)] = [new][:count]
    outbox.drop(sum(part.count for part in parts) - done - new.count)
    outbox.full = outbox.full or floor >= 0
    if outbox.at >= start + len(parts):
        outbox.at -= len(parts) - count
    elif outbox.at >= start:
        outbox.at, outbox.cursor = start, Cursor()


def _some(items: "Generator[Item, None, None]", most: int) -> "list[Item]":
    found = [item for _, item in zip(range(most), items)]
    items.close()
    return found
