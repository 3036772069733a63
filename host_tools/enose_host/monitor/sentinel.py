"""What must go on while the broker is away: the monitor's own alert, reminders and the heartbeat."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from pydantic_core import from_json

from enose_host.durations import DAY_MS
from enose_host.monitor import database
from enose_host.monitor.alerts import book
from enose_host.monitor.alerts.book import Book, Finding, Key
from enose_host.monitor.alerts.kinds import KINDS
from enose_host.monitor.database import Db
from enose_host.monitor.senders import Endpoint, Sender
from enose_host.monitor.worker import Worker

TICK_S = 1
HEARTBEAT_S = 60
REMIND_MS = 1_800_000
OWN = Key("monitor")


@dataclass
class Itself:
    """The monitor, as the owner of an alert."""

    id: int = 0
    name: str = ""
    topic: str = ""


class Sentinel(Worker):
    """`blindness` says why nothing is watched, or returns None."""

    def __init__(
        self,
        path: Path,
        blindness: Callable[[], str | None],
        senders: list[Sender],
        remind_ms: int,
        say: Callable[[str], None],
    ) -> None:
        super().__init__("sentinel", say)
        self.path, self.blindness, self.senders, self.remind_ms = path, blindness, senders, remind_ms
        self.blind_from_ms: int | None = None
        self.unstored_ms = 0  # when a notice last went past the database

    def run(self) -> None:
        while not self.stopping.wait(TICK_S):
            self.tick(database.now_ms())

    def tick(self, now_ms: int) -> None:
        why = self.blindness()
        self.blind_from_ms = (self.blind_from_ms or now_ms) if why else None
        is_due = now_ms - (self.blind_from_ms or now_ms) >= KINDS["monitor"].holds[0]
        finding = Finding(f"Nothing is watched. {why}") if why and is_due else None
        try:
            with closing(database.connect(self.path)) as db:
                self._own_alert(db, finding, why is None, now_ms)
                remind(db, [sender.target for sender in self.senders], self.remind_ms, now_ms)
        except sqlite3.Error:
            if finding and now_ms - self.unstored_ms >= self.remind_ms:
                self.unstored_ms = now_ms
                for sender in self.senders:
                    sender.unstored.append(book.notice("", 0, OWN, finding, now_ms))

    def _own_alert(self, db: Db, finding: Finding | None, is_watching: bool, now_ms: int) -> None:
        is_open = database.one(db, "SELECT 1 FROM alerts WHERE node = 0 AND cleared_ms IS NULL")
        if is_watching if is_open else finding:
            with database.transaction(db):
                alerts = Book(db, [sender.target for sender in self.senders])
                if finding:
                    alerts.add(Itself(), OWN, finding, now_ms)
                else:
                    alerts.end(Itself(), OWN, now_ms, "cleared", Finding("The monitor is watching again"))


def remind(db: Db, targets: list[str], every_ms: int, now_ms: int) -> None:
    """Tell people again of what nobody has acknowledged. What is not urgent waits a day."""
    urgent = ", ".join(f"'{name}'" for name, kind in KINDS.items() if kind.level == "urgent")
    people = [target for target in targets if target not in book.MACHINES]
    query = (
        "SELECT alerts.id, coalesce(name, ''), text, value, kind, output, subject FROM alerts "
        "LEFT JOIN nodes ON nodes.id = node WHERE cleared_ms IS NULL AND acknowledged_ms IS NULL "
        f"AND abs(?1 - told_ms) >= iif(kind IN ({urgent}), ?2, max(?2, {DAY_MS}))"
    )
    due = db.execute(query, (now_ms, every_ms)).fetchall() if people else []
    if not due:
        return
    with database.transaction(db):
        # A service that has not taken the last notices needs no more of them.
        waiting = {target for (target,) in db.execute("SELECT DISTINCT target FROM notices")}
        for alert, name, text, value, *key in due:
            body = book.notice(name, alert, Key(*key), Finding(f"Reminder: {text}", from_json(value)), now_ms)
            book.queue(db, [target for target in people if target not in waiting], "", body)
            db.execute("UPDATE alerts SET told_ms = ? WHERE id = ?", (now_ms, alert))


class Heartbeat(Worker):
    """Calls a URL each minute while `is_well`, so that an outside service notices when that stops."""

    def __init__(self, url: str, is_well: Callable[[], bool], say: Callable[[str], None]) -> None:
        super().__init__("heartbeat", say)
        self.endpoint, self.is_well = Endpoint(url, "heartbeat URL"), is_well

    def run(self) -> None:
        due_s = 0.0
        while not self.stopping.wait(TICK_S):
            if time.monotonic() >= due_s and self.is_well():
                due_s = time.monotonic() + HEARTBEAT_S
                try:
                    self.endpoint.call()
                    self.report(None)
                except OSError as error:
                    self.report(f"The heartbeat URL failed: {error}. The monitor keeps trying")
