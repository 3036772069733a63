"""Making room in an outbox that is full of undelivered records. Only a long outage loads this."""

from enose.link.records import RANKS_PER_KIND, joined, position
from enose.link.segment import Segment, read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.link.records import Position


def choose(segments: "list[Segment | None]", segment_bytes: int) -> tuple[int, int, int]:
    """Return the start and stop of the segments to rewrite, and the highest rank to drop from them.

    None stands for a segment that is in use. Two small neighbours are joined before anything is dropped.
    """
    for at, (one, other) in enumerate(zip(segments, segments[1:])):
        if one and other and one.size + other.size <= segment_bytes:
            return at, at + 2, -1
    free = [segment for segment in segments if segment]
    if not free:
        return 0, 0, -1
    # The newest quarter keeps a kind whole until the rest has none of it left.
    newest = free[len(free) - len(free) // 4 :]
    chosen = min(free, key=lambda s: s.floor + (RANKS_PER_KIND if s in newest else 0))
    at = segments.index(chosen)
    return at, at + 1, chosen.floor


def rewrite(parts: list[Segment], floor: int, delivered: "Position") -> list[Segment]:
    """Replace neighbours by one segment or none, without delivered records and the ranks up to `floor`."""
    store = parts[0].store
    new = Segment(store, parts[-1].number)
    items = (i for part in parts for i in read(store, part.name) if i[1][1] > floor)
    new.name = store.draft(joined(new.tally(item) for item in items if position(item) > delivered))
    new.size, new.end = store.size(new.name), parts[-1].end
    new.seal()
    # Last to first: a power cut then leaves repeats, and never a later record ahead of an earlier one.
    for part in reversed(parts if new.count else parts + [new]):
        if part.name != new.name or not new.count:
            store.remove(part.name)
    return [new] if new.count else []
