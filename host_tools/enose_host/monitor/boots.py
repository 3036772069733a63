"""One start of a node: which of its records have arrived, and how those without a time are dated."""

from dataclasses import dataclass

from enose_host.durations import HOUR_MS
from enose_host.monitor.database import Db, one, table
from enose_host.monitor.messages import Message

TOLERANCE_MS = 2000  # records are not moved for a smaller change in the estimate
CHANGING = ("start_ms", "trusted", "bound_ms", "place", "next_seq", "last_ms", "device", "deleted")


@dataclass(slots=True)
class Boot:
    id: int
    node: int
    name: str
    start_ms: int
    trusted: bool
    bound_ms: int
    place: int | None
    next_seq: int
    last_ms: int | None
    device: str | None
    deleted: bool

    @classmethod
    def find(cls, db: Db, node: int, message: Message) -> "Boot":
        start_ms = message.arrived_ms - (message.uptime_ms or 0)
        db.execute(
            "INSERT OR IGNORE INTO boots (node, name, start_ms, trusted, bound_ms) VALUES (?, ?, ?, 0, ?)",
            (node, message.boot, start_ms, start_ms),
        )
        return cls(**table(db, "SELECT * FROM boots WHERE node = ? AND name = ?", node, message.boot)[0])

    def save(self, db: Db) -> None:
        db.execute(
            f"UPDATE boots SET {' = ?, '.join(CHANGING)} = ? WHERE id = ?",
            [*(getattr(self, name) for name in CHANGING), self.id],
        )

    def date(self, db: Db, message: Message) -> int:
        """Return the message's time. The first message with a time also dates the boot's earlier ones."""
        time_ms, uptime_ms = message.time_ms, message.uptime_ms
        if not self.name or uptime_ms is None:
            self.trusted = True  # without an uptime, the records cannot be dated again later
            return message.arrived_ms if time_ms is None else time_ms
        if time_ms is None:
            self.bound_ms = min(self.bound_ms, message.arrived_ms - uptime_ms)
            return self.start_ms + uptime_ms
        if not self.trusted:
            self.move(db, time_ms - uptime_ms, message.arrived_ms)
            self.trusted = True
        return time_ms

    def move(self, db: Db, start_ms: int, now_ms: int) -> None:
        """Move all the boot's records to a new start. Call it only before the boot is trusted."""
        shift_ms, first_ms, self.start_ms = start_ms - self.start_ms, self.start_ms, start_ms
        if self.last_ms is None or not shift_ms:
            return
        mine = "node = :node AND boot = :boot"
        span = f"{mine} AND time_ms >= :first"
        names = {"node": self.node, "boot": self.id, "shift": shift_ms, "first": first_ms, "now": now_ms}
        hours = f"SELECT DISTINCT node, time_ms / {HOUR_MS}, 1, :now FROM records WHERE {span}"
        db.execute(f"REPLACE INTO hours {hours}", names)
        db.execute(f"UPDATE OR REPLACE records SET time_ms = time_ms + :shift WHERE {span}", names)
        db.execute(f"REPLACE INTO hours {hours}", names | {"first": start_ms})
        db.execute(f"UPDATE gaps SET from_ms = from_ms + :shift, to_ms = to_ms + :shift WHERE {mine}", names)
        for newest in ("latest", "models"):
            db.execute(f"UPDATE {newest} SET time_ms = time_ms + :shift WHERE {mine}", names)
        self.last_ms += shift_ms

    def admit(self, db: Db, seq: int | None, time_ms: int) -> int | None:
        """Count a record. Return the change in the number of missing records, or None for a repeat."""
        if self.deleted:
            return None
        self._take_place(db)
        if seq is None:
            self.last_ms = time_ms
            return 0
        if seq < self.next_seq:
            return self._fill(db, seq, time_ms)
        missing = self.expect(db, seq, time_ms)
        self.next_seq, self.last_ms = seq + 1, time_ms
        return missing

    def expect(self, db: Db, count: int, time_ms: int, is_early: bool = False) -> int:
        """Note that the boot had made `count` records by `time_ms`. Return how many more are missing.

        Records from before the node was first heard, as in a boot that `is_early`, do not count as missing.
        """
        if count <= self.next_seq or self.deleted:
            return 0
        self._take_place(db)
        from_ms = self.start_ms if self.last_ms is None and self.place != 1 and not is_early else self.last_ms
        missing = 0 if from_ms is None else count - self.next_seq
        self._gap(db, self.next_seq, count - 1, from_ms, time_ms)
        self.next_seq, self.last_ms = count, time_ms
        return missing

    def _take_place(self, db: Db) -> None:
        if self.place is None:
            self.place = one(db, "SELECT coalesce(max(place), 0) + 1 FROM boots WHERE node = ?", self.node)
            self.save(db)

    def _gap(
        self, db: Db, first: int, last: int, from_ms: int | None, to_ms: int, gone: bool = False
    ) -> None:
        if first <= last:
            row = (self.id, first, last, self.node, from_ms, to_ms, gone)
            db.execute("INSERT INTO gaps VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def _fill(self, db: Db, seq: int, time_ms: int) -> int | None:
        gap = db.execute(
            "SELECT first_seq, last_seq, from_ms, to_ms, gone FROM gaps WHERE boot = ? AND first_seq <= ? "
            "ORDER BY first_seq DESC LIMIT 1",
            (self.id, seq),
        ).fetchone()
        if gap is None or gap[1] < seq:
            return None
        first, last, from_ms, to_ms, gone = gap
        db.execute("DELETE FROM gaps WHERE boot = ? AND first_seq = ?", (self.id, first))
        self._gap(db, first, seq - 1, from_ms, time_ms, gone)
        self._gap(db, seq + 1, last, time_ms, to_ms, gone)
        return last - seq if from_ms is None else -1


def open_gaps(db: Db, node: int, device: str, most: int) -> tuple[int, str, list[tuple[int, int]]] | None:
    """Return the id, the name and the first gaps of the oldest boot that a device can be asked about."""
    gaps = "gaps INDEXED BY open_gaps WHERE NOT gone AND gaps.node = ?1 AND boot ="
    boot = db.execute(
        f"SELECT id, name FROM boots WHERE node = ?1 AND device = ?2 AND EXISTS (SELECT 1 FROM {gaps} id) "
        "ORDER BY place LIMIT 1",
        (node, device),
    ).fetchone()
    if not boot:
        return None
    query = f"SELECT first_seq, last_seq FROM {gaps} ?2 ORDER BY first_seq LIMIT ?3"
    return boot[0], boot[1], db.execute(query, (node, boot[0], most)).fetchall()


def give_up(db: Db, boot: int, first: int, last: int) -> None:
    """Mark what is still missing from `first` to `last` as gone, so that it is not asked for again."""
    span = "boot = ?1 AND first_seq BETWEEN ?2 AND ?3"
    rest = (
        f"SELECT boot, ?3 + 1, last_seq, node, from_ms, to_ms, gone FROM gaps WHERE {span} AND last_seq > ?3"
    )
    db.execute(f"INSERT INTO gaps {rest}", (boot, first, last))
    db.execute(f"UPDATE gaps SET gone = 1, last_seq = min(last_seq, ?3) WHERE {span}", (boot, first, last))


def settle(db: Db, node: int, now_ms: int) -> None:
    """Date the boots that never had a clock. Each began before it was heard, and ended before the next."""
    next_start_ms = None
    query = "SELECT * FROM boots WHERE node = ? ORDER BY place DESC NULLS FIRST, bound_ms DESC"
    for row in table(db, query, node):
        boot = Boot(**row)
        if not boot.trusted:
            start_ms = boot.bound_ms
            if next_start_ms is not None and boot.last_ms is not None:
                start_ms = max(min(start_ms, next_start_ms - (boot.last_ms - boot.start_ms)), 0)
            if start_ms < boot.start_ms - TOLERANCE_MS:
                boot.move(db, start_ms, now_ms)
                boot.save(db)
        # A boot that sent only health may be very old, so it limits the others only if it is the newest.
        if boot.name and (boot.place is not None or next_start_ms is None):
            next_start_ms = boot.start_ms
