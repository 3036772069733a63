"""An instrument's HTTP API as a bus. Each request runs on a thread, so that the node never waits for it."""

import time
from concurrent.futures import Future, wait
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

from enose.errors import EnoseError

DEADLINE_S = 30
MAX_REPLY_BYTES = 64 * 1024 * 1024


class Bus:
    """Sends one request at a time to the instrument. It uses no proxy and follows no redirect."""

    patience_s = 0.005  # a quick reply then costs no second poll

    def __init__(self, settings: dict[str, Any], device: dict[str, Any]) -> None:
        if not settings["url"]:
            raise EnoseError(
                f"buses.{device['bus']}.url is not set: give the instrument's address in the board"
            )
        self.host = urlsplit(settings["url"]).netloc

    def request(self, method: str, path: str) -> None:
        self.pending: Future[tuple[int, bytes]] = Future()
        self.deadline_s = time.monotonic() + DEADLINE_S
        Thread(target=self._run, args=(method, path, self.pending, self.deadline_s), daemon=True).start()

    def reply(self) -> tuple[int, bytes] | None:
        """Return the status and body, or None while there is none yet. Raises OSError."""
        if wait([self.pending], self.patience_s).done:
            return self.pending.result()
        if time.monotonic() > self.deadline_s:
            raise TimeoutError("timed out")
        return None

    def _run(self, method: str, path: str, pending: "Future[tuple[int, bytes]]", deadline_s: float) -> None:
        try:
            with closing(HTTPConnection(self.host, timeout=DEADLINE_S)) as connection:
                connection.request(method, path)
                response, body = connection.getresponse(), bytearray()
                while part := response.read1(65536):
                    body += part
                    if len(body) > MAX_REPLY_BYTES or time.monotonic() > deadline_s:
                        raise OSError("the reply is too long")
                if response.length:
                    raise OSError("the reply is incomplete")
                pending.set_result((response.status, bytes(body)))
        except (OSError, HTTPException, ValueError) as error:
            pending.set_exception(OSError(getattr(error, "strerror", None) or str(error)[:100]))

    def close(self) -> None:
        """Do nothing. Each request closes its own connection."""
