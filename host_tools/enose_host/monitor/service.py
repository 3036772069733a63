"""The whole monitor, running on threads of its own."""

import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Literal

import uvicorn

from enose.errors import EnoseError
from enose.types import Table
from enose_host.monitor import database, marks, retention
from enose_host.monitor.alerts import Rules
from enose_host.monitor.api import Api
from enose_host.monitor.guard import Login
from enose_host.monitor.subscriber import Broker, Subscriber
from enose_host.monitor.webhook import Webhook
from enose_host.network import is_loopback

SHORTEST_PASSWORD = 8
FIRST_TRY_S = 15


class Monitor:
    """The monitor. Use it in a `with`, or call `start` and `stop`. Once started, its page is at `url`."""

    def __init__(
        self,
        broker: Broker | str,
        path: Path | str,
        port: int = 0,
        *,
        host: str = "127.0.0.1",
        password: str | None = None,
        certificate: tuple[Path, Path | None] | None = None,
        webhook: str | None = None,
        keep_ms: int | None = None,
        delete_older: bool = False,
        say: Callable[[str], None] = lambda text: None,
    ) -> None:
        _check_password(host, password)
        self.path, self.address = Path(path), (host, port)
        self.password, self.certificate = password, certificate
        self.keep_ms, self.delete_older = keep_ms, delete_older
        self.broker = Broker(broker) if isinstance(broker, str) else broker
        targets = ["mqtt", "webhook"] if webhook else ["mqtt"]
        self.subscriber = Subscriber(self.broker, self.path, targets, say)
        self.workers: list[Subscriber | Webhook] = [self.subscriber]
        if webhook:
            self.workers.append(Webhook(webhook, self.path, say))
        self.running = ExitStack()
        self.url = ""

    def start(self) -> "Monitor":
        with ExitStack() as stack:
            database.prepare(self.path)
            stack.enter_context(closing(database.claim(self.path)))
            with database.session(self.path, write=True) as db:
                retention.agree(db, self.keep_ms, database.now_ms(), self.delete_older)
                login = Login(self.password, database.setting(db, "secret")) if self.password else None
            for worker in self.workers:
                worker.start()
                stack.callback(worker.join)
                stack.callback(worker.stopping.set)
            # Subscribe before the page shows, because its user may then start a node at once.
            self.subscriber.tried.wait(FIRST_TRY_S)
            self._serve(Api(self.path, login, self._describe), stack.enter_context(self._listen()), stack)
            self.running = stack.pop_all()
        return self

    def stop(self) -> None:
        self.running.close()

    __enter__ = start

    def __exit__(self, *_: object) -> None:
        self.stop()

    def wait_subscribed(self, timeout_s: float | None = None) -> bool:
        """Wait for the subscription. A broker keeps messages for the monitor only from then on."""
        return self.subscriber.subscribed.wait(timeout_s)

    def add_mark(self, node: str, kind: Literal["note", "cure"], time_ms: int, text: str) -> None:
        """Add a "note", or the start of a "cure". The node need not have been heard yet."""
        with database.session(self.path, write=True) as db:
            marks.add(db, database.enrol(db, node), marks.Mark(kind=kind, from_ms=time_ms, text=text))

    def set_rules(self, node: str, **rules: object) -> None:
        with database.session(self.path, write=True) as db:
            marks.set_rules(db, database.enrol(db, node), Rules.model_validate(rules))

    def _listen(self) -> socket.socket:
        host, port = self.address
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            listener = socket.create_server((host, port), family=family)
        except (OSError, TypeError) as error:
            why = str(getattr(error, "strerror", error)).partition(" (")[0]
            raise EnoseError(
                f"cannot listen on {host}:{port}: {why}. Give another --port or --host"
            ) from None
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = socket.gethostname() if host in ("0.0.0.0", "::", "") else f"[{host}]" if ":" in host else host
        self.url = f"{'https' if self.certificate else 'http'}://{name}:{listener.getsockname()[1]}"
        return listener

    def _serve(self, api: Api, listener: socket.socket, stack: ExitStack) -> None:
        certificate, key = self.certificate or (None, None)
        config = uvicorn.Config(
            api.app(),
            ssl_certfile=certificate,
            ssl_keyfile=key,
            log_config=None,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=2,
        )
        try:
            config.load()
        except OSError as error:
            raise EnoseError(
                f"{certificate} and {key or certificate} are not a certificate and its key: {error}"
            ) from None
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), name="monitor-http", daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)

    def _describe(self) -> Table:
        problems = [worker.problem for worker in self.workers if worker.problem]
        connected = self.subscriber.subscribed.is_set()
        return {"broker": self.broker.url, "connected": connected, "problems": problems}


def _check_password(host: str, password: str | None) -> None:
    if not password and not is_loopback(host):
        raise EnoseError(
            f"--host {host} opens the page to others, so it needs a login: set ENOSE_MONITOR_PASSWORD"
        )
    if password and len(password) < SHORTEST_PASSWORD:
        raise EnoseError(f"ENOSE_MONITOR_PASSWORD must have {SHORTEST_PASSWORD} characters or more")
