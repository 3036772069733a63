"""Updating the database as messages arrive and as time passes."""

import time
from collections.abc import Iterable, Iterator
from itertools import chain

from enose_host.durations import HOUR_MS
from enose_host.monitor import messages, retention, summaries
from enose_host.monitor.alerts.judge import Judge
from enose_host.monitor.database import Db, transaction
from enose_host.monitor.messages import Malformed, Message
from enose_host.monitor.refills import Refills
from enose_host.monitor.store import MessageStore

CHORES_S = 0.2  # the most time that a tick spends on summaries and deleting
LONGEST_TICK_MS = 60_000
Arrival = tuple[str, bytes, int, bool]  # topic, payload, time, and whether the broker had kept it


class Intake:
    """Stores messages and judges alerts. It has caches, so make a new one after a failed transaction."""

    def __init__(self, db: Db, targets: list[str]) -> None:
        self.db = db
        self.store = MessageStore(db)
        self.histories, self.refills = self.store.histories, Refills(self.store)
        self.judge = Judge(self.store, self.refills, targets)
        self.pruned_ms = self.ticked_ms = 0
        self.changed: set[int] = set()  # the nodes whose state may be new

    def take(self, arrivals: Iterable[Arrival]) -> None:
        """Store messages. They are on disk when this returns."""
        with transaction(self.db):
            self.histories.refresh()
            self.judge.load_rules()
            now_ms = self.ticked_ms
            for arrival in arrivals:
                now_ms = max(now_ms, arrival[2])
                try:
                    if arrival[1]:  # an empty message only clears a retained one
                        self._take(messages.parse(*arrival))
                except Malformed as error:
                    self.store.skip(arrival[0], error)
            self._listen_until(now_ms)
            while self.changed:
                self.judge.review(self.histories.nodes[self.changed.pop()], now_ms)
            self.histories.save()

    def _take(self, message: Message) -> None:
        if message.kind == "refill":
            for record in messages.refilled(message):
                self._take(record)
            self.refills.on_answer(self.histories.find(message), message)
            return
        node, time_ms = self.store.add(message)
        if time_ms is not None:
            self.judge.on_record(node, message, time_ms)
        if message.kind != "reading" or not self.judge.is_calm(node):
            self.changed.add(node.id)

    def tick(self, now_ms: int) -> None:
        """Do the timed work. Call it each second while the broker is connected."""
        self._listen_until(now_ms)
        with transaction(self.db):
            self.histories.refresh()
            self.store.settle(now_ms)
            self.judge.load_rules()
            for node in self.histories.nodes.values():
                self.judge.review(node, now_ms)
            self.histories.save()
            current = {node.id: node.hour for node in self.histories.nodes.values()}
            deadline = time.monotonic() + CHORES_S
            for _ in chain(summaries.catch_up(self.db, current, now_ms), self._prune(now_ms)):
                if time.monotonic() > deadline:
                    break

    def _listen_until(self, now_ms: int) -> None:
        """After the laptop has slept or its clock has jumped, start counting silence again."""
        if not 0 <= now_ms - self.ticked_ms <= LONGEST_TICK_MS:
            self.judge.listening_from_ms = now_ms
        self.ticked_ms = now_ms

    def _prune(self, now_ms: int) -> Iterator[None]:
        if abs(now_ms - self.pruned_ms) >= HOUR_MS:
            yield from retention.prune(self.db, now_ms)
            self.pruned_ms = now_ms
