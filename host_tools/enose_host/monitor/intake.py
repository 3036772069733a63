"""All that is done to the database as messages arrive and time passes."""

import time
from collections.abc import Iterable, Iterator
from itertools import chain

from enose_host.durations import HOUR_MS
from enose_host.monitor import retention, summaries
from enose_host.monitor.alerts import Alerts
from enose_host.monitor.database import Db, transaction
from enose_host.monitor.messages import Malformed, Message, parse
from enose_host.monitor.store import Store

CHORES_S = 0.2  # of each tick, at most
LONGEST_TICK_MS = 60_000
Arrival = tuple[str, bytes, int, bool]  # topic, payload, time, and whether it was retained


class Intake:
    """It caches what it has written, so make a new one for each connection."""

    def __init__(self, db: Db, targets: list[str]) -> None:
        self.db = db
        self.store = Store(db)
        self.alerts = Alerts(self.store, targets)
        self.pruned_ms = self.ticked_ms = self.listening_from_ms = 0

    def take(self, arrivals: Iterable[Arrival]) -> None:
        """When this returns, the messages are on disk."""
        with transaction(self.db):
            results = self.store.add(self._parse(arrivals))
            self.alerts.load_rules()
            for result in results:
                self.alerts.on_result(*result)

    def _parse(self, arrivals: Iterable[Arrival]) -> Iterator[Message]:
        for arrival in arrivals:
            try:
                if arrival[1]:  # an empty message only clears a retained one
                    yield parse(*arrival)
            except Malformed as error:
                self.store.skip(arrival[0], error)

    def tick(self, now_ms: int) -> None:
        """Call each second while the broker is connected."""
        # After a laptop's sleep, or a leap of its clock, nobody has been listening.
        if not 0 <= now_ms - self.ticked_ms <= LONGEST_TICK_MS:
            self.listening_from_ms = now_ms
        self.ticked_ms = now_ms
        with transaction(self.db):
            self.store.settle(now_ms)
            self.alerts.load_rules()
            self.alerts.on_tick(now_ms, now_ms - self.listening_from_ms)
            current = {node.id: node.hour for node in self.store.nodes.values()}
            deadline = time.monotonic() + CHORES_S
            for _ in chain(summaries.catch_up(self.db, current, now_ms), self._prune(now_ms)):
                if time.monotonic() > deadline:
                    break

    def _prune(self, now_ms: int) -> Iterator[None]:
        if abs(now_ms - self.pruned_ms) >= HOUR_MS:
            yield from retention.prune(self.db, now_ms)
            self.pruned_ms = now_ms
