"""Asking nodes for the records that are missing. docs/mqtt.md has the protocol.

Each node has one request open at a time, and each request has one answer. So no broker's queue can fill.
"""

import secrets
from dataclasses import dataclass, field

from enose.backoff import Backoff
from enose.types import Table
from enose_host.monitor import boots, messages
from enose_host.monitor.histories import KnownNode
from enose_host.monitor.messages import Message, dumps, number
from enose_host.monitor.store import MessageStore

MOST_OPEN = 20
MOST_RANGES = 30  # a node takes requests of up to 1,024 bytes
MOST_BOOTS = 50_000
ANSWER_MS = 5000
PATIENCE = 3  # requests without an answer, before that is reported


@dataclass(slots=True)
class Fetch:
    """The exchange with one connection of one node."""

    connection: tuple[str, object]  # the running boot, and its count of reconnections
    ends: list[Message] = field(default_factory=list)  # the boots that it has listed so far
    is_listed: bool = False
    request: Table | None = None
    boot_id: int = 0  # of the boot whose records `request` asks for
    tries: int = 0
    asked_ms: int = 0
    backoff: Backoff = field(default_factory=lambda: Backoff(ANSWER_MS))


class Refills:
    def __init__(self, store: MessageStore) -> None:
        self.store, self.db, self.histories = store, store.db, store.histories
        self.fetches: dict[int, Fetch] = {}
        self.open: dict[int, int] = {}  # when each request that may still be answered was sent

    def requests(self, now_ms: int) -> list[tuple[str, str]]:
        """Return the topic and payload of each request that is due."""
        self.open = {node: at_ms for node, at_ms in self.open.items() if 0 <= now_ms - at_ms < ANSWER_MS}
        due = []
        for topic in list(self.store.to_check):
            if len(self.open) >= MOST_OPEN:
                break
            del self.store.to_check[topic]
            for node, fetch in self._wanting(topic):
                self.store.to_check[topic] = None  # at the end, so that nodes take turns
                if not fetch.tries or not 0 <= now_ms - fetch.asked_ms < fetch.backoff.wait_ms:
                    fetch.tries += 1
                    fetch.backoff.failed()
                    fetch.asked_ms = self.open[node.id] = now_ms
                    due.append((f"enose/{topic}/command", dumps(fetch.request)))
        return due

    def on_answer(self, node: KnownNode, answer: Message) -> None:
        """Take in an answer, after its records are stored."""
        fetch, body = self.fetches.get(node.id), answer.body
        if not fetch or not fetch.request or fetch.request["id"] != body.get("id"):
            return
        if "ranges" not in fetch.request:
            ends = list(messages.ends(answer))
            fetch.ends += ends
            if not (body.get("more") and ends and len(fetch.ends) < MOST_BOOTS):
                self.store.add_ends([*fetch.ends, answer], node.health["device"])
                fetch.ends, fetch.is_listed = [], True
        elif (first := fetch.request["ranges"][0][0]) <= (through := number(body.get("through"))):
            boots.give_up(self.db, fetch.boot_id, first, min(int(through), fetch.request["ranges"][-1][1]))
        else:
            return
        fetch.request, fetch.tries = None, 0
        fetch.backoff.reset()
        self.open.pop(node.id, None)

    def why_missing(self, node: KnownNode) -> str | None:
        """Say why a history's missing records do not come. Return None while they are being fetched."""
        tries = [fetch.tries for _, fetch in self._wanting(node.topic)]
        if tries and min(tries) <= PATIENCE:
            return None
        if tries:
            return "the node does not answer requests for them. Let the monitor write to enose/+/command"
        if "device" not in node.health:
            return "this node's firmware cannot send them again"
        return "the node is offline" if node.offline else "the node no longer has them"

    def _wanting(self, topic: str) -> list[tuple[KnownNode, Fetch]]:
        """Return the nodes of a name that can be asked and have something to be asked for."""
        found = []
        for node in self.histories.topics.get(topic, []):
            if node.offline or not node.health.get("device") or not node.health.get("boot"):
                continue
            connection = (str(node.health["boot"]), node.health.get("reconnects"))
            if node.id not in self.fetches or self.fetches[node.id].connection != connection:
                self.fetches[node.id] = Fetch(connection)
            fetch = self.fetches[node.id]
            if fetch.request is None and (wanted := self._next_question(node, fetch)):
                fetch.request = {"refill": connection[0], "id": secrets.randbelow(2**30), **wanted}
            if fetch.request:
                found.append((node, fetch))
        return found

    def _next_question(self, node: KnownNode, fetch: Fetch) -> Table | None:
        # Once the running boot has sent a record, the earlier boots have nothing left in the backlog.
        query = "SELECT 1 FROM boots WHERE node = ? AND name = ? AND next_seq"
        if not fetch.is_listed and self.db.execute(query, (node.id, fetch.connection[0])).fetchone():
            return {"skip": len(fetch.ends)}
        for history in self.histories.topics[node.topic]:
            if gaps := boots.open_gaps(self.db, history.id, node.health["device"], MOST_RANGES):
                fetch.boot_id, name, ranges = gaps
                return {"boot": name, "ranges": ranges}
        return None
