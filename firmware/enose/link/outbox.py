"""The outbox stores each reading and result. A delivered record stays until its space is needed."""

from enose.link import segment
from enose.link.frames import Cursor
from enose.link.records import NOWHERE, position
from enose.link.segment import BLOCK_BYTES, DRAFT, KEPT, PREFIX, Segment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator, Iterable, Sequence

    from enose.link.records import Item, Position
    from enose.ports.store import Store

SEGMENTS = 32
MAX_SEGMENT_BLOCKS = 64
LAST_WRITE_BYTES = 256  # room for the write that fills a segment
BATCH = 8  # records that are handed out at once, and the fewest delivered ones that are worth a frame
RETRY_MS = 5000
SAVE_RECORDS = 500  # this and the store's `save_ms` bound what is sent again after a power cut
MARKS = "delivered"


class Outbox:
    """Records go into `held`, and then into the last of `segments`. The oldest are sent first.

    Each flush erases a block of a board's flash. So records that are delivered in time are written without
    one, and flushed later. With `bits` for each channel, records are packed.

    Three positions follow each other. `taken` is the last record that was handed out, `acked` the last
    that the broker acknowledged, and `delivered` the last that the broker is known to have passed on.
    """

    def __init__(self, store: "Store", max_bytes: int, bits: "Sequence[int]" = ()) -> None:
        self.store, self.bits, self.most_held = store, bits, store.max_held // 3
        store.remove(DRAFT)
        self.segments = [segment.load(store, name) for name in segment.names(store, PREFIX)]
        kept = segment.names(store, KEPT)
        self.kept_blocks = segment.blocks(map(store.size, kept))
        blocks = max_bytes // BLOCK_BYTES
        if bits:  # A board may hold its owner's files. littlefs counts folders twice, which leaves a margin.
            used = self.kept_blocks + segment.blocks(s.size for s in self.segments)
            blocks = min(blocks, used + store.free_bytes() // BLOCK_BYTES)
        segment_blocks = max(1, min(blocks // SEGMENTS, MAX_SEGMENT_BLOCKS))
        self.segment_bytes = segment_blocks * BLOCK_BYTES - LAST_WRITE_BYTES
        self.max_blocks = max(2, blocks - 2 * segment_blocks)  # thinning writes a copy
        self.saved = store.load(MARKS)
        self.delivered = self.acked = self.taken = tuple(self.saved.get("acked", NOWHERE))
        self.dropped: int = self.saved.get("dropped", 0)
        self.starts: dict[str, int] = dict(self.saved.get("starts", {}))  # of boots that were dated late
        numbers = [s.number for s in self.segments] + [segment.number(name) for name in kept[-1:]]
        self.order = self.number = max([self.acked[0]] + numbers) + 1
        self.held: list[Item] = []
        self.tail: Segment | None = None
        self.newest = self.due = NOWHERE  # `due` is flushed at the next turn, unless it is delivered by then
        self.thinning: Generator[None, None, None] | None = None
        self.at, self.cursor = 0, Cursor()  # the segment that is being sent, and the place in it
        self.write_at_ms = self.thin_at_ms = self.save_at_ms = self.unsaved = 0
        self.failing = self.full = False
        self.fault = ""
        self.backlog = sum(s.count for s in self.segments) - self._count_delivered()
        self.unconfirmed = 0  # how many of the backlog are acknowledged
        self.check_space = True
        if numbers:
            from enose.link import boots

            boots.save(store, self.order)

    def add(self, item: "Item") -> None:
        self.held.append(item)
        self.newest = position(item)
        self.backlog += 1
        if len(self.held) > self.store.max_held and self.failing:
            floor, before = min(record[1] for _, record in self.held), len(self.held)
            self.held = [item for item in self.held if item[1][1] > floor]
            self.drop(before - len(self.held))

    def date(self, boot: str, started_ms: int) -> None:
        """Save when `boot` started, to date the records that it made before the clock was trusted."""
        self.starts[boot] = started_ms
        self.save_at_ms = 0

    def poll(self, now_ms: int, urgent: bool = False) -> None:
        """Write what is due."""
        has_turn = now_ms >= self.write_at_ms
        is_late = has_turn and (self.failing or self.due > self.delivered or not self.store.commit_ms)
        if self.held and (is_late or not self.failing and (urgent or len(self.held) > self.most_held)):
            self._write(len(self.held), True)
        if has_turn:
            self.due = self.newest if self.held else NOWHERE
            next_ms = max(self.write_at_ms + self.store.commit_ms // 2, now_ms)
            self.write_at_ms = now_ms + RETRY_MS if self.failing else next_ms
        self.store.sync()
        if self.check_space and now_ms >= self.thin_at_ms:
            try:
                self.check_space = self._make_room()
            except OSError as error:
                self.store.failed(error)
                self.thin_at_ms = now_ms + RETRY_MS
        if now_ms >= self.save_at_ms or self.unsaved >= SAVE_RECORDS:
            self._save()
            self.save_at_ms, self.unsaved = now_ms + self.store.save_ms, 0

    def take(self) -> "list[Item]":
        """Return the next few records to send."""
        while self.at < len(self.segments):
            current = self.segments[self.at]
            if self.cursor.at < current.size:
                if not NOWHERE < current.end <= self.taken:
                    if (items := self._read(current)) or self.fault:
                        return items
                elif self.cursor.at:
                    self.cursor = Cursor()  # the rest was sent from memory
            if self.taken != self.acked or current is self.tail:
                break
            if self.cursor.at:
                self.drop(current.count - self.cursor.count)  # damaged
                current.count = self.cursor.count
            current.end, self.at, self.cursor = self.taken, self.at + 1, Cursor()
            self._retire()
        if self.at >= len(self.segments) - 1 and self.held and self.newest > self.taken:
            return self._hand_out(self.held[self._count_held(self.taken) :])
        if self.taken == self.acked and len(self.segments) <= 1:
            self.backlog, self.full = self.unconfirmed, False
        return []

    def sending(self) -> Segment | None:
        """Return the segment whose records are on their way."""
        return self.segments[self.at] if self.taken != self.acked and self.at < len(self.segments) else None

    def acknowledge(self, place: "Position") -> None:
        """Note the broker's acknowledgement. Call this in the order in which `take` gave the records."""
        self.acked = place
        self.unconfirmed += 1

    def confirm(self, place: "Position", count: int) -> None:
        """Mark `count` acknowledged records, up to `place`, as delivered."""
        self.delivered = place
        self.backlog, self.unconfirmed = max(self.backlog - count, 0), self.unconfirmed - count
        self.unsaved += count
        self._write_delivered(BATCH)
        self._retire()

    def rewind(self, to_delivered: bool = False) -> None:
        """Make `take` start again after the last acknowledged record, or after the last delivered one."""
        if to_delivered and self.acked != self.delivered:
            self.acked, self.at, self.unconfirmed = self.delivered, 0, 0
        if self.taken != self.acked:
            self.taken, self.cursor = self.acked, Cursor()

    def free(self) -> bool:
        """Remove the oldest segment of delivered records. Return False if there is none."""
        for name in segment.names(self.store, KEPT)[:1]:
            self.kept_blocks -= segment.blocks([self.store.size(name)])
            if self.store.remove(name):
                return True
        self.kept_blocks = 0
        return False

    def drop(self, count: int) -> None:
        """Count records that are given up."""
        self.dropped += max(count, 0)
        self.backlog = max(self.backlog - max(count, 0), 0)

    def close(self) -> None:
        if self.thinning:
            self.thinning.close()
        if self.held:
            self._write(len(self.held), True)
        self._seal()
        self.take()  # renames the segments that are delivered
        self._save()

    def _count_held(self, place: "Position") -> int:
        """Return how many of `held` are at or before `place`."""
        count = len(self.held)
        while count and position(self.held[count - 1]) > place:
            count -= 1
        return count

    def _write_delivered(self, least: int) -> None:
        count = self._count_held(self.delivered)
        if self.failing:
            self.held = self.held[count:]
        elif count >= least:
            self._write(count, False)

    def _write(self, count: int, flush: bool) -> None:
        """Move the first records of `held` to the last segment."""
        tail = self.tail or Segment(self.store, self.number)
        try:
            tail.append(self.held[:count], flush)
        except OSError as error:
            self.failing, self.tail = True, None
            self._write_delivered(0)
            if not tail.size:
                self.store.remove(tail.name)
            if self.store.failed(error):
                self.free()
            return
        if not self.tail:
            self.segments.append(tail)
            self.number += 1
            self.check_space = True
        self.tail, self.held, self.failing, self.store.fault = tail, self.held[count:], False, ""
        if flush:
            self.due = NOWHERE
        if tail.size >= self.segment_bytes:
            self._seal()

    def _seal(self) -> None:
        tail, self.tail = self.tail, None
        try:
            if tail:
                tail.seal()
        except OSError as error:
            self.store.failed(error)  # the next start counts it instead

    def _save(self) -> None:
        self._write_delivered(1)
        if self.tail:
            self.store.flush(self.tail.name)
        if not self.backlog:
            self.starts = {}
        marks = {"acked": list(self.delivered), "dropped": self.dropped, "starts": dict(self.starts)}
        if marks != self.saved and self.store.save(MARKS, marks):
            self.saved = marks

    def _read(self, current: Segment) -> "list[Item]":
        cursor, count, self.fault = self.cursor, self.cursor.count, ""
        self.cursor = Cursor()  # one that is interrupted is not used again
        try:
            with open(self.store.path(current.name), "rb") as file:
                batch = self._hand_out(cursor.items(file, current.size, self.taken))
            self.cursor = cursor
            return batch
        except OSError as error:
            if error.errno not in segment.GONE:
                self.fault = f"cannot read {self.store.path(current.name)}, so records wait: {error}"
                return []
        self.cursor.at, self.cursor.count = current.size, count
        if current is self.tail:
            self.tail = None
        return []

    def _hand_out(self, items: "Iterable[Item]") -> "list[Item]":
        batch, taken = [], self.taken
        for item in items:
            if (place := position(item)) > taken:
                taken = place
                batch.append(item)
                if len(batch) == BATCH:
                    break
        self.taken = taken
        return batch

    def _retire(self) -> None:
        """Rename each segment whose records are all delivered."""
        while self.at and self.segments[0].end <= self.delivered:
            self.at -= 1
            done = self.segments.pop(0)
            try:
                self.store.rename(done.name, f"{KEPT}{done.number}")
                self.kept_blocks += segment.blocks([done.size])
            except OSError:
                self.store.remove(done.name)

    def _count_delivered(self) -> int:
        """Return how many records of the first segment are delivered."""
        try:
            items = (item for first in self.segments[:1] for item in segment.read(self.store, first.name))
            return sum(position(item) <= self.delivered for item in items)
        except OSError:
            return 0

    def _make_room(self) -> bool:
        """Free a little space, so that sampling never waits long. Return False if no more can or need be."""
        if not self.thinning:
            if self.kept_blocks + segment.blocks(s.size for s in self.segments) <= self.max_blocks:
                return False
            if self.kept_blocks:
                self.free()
                return True
            from enose.link import thinning

            self.thinning = thinning.plan(self)
            if not self.thinning:
                return False
        for _ in self.thinning:
            return True  # after one step
        self.thinning = None
        return True
