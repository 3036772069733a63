"""Posting alerts to a URL, in order. Each is sent again until it is accepted."""

import http.client
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from enose.backoff import Backoff
from enose.errors import EnoseError
from enose_host.monitor import database

TIMEOUT_S = 10
POLL_S = 1
CONNECTIONS = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}


class Webhook(threading.Thread):
    """The sender's thread. It follows no redirect, and never shows the URL, which may hold a secret."""

    def __init__(self, url: str, path: Path, say: Callable[[str], None]) -> None:
        super().__init__(name="monitor-webhook", daemon=True)
        try:
            self.url = parts = urlsplit(url)
            if not (parts.hostname and url.isascii() and not parts.username and " " not in url):
                raise ValueError
            self.connection = CONNECTIONS[parts.scheme](parts.hostname, parts.port, timeout=TIMEOUT_S)
        except (KeyError, ValueError, http.client.InvalidURL):
            raise EnoseError("the webhook must be http://HOST/PATH or https://HOST/PATH") from None
        self.path, self.say = path, say
        self.stopping = threading.Event()
        self.problem: str | None = None

    def run(self) -> None:
        wait_s, backoff = 0.0, Backoff(longest_ms=300_000)
        while not self.stopping.wait(wait_s):
            try:
                wait_s = 0 if self.send_next() else POLL_S
                backoff.reset()
            except (OSError, http.client.HTTPException, sqlite3.Error) as error:
                self._report(f"The webhook has not taken an alert, which will be sent again: {error}")
                wait_s = backoff.failed() / 1000

    def send_next(self) -> bool:
        query = "SELECT id, body FROM notices WHERE target = 'webhook' ORDER BY id LIMIT 1"
        with database.session(self.path) as db:
            found = db.execute(query).fetchone()
        if not found:
            return False
        status = self._post(found[1])
        if status >= 500 or status in (408, 429):
            raise ConnectionError(f"it answered {status}")
        self._report(None if status < 300 else f"The webhook refused an alert with {status}: check its URL")
        with database.session(self.path, write=True) as db:
            db.execute("DELETE FROM notices WHERE id = ?", found[:1])
        return True

    def _post(self, body: str) -> int:
        target = (self.url.path or "/") + (f"?{self.url.query}" if self.url.query else "")
        try:
            self.connection.request("POST", target, body.encode(), {"Content-Type": "application/json"})
            return self.connection.getresponse().status
        finally:
            self.connection.close()

    def _report(self, problem: str | None) -> None:
        if problem and problem != self.problem:
            self.say(problem)
        self.problem = problem
