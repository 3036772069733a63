"""Sending notices to a webhook or a phone, in order. Each waits in the database until it is taken."""

import http.client
import sqlite3
import threading
from collections import deque
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from pydantic_core import from_json

from enose.backoff import Backoff
from enose.errors import EnoseError
from enose.types import Table
from enose_host.monitor import database
from enose_host.monitor.alerts.kinds import KINDS
from enose_host.monitor.messages import dumps
from enose_host.monitor.worker import Worker

if TYPE_CHECKING:
    from apprise import Apprise

TIMEOUT_S = 10
POLL_S = 1
LONGEST_PAUSE_MS = 60_000
CONNECTIONS = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}
BAD_NOTICE = (400, 413, 422)  # these refuse one notice, which must not hold up the others


class Endpoint:
    """A URL to call. It follows no redirect, and never shows the URL, which may hold a secret."""

    def __init__(self, url: str, name: str) -> None:
        try:
            self.url = urlsplit(url)
            if not (self.url.hostname and url.isascii() and not self.url.username and " " not in url):
                raise ValueError
            self._connection()
        except (KeyError, ValueError, http.client.InvalidURL):
            raise EnoseError(f"the {name} must be http://HOST/PATH or https://HOST/PATH") from None

    def call(self, body: str | None = None, accepted: tuple[int, ...] = ()) -> int:
        """POST the body as JSON, or GET. Raises OSError unless the status is 2xx or `accepted`."""
        target = (self.url.path or "/") + (f"?{self.url.query}" if self.url.query else "")
        connection = self._connection()
        try:
            if body is None:
                connection.request("GET", target)
            else:
                connection.request("POST", target, body.encode(), {"Content-Type": "application/json"})
            status = connection.getresponse().status
        except http.client.HTTPException as error:
            raise ConnectionError(f"its answer is not HTTP ({type(error).__name__})") from None
        finally:
            connection.close()
        if status >= 300 and status not in accepted:
            raise ConnectionError(f"it answered {status}")
        return status

    def _connection(self) -> http.client.HTTPConnection:
        return CONNECTIONS[self.url.scheme](str(self.url.hostname), self.url.port, timeout=TIMEOUT_S)


class Sender(Worker):
    """Sends the notices of one `target`. `title` is its name for people."""

    AT_ONCE = 1

    def __init__(self, target: str, title: str, path: Path, say: Callable[[str], None]) -> None:
        super().__init__(target, say)
        self.target, self.title, self.path = target, title, path
        self.sending, self.is_stuck = threading.Lock(), False
        self.unstored: deque[Table] = deque(maxlen=1)  # a notice that the database could not take

    def deliver(self, notices: list[Table]) -> str | None:
        """Raise OSError if the notices should be sent again. Return why, if they were refused for good."""
        raise NotImplementedError

    def test(self, notice: Table) -> str | None:
        """Send a notice now, and return why that failed, if it did."""
        try:
            with self.sending:
                return self.deliver([notice])
        except OSError as error:
            return str(error)

    def run(self) -> None:
        wait_s, backoff = 0.0, Backoff(longest_ms=LONGEST_PAUSE_MS)
        while not self.stopping.wait(wait_s):
            try:
                with self.sending:
                    wait_s = 0 if self._send_next() else POLL_S
                self.is_stuck = False
                backoff.reset()
            except (OSError, sqlite3.Error) as error:
                self.is_stuck = True
                self.report(f"{self.title} has not taken an alert: {error}. The monitor keeps trying")
                wait_s = backoff.failed() / 1000

    def _send_next(self) -> bool:
        if self.unstored:
            self.deliver(list(self.unstored))
            self.unstored.clear()
        query = "SELECT id, body FROM notices WHERE target = ? ORDER BY id LIMIT ?"
        with database.session(self.path) as db:
            found = dict(db.execute(query, (self.target, self.AT_ONCE)))
        if found:
            refusal = self.deliver([from_json(body) for body in found.values()])
            self.report(refusal and f"{self.title} refused an alert, which is not sent again: {refusal}")
            self._forget(max(found))
        return bool(found)

    def _forget(self, last: int) -> None:
        with database.session(self.path, write=True) as db:
            db.execute("DELETE FROM notices WHERE target = ? AND id <= ?", (self.target, last))


class Webhook(Sender):
    def __init__(self, url: str, path: Path, say: Callable[[str], None]) -> None:
        super().__init__("webhook", "The webhook", path, say)
        self.endpoint = Endpoint(url, "webhook")

    def deliver(self, notices: list[Table]) -> str | None:
        status = self.endpoint.call(dumps(notices[0]), BAD_NOTICE)
        return f"it answered {status}" if status in BAD_NOTICE else None


class Phone(Sender):
    """One of Apprise's services. Notices that have piled up go as one message. `page` is a link to add."""

    AT_ONCE = 10
    page = ""

    def __init__(self, url: str, number: int, path: Path, say: Callable[[str], None]) -> None:
        self.apprise = apprise_for(url, number)
        super().__init__(f"notify-{number}", str(self.apprise[0].service_name), path, say)

    def deliver(self, notices: list[Table]) -> None:
        lines = [f"{one['text']} ({_local(one['time'])})" for one in notices]
        levels = {KINDS[one["kind"]].level for one in notices if one["state"] == "raised"}
        tone = "failure" if "urgent" in levels else "warning" if "warning" in levels else "info"
        body = "\n".join([*lines, self.page]).strip()
        if not self.apprise.notify(body, "enose", tone if levels else "success", body_format="text"):
            raise ConnectionError("check its URL and the network")


def apprise_for(url: str, number: int) -> "Apprise":
    from apprise import Apprise  # it takes half a second to load

    apprise = Apprise()
    if not apprise.add(url) or len(apprise) != 1:
        raise EnoseError(f"--notify number {number} is not one Apprise URL, such as ntfys://HOST/TOPIC")
    return apprise


def _local(time_ms: int) -> str:
    return f"{datetime.fromtimestamp(time_ms // 1000).astimezone():%H:%M %Z, %d %b}"
