"""Which history each message belongs to. A history is one row of `nodes`, and one card on the page.

A name on the broker has one history, unless simulated records or a second node also use that name.
"""

from dataclasses import dataclass, field
from itertools import chain, count

from pydantic_core import from_json

from enose.types import Table
from enose_host.monitor import boot_edits
from enose_host.monitor.boots import Boot
from enose_host.monitor.database import Db, one, setting
from enose_host.monitor.messages import Malformed, Message
from enose_host.monitor.models import NodeModels

MOST_NODES = 10_000
COUNTS = ("readings", "results", "repeats", "missing")
SAVED = ("seen_ms", "offline", *COUNTS, "reported_missing", "recorded_ms", "troubles")


@dataclass(slots=True)
class KnownNode:
    """What the monitor keeps in memory about one history."""

    models: NodeModels
    id: int
    name: str
    topic: str  # the node's name on the broker
    origin: str | None  # "simulated", "replayed", "" for real sensors, or None until it is heard
    seen_ms: int | None = None
    offline: bool = False
    readings: int = 0
    results: int = 0
    repeats: int = 0
    missing: int = 0
    reported_missing: int = 0
    recorded_ms: int | None = None
    troubles: str | None = None
    reading: Table = field(default_factory=dict)
    status: Table = field(default_factory=dict)
    health: Table = field(default_factory=dict)
    boots: dict[str, Boot] = field(default_factory=dict)
    hour: int | None = None  # an hour that is already marked as stale


class Histories:
    """A cache of the nodes and their boots. `find` and `boot` note what `save` must write."""

    def __init__(self, db: Db) -> None:
        self.db = db
        self.nodes: dict[int, KnownNode] = {}
        self.topics: dict[str, list[KnownNode]] = {}
        self.touched: dict[int, KnownNode] = {}
        self.used: dict[int, Boot] = {}
        self.edits = -1

    def refresh(self) -> None:
        """Read the nodes at the start, and again after the page has changed what is kept here."""
        edits = setting(self.db, "edits") or 0
        if edits != self.edits:
            self.edits = edits
            self._load("true")

    def find(self, message: Message, device: str | None = None) -> KnownNode:
        """Return the history of a message's boot. Raises Malformed if there are too many nodes."""
        alike = self._alike(message) or [self._add(message.node, message.origin)]
        node = alike[0]
        if len(alike) > 1:
            cached = next((other for other in alike if message.boot in other.boots), None)
            device = device or message.body.get("device")
            node = (
                cached
                or self._owner(alike, "name", message.boot)
                or self._owner(alike, "device", device)
                or node
            )
        if node.origin is None:
            node.origin = message.origin
            self.db.execute("UPDATE nodes SET origin = ? WHERE id = ?", (node.origin, node.id))
        self.touched[node.id] = node
        return node

    def boot(self, node: KnownNode, message: Message) -> Boot:
        if message.boot not in node.boots:
            node.boots[message.boot] = Boot.find(self.db, node.id, message)
        boot = node.boots[message.boot]
        self.used[boot.id] = boot
        return boot

    def claim(self, message: Message, device: str) -> None:
        """Note which device a boot ran on. If that device has a history of its own, move the boot there."""
        node = self.find(message, device)
        boot = self.boot(node, message)
        if boot.device is None:
            owner = self._owner(self._alike(message), "device", device)
            boot.device = device
            boot.save(self.db)
            if owner and owner is not node:
                self._move([boot.id], node, owner)

    def separate(self, message: Message, twin: str) -> None:
        """Give two boots that run at the same time a history each. The device that came later moves."""
        node = self.find(message)
        query = (
            "SELECT id FROM boots WHERE node = ?1 AND (name = ?2 OR device = "
            "(SELECT device FROM boots WHERE node = ?1 AND name = ?2)) ORDER BY id"
        )
        earlier, later = sorted(
            [i for (i,) in self.db.execute(query, (node.id, b))] for b in (message.boot, twin)
        )
        if earlier and earlier != later:
            # A released node names no device, so after a restart it can only return to a history with none.
            has_device = "SELECT 1 FROM boots WHERE device NOT NULL AND (node = ? OR id = ?)"
            others = [other for other in self._alike(message)[1:] if other is not node]
            spare = [other for other in others if not one(self.db, has_device, other.id, later[-1])]
            self._move(later, node, spare[0] if spare else self._add(node.topic, message.origin))

    def save(self) -> None:
        self.db.executemany(
            f"UPDATE nodes SET {' = ?, '.join(SAVED)} = ? WHERE id = ?",
            ([*(getattr(node, name) for name in SAVED), node.id] for node in self.touched.values()),
        )
        for boot in self.used.values():
            boot.save(self.db)
        self.touched, self.used = {}, {}

    def _alike(self, message: Message) -> list[KnownNode]:
        """Return the histories that may take a message: real ones for a real boot, and else the others."""
        found = self.topics.get(message.node, [])
        if message.kind == "status" and not message.boot:
            return sorted(found, key=lambda node: node.name != node.topic)[:1]
        return [node for node in found if node.origin is None or bool(node.origin) == bool(message.origin)]

    def _owner(self, nodes: list[KnownNode], column: str, value: str | None) -> KnownNode | None:
        """Return the history of the newest boot with this name or device."""
        ids = ", ".join(str(node.id) for node in nodes)
        query = f"SELECT node FROM boots WHERE node IN ({ids}) AND {column} = ? ORDER BY id DESC"
        return self.nodes.get(one(self.db, query, value))

    def _add(self, topic: str, origin: str) -> KnownNode:
        """Add a history, with the rules of the name's first one. A real node takes the name from a trial."""
        if len(self.nodes) >= MOST_NODES:
            raise Malformed(f"there are already {MOST_NODES} nodes")
        self.save()
        self._load("topic = ?", topic)  # the page may have added it, to give it rules or notes
        if unheard := [node for node in self.topics.get(topic, []) if node.origin is None]:
            return unheard[0]
        for node in self.topics.get(topic, []):
            if node.name == topic and node.origin and not origin:
                self.db.execute(
                    "UPDATE nodes SET name = ? WHERE id = ?",
                    (self._free_name(node.topic, node.origin), node.id),
                )
        has_real = any(not node.origin for node in self.topics.get(topic, []))
        added = one(
            self.db,
            "INSERT INTO nodes (name, topic, origin, rules) VALUES (?1, ?2, ?3, "
            "coalesce((SELECT rules FROM nodes WHERE topic = ?2 ORDER BY id), '{}')) RETURNING id",
            *(self._free_name(topic, origin if has_real else ""), topic, origin),
        )
        self._load("topic = ?", topic)
        return self.nodes[added]

    def _free_name(self, topic: str, origin: str) -> str:
        stem = f"{topic} ({origin})" if origin else topic
        names = chain([stem], (f"{stem} ({number})" for number in count(2)))
        return next(name for name in names if not one(self.db, "SELECT 1 FROM nodes WHERE name = ?", name))

    def _move(self, boots: list[int], source: KnownNode, target: KnownNode) -> None:
        self.save()
        boot_edits.move(self.db, boots, source.id, target.id)
        self._load("topic = ?", source.topic)

    def _load(self, which: str, *values: str) -> None:
        """Read the nodes that meet an SQL condition. It must cover all the histories of a name."""
        query = f"SELECT id, name, topic, origin, {', '.join(SAVED)} FROM nodes WHERE {which} ORDER BY id"
        topics: dict[str, list[KnownNode]] = {}
        for row in self.db.execute(query, values).fetchall():
            node = self.nodes[row[0]] = KnownNode(NodeModels(self.db, row[0]), *row)
            topics.setdefault(node.topic, []).append(node)
        self.topics |= topics
        query = f"SELECT id, kind, body FROM nodes JOIN latest ON id = node WHERE {which}"
        for node_id, kind, body in self.db.execute(f"{query} AND kind != 'result'", values):
            setattr(self.nodes[node_id], kind, from_json(body))
