"""Writing each message to the database once, inside the caller's transaction."""

import struct

from pydantic_core import from_json

from enose.types import Table
from enose_host.durations import HOUR_MS
from enose_host.monitor import boots, summaries
from enose_host.monitor.boots import Boot
from enose_host.monitor.clashes import Clashes
from enose_host.monitor.database import Db, one, set_setting
from enose_host.monitor.histories import Histories, KnownNode
from enose_host.monitor.messages import HEAD, PHASES, Malformed, Message, dumps, number
from enose_host.monitor.outputs import Declaration

SETTLE_MS = 2000
PHASE_CODES = {name: code for code, name in enumerate(PHASES)}


class MessageStore:
    """Stores messages. It has caches, so make a new one after a failed transaction."""

    def __init__(self, db: Db) -> None:
        self.db, self.histories, self.clashes = db, Histories(db), Clashes()
        self.histories.refresh()
        self.layouts: dict[tuple[str, tuple[str, ...]], int] = {}
        undated = db.execute("SELECT DISTINCT node FROM boots WHERE NOT trusted")
        self.unsettled = {node: 0 for (node,) in undated}  # when each node's estimates last changed
        self.to_check = dict.fromkeys(self.histories.topics)  # the names that may have records to fetch

    def add(self, message: Message) -> tuple[KnownNode, int | None]:
        """Store a message. Return its node, and its time if it is a new record. Raises Malformed."""
        if message.kind == "health":
            self._identify(message)
        node = self.histories.find(message)
        if message.kind == "status":
            self._status(node, message)
            return node, None
        boot = self._boot(node, message)
        time_ms = self._date(node, boot, message)
        if message.kind != "health":
            return node, time_ms if self._record(node, boot, message, time_ms) else None
        if not message.retained:
            boot.deleted = False  # it was only offline, so what it records from now on is wanted
        if not message.is_before(node.health):
            self._latest(node, message, boot.id, time_ms)
            self._follow_one_model(node, message)
        if message.boot and 0 < (sent := number(message.body.get("sent"))) <= 2**53:
            self._count_missing(node, boot.expect(self.db, int(sent), time_ms))
        self.to_check[node.topic] = None
        return node, None

    def add_ends(self, ends: list[Message], device: str) -> None:
        """Take in a device's list of its boots, oldest first. Each end has the `seq` of its last record."""
        for end in ends:
            self.histories.claim(end, device)
        listed: dict[int, list[tuple[Message, Boot]]] = {}
        for end in ends:
            node = self.histories.find(end, device)
            listed.setdefault(node.id, []).append((end, self._boot(node, end)))
        for node_id, pairs in listed.items():
            node = self.histories.nodes[node_id]
            first_heard = next((at for at, (_, boot) in enumerate(pairs) if boot.place == 1), 0)
            for at, (end, boot) in enumerate(pairs):
                if end.seq is not None:
                    time_ms = self._date(node, boot, end)
                    self._count_missing(node, boot.expect(self.db, end.seq + 1, time_ms, at < first_heard))
            placed = [boot for _, boot in pairs if boot.place]
            for boot, place in zip(placed, sorted(boot.place or 0 for boot in placed), strict=True):
                boot.place = place
            self.unsettled[node_id] = ends[-1].arrived_ms

    def skip(self, topic: str, why: Malformed) -> None:
        self.db.execute("UPDATE settings SET value = value + 1 WHERE key = 'skipped'")
        set_setting(self.db, "last_skipped", f"{topic[:150]}: {why}")

    def settle(self, now_ms: int) -> None:
        """Move the records of boots without a clock, once a backlog has stopped changing the estimate."""
        for node, changed_ms in list(self.unsettled.items()):
            if now_ms - changed_ms >= SETTLE_MS:
                boots.settle(self.db, node, now_ms)
                self.histories.nodes[node].boots.clear()
                del self.unsettled[node]

    def _identify(self, health: Message) -> None:
        """Move a boot to another history if its health shows that it belongs there."""
        if health.boot and (device := health.body.get("device")):
            self.histories.claim(health, device)
        if twin := self.clashes.twin(health):
            self.histories.separate(health, twin)

    def _boot(self, node: KnownNode, message: Message) -> Boot:
        if message.boot not in node.boots:
            self.unsettled[node.id] = message.arrived_ms
        return self.histories.boot(node, message)

    def _count_missing(self, node: KnownNode, change: int) -> None:
        node.missing = min(node.missing + change, 2**62)
        node.reported_missing = min(node.reported_missing, node.missing)

    def _date(self, node: KnownNode, boot: Boot, message: Message) -> int:
        bound_ms, trusted = boot.bound_ms, boot.trusted
        time_ms = boot.date(self.db, message)
        starts_earlier = not trusted and boot.bound_ms < min(bound_ms, boot.start_ms - SETTLE_MS)
        if boot.trusted != trusted or starts_earlier:
            self.unsettled[node.id] = message.arrived_ms
        self._hear(node, message, min(time_ms, message.arrived_ms))
        return time_ms

    def _hear(self, node: KnownNode, message: Message, made_ms: int) -> None:
        """Note when the node was last alive. For a message that the broker kept, that is its own time."""
        is_dated = message.time_ms is not None or message.uptime_ms is not None
        if not message.retained and not message.refilled:
            node.seen_ms, node.offline = message.arrived_ms, False
        elif node.seen_ms is None or is_dated and not message.refilled and message.body != node.health:
            node.seen_ms = max(node.seen_ms or 0, made_ms)

    def _status(self, node: KnownNode, message: Message) -> None:
        node.offline = message.body.get("state", message.body.get("status")) == "offline"
        if node.offline:  # a last will does not repeat the node's description
            message.body = node.status | message.body
        elif not message.retained or node.seen_ms is None:
            node.seen_ms = message.arrived_ms
        self._latest(node, message, None, None)
        self._follow_one_model(node, message)
        if "models" in node.status:
            for model in node.models.declare(node.status["models"]):
                self._store_again(node, model, message.arrived_ms)

    def _follow_one_model(self, node: KnownNode, message: Message) -> None:
        """A node that declares no models runs the last that was heard, unless it says that it has none."""
        if "models" in node.status:
            return
        if message.kind == "result" and node.status.get("model", "") is not None:
            node.models.run([message.body.get("model", "")])
        elif message.kind != "result" and message.body.get("model", "") is None:
            node.models.run([])

    def _store_again(self, node: KnownNode, model: Declaration, now_ms: int) -> None:
        """Read the outputs from the results that came before their model was declared."""
        for time_ms, boot, seq, names, numbers, rest in self.db.execute(
            "SELECT time_ms, boot, seq, names, numbers, rest FROM records CROSS JOIN layouts ON id = layout "
            "WHERE node = ? AND kind = 'result' AND json_extract(rest, '$.model') = ?",
            (node.id, model.id),
        ).fetchall():
            # Version 1 of the database kept a result's numbers only in `numbers`.
            values = struct.unpack(f"<{len(numbers) // 8}d", numbers)
            result = dict(zip(from_json(names), values, strict=True)) | from_json(rest)
            self.db.execute(
                "UPDATE records SET verdict = ?, layout = ?, numbers = ?, rest = ? "
                "WHERE node = ? AND time_ms = ? AND boot = ? AND seq = ?",
                (*self._content(node, "result", result), node.id, time_ms, boot, seq),
            )
            summaries.mark_stale(self.db, node.id, time_ms // HOUR_MS, now_ms)

    def _record(self, node: KnownNode, boot: Boot, message: Message, time_ms: int) -> bool:
        """Store a reading or a result, and return whether it was new."""
        if (message.seq or 0) > boot.next_seq or not boot.next_seq:
            self.to_check[node.topic] = None
        missing = boot.admit(self.db, message.seq, time_ms)
        if missing is None or not self._insert(node, boot, message, time_ms):
            node.repeats += 1
            return False
        self._count_missing(node, missing)
        if not message.refilled:
            node.recorded_ms = node.seen_ms
        node.readings += message.kind == "reading"
        node.results += message.kind == "result"
        if node.hour != time_ms // HOUR_MS:
            node.hour = time_ms // HOUR_MS
            summaries.mark_stale(self.db, node.id, node.hour, message.arrived_ms)
        if self._is_newest(node, boot, message, time_ms):
            self._latest(node, message, boot.id, time_ms)
            if message.kind == "result":
                node.models.set_result(message.body, boot.id, time_ms)
                self._follow_one_model(node, message)
        return True

    def _is_newest(self, node: KnownNode, boot: Boot, message: Message, time_ms: int) -> bool:
        is_last = message.seq in (None, boot.next_seq - 1)
        if not message.refilled or not is_last and message.kind == "reading":
            return is_last
        query = "SELECT 1 FROM latest WHERE node = ? AND kind = ? AND time_ms > ?"
        return not one(self.db, query, node.id, message.kind, time_ms)

    def _insert(self, node: KnownNode, boot: Boot, message: Message, time_ms: int) -> bool:
        seq = -1 - (message.kind == "result") if message.seq is None else message.seq
        phase = PHASE_CODES.get(message.body.get("phase", ""), 0) if message.kind == "reading" else 0
        place = (node.id, time_ms, boot.id, seq, message.uptime_ms, message.time_ms is not None)
        cursor = self.db.execute(
            "INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*place, phase, *self._content(node, message.kind, message.body)),
        )
        return cursor.rowcount == 1

    def _content(self, node: KnownNode, kind: str, body: Table) -> tuple[bool, int, bytes, str | None]:
        """Return a record's columns `verdict`, `layout`, `numbers` and `rest`."""
        rest = {key: value for key, value in body.items() if key not in HEAD}
        if kind == "reading":
            values, verdict = rest.pop("values", {}), {}
        else:
            model = node.models.of(body)
            values, verdict = model.numbers(body), model.final_verdict(body)
        rest |= verdict
        numbers = struct.pack(f"<{len(values)}d", *map(number, values.values()))
        return bool(verdict), self._layout(kind, tuple(values)), numbers, dumps(rest) if rest else None

    def _layout(self, kind: str, names: tuple[str, ...]) -> int:
        if (kind, names) not in self.layouts:
            row = (kind, dumps(names))
            self.db.execute("INSERT OR IGNORE INTO layouts (kind, names) VALUES (?, ?)", row)
            query = "SELECT id FROM layouts WHERE kind = ? AND names = ?"
            self.layouts[kind, names] = one(self.db, query, *row)
        return self.layouts[kind, names]

    def _latest(self, node: KnownNode, message: Message, boot: int | None, time_ms: int | None) -> None:
        if message.kind != "result":
            setattr(node, message.kind, message.body)
        self.db.execute(
            "INSERT INTO latest VALUES (?1, ?2, ?3, ?4, ?5) "
            "ON CONFLICT DO UPDATE SET boot = ?3, time_ms = ?4, body = ?5",
            (node.id, message.kind, boot, time_ms, dumps(message.body)),
        )
