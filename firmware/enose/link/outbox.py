"""The outbox stores each reading and result. A delivered record stays until its space is needed."""

from enose.link import segment
from enose.link.records import Cursor, position
from enose.link.segment import BLOCK_BYTES, KEPT, PREFIX, Segment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from enose.link.records import Context, Item, Position
    from enose.ports.store import Store

SEGMENTS = 32
MAX_SEGMENT_BLOCKS = 64
BATCH = 8
RETRY_MS = 5000
SAVE_MS, SAVE_RECORDS = 60_000, 500  # either bounds what is sent again after a power cut
MARKS = "delivered"


class Outbox:
    """Records go into `held`, and then into the last of `segments`. They are sent from the first.

    Three positions follow each other. `taken` is the last record that was handed out, `acked` the last
    that the broker acknowledged, and `delivered` the last that the broker is known to have passed on.
    """

    def __init__(self, store: "Store", max_bytes: int) -> None:
        self.store = store
        blocks = max_bytes // BLOCK_BYTES
        segment_blocks = max(1, min(blocks // SEGMENTS, MAX_SEGMENT_BLOCKS))
        self.segment_bytes = segment_blocks * BLOCK_BYTES * 7 // 8  # the last commit runs over
        self.max_blocks = max(2, blocks - 2 * segment_blocks)  # thinning writes a copy
        self.segments = [segment.load(store, name) for name in segment.names(store, PREFIX)]
        kept = segment.names(store, KEPT)
        self.kept_blocks = segment.blocks(map(store.size, kept))
        self.saved = store.load(MARKS)
        self.delivered = self.acked = self.taken = tuple(self.saved.get("acked", (0, 0)))
        self.dropped: int = self.saved.get("dropped", 0)
        self.starts: dict[str, int] = dict(self.saved.get("starts", {}))  # of boots that were dated late
        numbers = [s.number for s in self.segments] + [segment.number(name) for name in kept[-1:]]
        self.order = self.number = max([self.acked[0]] + numbers) + 1
        self.held: list[Item] = []
        self.tail: Segment | None = None
        self.last: Context | None = None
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
        self.backlog += 1
        if len(self.held) > self.store.max_held and self.failing:
            floor, before = min(record[1] for _, record in self.held), len(self.held)
            self.held = [item for item in self.held if item[1][1] > floor]
            self._drop(before - len(self.held))

    def date(self, boot: str, started_ms: int) -> None:
        """Save when `boot` started, to date the records that it made before the clock was trusted."""
        self.starts[boot] = started_ms
        self.save_at_ms = 0

    def poll(self, now_ms: int, urgent: bool = False) -> None:
        """Write what is due."""
        early = not self.failing and (urgent or len(self.held) > self.store.max_held // 4)
        if self.held and (early or now_ms >= self.write_at_ms):
            self._commit()
            self.write_at_ms = now_ms + (RETRY_MS if self.failing else self.store.commit_ms)
        self.store.sync()
        if self.check_space and now_ms >= self.thin_at_ms:
            try:
                self.check_space = self._make_room()
            except OSError as error:
                self.store.failed(error)
                self.thin_at_ms = now_ms + RETRY_MS
        if now_ms >= self.save_at_ms or self.unsaved >= SAVE_RECORDS:
            self._save()
            self.save_at_ms, self.unsaved = now_ms + SAVE_MS, 0

    def take(self) -> "list[Item]":
        """Return the next few records to send. They are stored first, unless the disk refuses."""
        while self.at < len(self.segments):
            current = self.segments[self.at]
            if self.cursor.at < current.size and ((items := self._read(current)) or self.fault):
                return items
            if self.taken != self.acked or current is self.tail:
                break
            self._drop(current.count - self.cursor.count)  # damaged
            current.count, current.end = self.cursor.count, self.taken
            self.at, self.cursor = self.at + 1, Cursor()
            self._retire()
        if self.failing and self.at == len(self.segments):
            return self._hand_out(iter(self.held))
        if self.taken == self.acked and len(self.segments) <= 1:
            self.backlog, self.full = len(self.held) + self.unconfirmed, False
        return []

    def acknowledge(self, place: "Position") -> None:
        """Note the broker's acknowledgement. Call this in the order in which `take` gave the records."""
        self.acked = place
        self.unconfirmed += 1

    def confirm(self, place: "Position", count: int) -> None:
        """Mark `count` acknowledged records, up to `place`, as delivered."""
        self.delivered = place
        self.backlog, self.unconfirmed = max(self.backlog - count, 0), self.unconfirmed - count
        self.unsaved += count
        while self.held and position(self.held[0]) <= place:
            self.held.pop(0)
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

    def close(self) -> None:
        if self.held:
            self._commit()
        self._seal()
        self.take()  # renames the segments that are delivered
        self._save()

    def _commit(self) -> None:
        tail = self.tail or Segment(self.store, self.number)
        try:
            tail.append(self.held, self.last)
        except OSError as error:
            self.failing, self.tail, self.last = True, None, None
            if not tail.size:
                self.store.remove(tail.name)
            if self.store.failed(error):
                self.free()
            return
        if not self.tail:
            self.segments.append(tail)
            self.number += 1
            self.check_space = True
        self.tail, self.last = tail, self.held[-1][0]
        self.held, self.failing, self.store.fault = [], False, ""
        if tail.size >= self.segment_bytes:
            self._seal()

    def _seal(self) -> None:
        tail, self.tail, self.last = self.tail, None, None
        try:
            if tail:
                tail.seal()
        except OSError as error:
            self.store.failed(error)  # the next start counts it instead

    def _save(self) -> None:
        if not self.backlog:
            self.starts = {}
        marks = {"acked": list(self.delivered), "dropped": self.dropped, "starts": dict(self.starts)}
        if marks != self.saved and self.store.save(MARKS, marks):
            self.saved = marks

    def _read(self, current: Segment) -> "list[Item]":
        self.fault, before = "", (self.taken, self.cursor.count)
        try:
            with open(self.store.path(current.name), "rb") as file:
                return self._hand_out(self.cursor.items(file, current.size))
        except OSError as error:
            self.taken, self.cursor.count = before  # a batch that was cut short is not handed out
            if error.errno not in segment.GONE:
                self.cursor = Cursor()
                self.fault = f"cannot read {self.store.path(current.name)}, so records wait: {error}"
                return []
        self.cursor.at = current.size
        if current is self.tail:
            self.tail = self.last = None
        return []

    def _hand_out(self, items: "Iterator[Item]") -> "list[Item]":
        batch = []
        for item in items:
            if (place := position(item)) > self.taken:
                self.taken = place
                batch.append(item)
                if len(batch) == BATCH:
                    break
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

    def _drop(self, count: int) -> None:
        self.dropped += max(count, 0)
        self.backlog = max(self.backlog - max(count, 0), 0)

    def _make_room(self) -> bool:
        """Free a little space, so that sampling never waits long. Return False if none is needed."""
        if self.kept_blocks + segment.blocks(s.size for s in self.segments) <= self.max_blocks:
            return False
        if self.kept_blocks:
            self.free()
            return True
        from enose.link import thinning

        busy = self.segments[self.at] if self.taken != self.acked and self.at < len(self.segments) else None
        choices = [None if s is busy or s is self.tail else s for s in self.segments]
        start, stop, floor = thinning.choose(choices, self.segment_bytes)
        if start == stop:
            return False
        parts = self.segments[start:stop]
        waiting = sum(part.count for part in parts) - (0 if start else self._count_delivered())
        self.segments[start:stop] = new = thinning.rewrite(parts, floor, self.delivered)
        self._drop(waiting - sum(s.count for s in new))
        self.full = self.full or floor >= 0
        if self.at >= stop:
            self.at -= len(parts) - len(new)
        elif self.at >= start:
            self.at, self.cursor = start, Cursor()
        return True
