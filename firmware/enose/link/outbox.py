"""The outbox stores each reading and result until the broker has acknowledged it."""

from enose.link import segment
from enose.link.records import CONTEXT, RANKS_PER_KIND, Cursor, position
from enose.link.segment import Segment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from enose.link.records import Context, Item
    from enose.ports.store import Store

BLOCK_BYTES = 4096
SEGMENTS = 32
MAX_SEGMENT_BLOCKS = 64
BATCH = 8
RETRY_MS = 5000
SAVE_MS, SAVE_RECORDS = 60_000, 500  # either bounds what is sent again after a power cut
MARKS = "delivered"


class Outbox:
    """Records go into `held`, then into the last segment, and leave from the first.

    `taken` and `acked` are the positions of the last record handed out and the last one acknowledged.
    """

    def __init__(self, store: "Store", max_bytes: int) -> None:
        self.store = store
        blocks = max_bytes // BLOCK_BYTES
        segment_blocks = max(1, min(blocks // SEGMENTS, MAX_SEGMENT_BLOCKS))
        self.segment_bytes = segment_blocks * BLOCK_BYTES * 7 // 8  # the last commit runs over
        self.max_blocks = max(2, blocks - 2 * segment_blocks)  # thinning writes a copy
        self.segments = segment.find(store)
        self.saved = store.load(MARKS)
        self.acked = self.taken = tuple(self.saved.get("acked", (0, 0)))
        self.dropped: int = self.saved.get("dropped", 0)
        self.starts: dict[str, int] = dict(self.saved.get("starts", {}))  # of boots that were dated late
        self.order = self.number = max([self.acked[0]] + [s.number for s in self.segments]) + 1
        self.held: list[Item] = []
        self.tail: Segment | None = None
        self.last: Context | None = None
        self.cursor = Cursor()
        self.write_at_ms = self.thin_at_ms = self.save_at_ms = self.unsaved = 0
        self.failing = self.full = False
        self.fault = ""
        self.backlog = sum(s.count for s in self.segments) - self._count_delivered()
        self.check_space = True

    def add(self, item: "Item") -> None:
        self.held.append(item)
        self.backlog += 1
        if len(self.held) > self.store.max_held and self.failing:
            self._thin_held()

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
        while self.segments:
            first = self.segments[0]
            if self.cursor.at < first.size and ((items := self._read(first)) or self.fault):
                return items
            if self.taken != self.acked or first is self.tail:
                break
            self._drop(first.count - self.cursor.count)  # damaged
            self._remove_first()
        if self.failing and not self.segments:
            return self._hand_out(iter(self.held))
        if self.taken == self.acked and len(self.segments) <= 1:
            self.backlog, self.full = len(self.held), False
        return []

    def acknowledge(self, place: tuple[int, int]) -> None:
        """Mark a record as delivered. Call this in the order in which `take` gave the records."""
        self.acked = place
        self.backlog -= 1
        self.unsaved += 1
        if self.held and position(self.held[0]) <= place:
            self.held.pop(0)

    def rewind(self) -> None:
        """Make `take` start again from the first record that is not acknowledged."""
        if self.taken != self.acked:
            self.taken, self.cursor = self.acked, Cursor()

    def close(self) -> None:
        if self.held:
            self._commit()
        self._seal()
        self.take()  # removes the segments that are delivered
        self._save()

    def _commit(self) -> None:
        tail = self.tail or Segment(self.store, self.number)
        try:
            tail.append(self.held, self.last)
        except OSError as error:
            self.store.failed(error)
            self.failing, self.tail, self.last = True, None, None
            if not tail.size:
                self.store.remove(tail.name)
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
        marks = {"acked": list(self.acked), "dropped": self.dropped, "starts": dict(self.starts)}
        if marks != self.saved and self.store.save(MARKS, marks):
            self.saved = marks

    def _read(self, first: Segment) -> "list[Item]":
        self.fault, before = "", (self.taken, self.cursor.count)
        try:
            with open(self.store.path(first.name), "rb") as file:
                return self._hand_out(self.cursor.items(file, first.size))
        except OSError as error:
            self.taken, self.cursor.count = before  # a batch that was cut short is not handed out
            if error.errno not in segment.GONE:
                self.cursor = Cursor()
                self.fault = f"cannot read {self.store.path(first.name)}, so records wait: {error}"
                return []
        self.cursor.at = first.size
        if first is self.tail:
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

    def _remove_first(self) -> None:
        self.store.remove(self.segments.pop(0).name)
        self.cursor = Cursor()

    def _count_delivered(self) -> int:
        try:
            return sum(position(item) <= self.acked for first in self.segments[:1] for item in first.items())
        except OSError:
            return 0

    def _drop(self, count: int) -> None:
        self.dropped += max(count, 0)
        self.backlog = max(self.backlog - max(count, 0), 0)

    def _thin_held(self) -> None:
        unsent = [item[1][1] for item in self.held if position(item) > self.taken]
        floor, before = min(unsent or [CONTEXT]), len(self.held)
        self.held = [item for item in self.held if item[1][1] > floor or position(item) <= self.taken]
        self._drop(before - len(self.held))

    def _make_room(self) -> bool:
        """Free a little space, so that sampling never waits long. Return False if none is needed."""
        sealed = [s for s in self.segments[self.taken != self.acked :] if s is not self.tail]
        if not sealed or sum(-(-s.size // BLOCK_BYTES) for s in self.segments) <= self.max_blocks:
            return False
        for pair in zip(sealed, sealed[1:]):
            if pair[0].size + pair[1].size <= self.segment_bytes:
                self._rewrite(list(pair), -1)
                return True
        # The newest quarter keeps a kind whole until the rest has none of it left.
        newest = sealed[len(sealed) - len(sealed) // 4 :]
        thinnest = min(sealed, key=lambda s: s.floor + RANKS_PER_KIND * (s in newest))
        self._rewrite([thinnest], thinnest.floor)
        self.full = True
        return True

    def _rewrite(self, parts: list[Segment], floor: int) -> None:
        """Replace neighbours by one segment, without the ranks up to `floor`."""
        at = self.segments.index(parts[0])
        waiting = sum(part.count for part in parts) - (0 if at else self._count_delivered())
        new = Segment(self.store, parts[-1].number)
        new.fill(i for part in parts for i in part.items() if i[1][1] > floor and position(i) > self.acked)
        self.segments[at : at + len(parts)] = [new] if new.count else []
        # Last to first: a cut in between then leaves repeats, and never a later record ahead of an earlier.
        for part in reversed(parts if new.count else parts + [new]):
            if part.name != new.name or not new.count:
                self.store.remove(part.name)
        self._drop(waiting - new.count)
        if not at:
            self.cursor = Cursor()
