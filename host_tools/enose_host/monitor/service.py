"""The whole monitor, running on threads of its own."""

import json
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Literal

import uvicorn

from enose.errors import EnoseError
from enose.types import Table
from enose_host.monitor import database, marks, retention
from enose_host.monitor.alerts import book, rules
from enose_host.monitor.api import Api
from enose_host.monitor.fleet import Watch
from enose_host.monitor.guard import Login, check_password
from enose_host.monitor.senders import Phone, Sender, Webhook
from enose_host.monitor.sentinel import OWN, REMIND_MS, Heartbeat, Sentinel
from enose_host.monitor.session import Broker
from enose_host.monitor.steering import Steering
from enose_host.monitor.subscriber import Subscriber
from enose_host.monitor.worker import Worker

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
        notify: Sequence[str] = (),
        remind_ms: int = REMIND_MS,
        heartbeat: str | None = None,
        link: str | None = None,
        keep_ms: int | None = None,
        delete_older: bool = False,
        say: Callable[[str], None] = lambda text: None,
    ) -> None:
        check_password(host, password)
        if remind_ms < 1000:
            raise EnoseError("--remind must be a second or more, such as 30min")
        self.path, self.address = Path(path), (host, port)
        self.password, self.certificate, self.link = password, certificate, link
        self.keep_ms, self.delete_older = keep_ms, delete_older
        self.broker = Broker(broker) if isinstance(broker, str) else broker
        self.phones = [Phone(url, number, self.path, say) for number, url in enumerate(notify, 1)]
        self.senders: list[Sender] = [*self.phones, *([Webhook(webhook, self.path, say)] if webhook else [])]
        targets = ["mqtt", *(sender.target for sender in self.senders)]
        self.subscriber = Subscriber(self.broker, self.path, targets, say)
        self.sentinel = Sentinel(self.path, self.subscriber.blindness, self.senders, remind_ms, say)
        self.workers: list[Worker] = [self.subscriber, self.sentinel, *self.senders]
        if heartbeat:
            self.workers.append(Heartbeat(heartbeat, self._is_well, say))
        self.steering = Steering(self.broker, self.path)
        self.running = ExitStack()
        self.url = ""

    def start(self) -> "Monitor":
        with ExitStack() as stack:
            database.prepare(self.path)
            stack.enter_context(closing(database.claim(self.path)))
            with database.session(self.path, write=True) as db:
                retention.agree(db, self.keep_ms, database.now_ms(), self.delete_older)
                secret, logouts = database.setting(db, "secret"), database.setting(db, "logouts")
            login = Login(self.password, secret, json.loads(logouts or "[]")) if self.password else None
            listener = stack.enter_context(self._listen())
            for phone in self.phones if login else ():  # only then can a phone open the page
                phone.page = f"{(self.link or self.url).rstrip('/')}/#/alerts"
            stack.callback(self.steering.close)
            for worker in self.workers:
                worker.start()
                stack.callback(worker.join)
                stack.callback(worker.stopping.set)
            # Subscribe before the page shows, because its user may then start a node at once.
            self.subscriber.tried.wait(FIRST_TRY_S)
            self._serve(Api(self.path, login, self), listener, stack)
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

    def add_mark(self, node: str, kind: Literal["note", "stage", "cure"], time_ms: int, text: str) -> None:
        """Add a "note", or the start of a "stage" or a "cure". The node need not have been heard yet."""
        with database.session(self.path, write=True) as db:
            marks.add(db, database.enrol(db, node), marks.Mark(kind=kind, from_ms=time_ms, text=text))

    def set_rules(self, node: str, **given: object) -> None:
        with database.session(self.path, write=True) as db:
            rules.put(db, database.enrol(db, node), rules.Rules.model_validate(given))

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

    def watch(self) -> Watch:
        return Watch(self.subscriber.judged_ms or database.now_ms(), not self.subscriber.blindness())

    def describe(self) -> Table:
        return {
            "broker": self.broker.url,
            "connected": self.subscriber.subscribed.is_set(),
            "problems": [worker.problem for worker in self.workers if worker.problem],
            "notices": [sender.title for sender in self.senders],
        }

    def test_notices(self) -> list[Table]:
        """Send a test to the webhook and to each phone, and return how that went."""
        body = book.notice(
            "", 0, OWN, book.Finding("This is a test. Alerts reach you"), database.now_ms(), "test"
        )
        return [{"to": sender.title, "error": sender.test(body)} for sender in self.senders]

    def _is_well(self) -> bool:
        """Whether nodes are watched, and their alerts would get out."""
        return self.watch().is_on and not any(sender.is_stuck for sender in self.senders)
