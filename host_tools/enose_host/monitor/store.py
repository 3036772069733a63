"""Writing each message to the database once, inside the caller's transaction."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass, field

from pydantic_core import from_json

from enose.types import Table
from enose_host.durations import HOUR_MS
from enose_host.monitor import boots, summaries
from enose_host.monitor.boots import Boot
from enose_host.monitor.database import Db, enrol, one, set_setting
from enose_host.monitor.messages import HEAD, PHASES, Malformed, Message, dumps, number
from enose_host.monitor.models import NodeModels
from enose_host.monitor.outputs import Declaration

MOST_NODES = 10_000
SETTLE_MS = 2000
PHASE_CODES = {name: code for code, name in enumerate(PHASES)}
COUNTS = ("seen_ms", "offline", "readings", "results", "repeats", "missing")


@dataclass(slots=True)
class KnownNode:
    """What the monitor keeps in memory about one node."""

    models: NodeModels
    id: int
    name: str
    seen_ms: int | None = None
    offline: bool = False
    readings: int = 0
    results: int = 0
    repeats: int = 0
    missing: int = 0
    status: Table = field(default_factory=dict)
    health: Table = field(default_factory=dict)
    boots: dict[str, Boot] = field(default_factory=dict)
    hour: int | None = None  # an hour that is already marked as stale


class MessageStore:
    """Stores messages. It has caches, so make a new one after a failed transaction."""

    def __init__(self, db: Db) -> None:
        self.db = db
        self.nodes = {
            row[1]: KnownNode(NodeModels(db, row[0]), *row)
            for row in db.execute(f"SELECT id, name, {', '.join(COUNTS)} FROM nodes")
        }
        self.layouts: dict[tuple[str, tuple[str, ...]], int] = {}
        for name, kind, body in db.execute(
            "SELECT name, kind, body FROM latest JOIN nodes ON id = node WHERE kind IN ('status', 'health')"
        ):
            setattr(self.nodes[name], kind, from_json(body))
        undated = db.execute("SELECT name FROM nodes WHERE id IN (SELECT node FROM boots WHERE NOT trusted)")
        self.unsettled = {name: 0 for (name,) in undated}  # when each node's estimates last changed

    def add(self, messages: Iterable[Message]) -> list[tuple[KnownNode, Message, int]]:
        """Store the messages. Returns the results that were new, each with its node and time."""
        results = []
        touched: dict[int, KnownNode] = {}
        used: dict[int, Boot] = {}
        for message in messages:
            try:
                node = self._node(message.node)
            except Malformed as error:
                self.skip(f"enose/{message.node}/{message.kind}", error)
                continue
            touched[node.id] = node
            if message.kind == "status":
                self._status(node, message)
                continue
            boot = self._boot(node, message)
            used[boot.id] = boot
            time_ms = self._date(node, boot, message)
            if message.kind == "health":
                if not message.is_before(node.health):
                    self._latest(node, message, boot.id, time_ms)
            elif self._record(node, boot, message, time_ms) and message.kind == "result":
                results.append((node, message, time_ms))
        self._save(touched.values(), used.values())
        return results

    def skip(self, topic: str, why: Malformed) -> None:
        self.db.execute("UPDATE settings SET value = value + 1 WHERE key = 'skipped'")
        set_setting(self.db, "last_skipped", f"{topic[:150]}: {why}")

    def settle(self, now_ms: int) -> None:
        """Move the records of boots without a clock, once a backlog has stopped changing the estimate."""
        for name, changed_ms in list(self.unsettled.items()):
            if now_ms - changed_ms >= SETTLE_MS:
                node = self.nodes[name]
                boots.settle(self.db, node.id, now_ms)
                node.boots.clear()
                del self.unsettled[name]

    def _node(self, name: str) -> KnownNode:
        if name not in self.nodes:
            if len(self.nodes) >= MOST_NODES:
                raise Malformed(f"there are already {MOST_NODES} nodes")
            node_id = enrol(self.db, name)
            self.nodes[name] = KnownNode(NodeModels(self.db, node_id), node_id, name)
        return self.nodes[name]

    def _boot(self, node: KnownNode, message: Message) -> Boot:
        if message.boot not in node.boots:
            node.boots[message.boot] = Boot.find(self.db, node.id, message)
            self.unsettled[node.name] = message.arrived_ms
        return node.boots[message.boot]

    def _date(self, node: KnownNode, boot: Boot, message: Message) -> int:
        bound_ms, trusted = boot.bound_ms, boot.trusted
        time_ms = boot.date(self.db, message)
        starts_earlier = not trusted and boot.bound_ms < min(bound_ms, boot.start_ms - SETTLE_MS)
        if boot.trusted != trusted or starts_earlier:
            self.unsettled[node.name] = message.arrived_ms
        if not message.retained:
            node.seen_ms, node.offline = message.arrived_ms, False
        elif node.seen_ms is None:
            node.seen_ms = min(time_ms, message.arrived_ms)
        return time_ms

    def _status(self, node: KnownNode, message: Message) -> None:
        node.offline = message.body.get("state", message.body.get("status")) == "offline"
        if node.offline:  # a last will does not repeat the node's description
            message.body = node.status | message.body
        elif not message.retained or node.seen_ms is None:
            node.seen_ms = message.arrived_ms
        self._latest(node, message, None, None)
        if "models" in node.status:
            for model in node.models.declare(node.status["models"]):
                self._store_again(node, model, message.arrived_ms)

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
        missing = boot.admit(self.db, message.seq, time_ms)
        if missing is None or not self._insert(node, boot, message, time_ms):
            node.repeats += 1
            return False
        node.missing = min(node.missing + missing, 2**62)
        node.readings += message.kind == "reading"
        node.results += message.kind == "result"
        if node.hour != time_ms // HOUR_MS:
            node.hour = time_ms // HOUR_MS
            summaries.mark_stale(self.db, node.id, node.hour, message.arrived_ms)
        if message.seq in (None, boot.next_seq - 1):
            self._latest(node, message, boot.id, time_ms)
            if message.kind == "result":
                node.models.set_result(message.body, boot.id, time_ms)
                if "models" not in node.status:  # then the node runs one model, the last that was heard
                    node.models.run([message.body.get("model", "")])
        return True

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
        if message.kind in ("status", "health"):
            setattr(node, message.kind, message.body)
        self.db.execute(
            "INSERT INTO latest VALUES (?1, ?2, ?3, ?4, ?5) "
            "ON CONFLICT DO UPDATE SET boot = ?3, time_ms = ?4, body = ?5",
            (node.id, message.kind, boot, time_ms, dumps(message.body)),
        )

    def _save(self, nodes: Iterable[KnownNode], used: Iterable[Boot]) -> None:
        self.db.executemany(
            f"UPDATE nodes SET {' = ?, '.join(COUNTS)} = ? WHERE id = ?",
            ([*(getattr(node, name) for name in COUNTS), node.id] for node in nodes),
        )
        for boot in used:
            boot.save(self.db)
