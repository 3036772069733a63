"""The thread that keeps the monitor connected to its broker, and has the nodes judged each second."""

import sqlite3
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

import paho.mqtt.client as mqtt
from paho.mqtt.enums import MQTTProtocolVersion

from enose.backoff import Backoff
from enose_host.monitor import database
from enose_host.monitor.database import now_ms
from enose_host.monitor.intake import Intake
from enose_host.monitor.session import Broker, BrokerSession, WrongVersion
from enose_host.monitor.worker import Worker

TICK_S = 1
BEHIND_MS = 15_000


class Subscriber(Worker):
    def __init__(self, broker: Broker, path: Path, targets: list[str], say: Callable[[str], None]) -> None:
        super().__init__("mqtt", say)
        self.broker, self.path, self.targets = broker, path, targets
        self.subscribed = threading.Event()
        self.tried = threading.Event()  # the first connection has succeeded or failed
        self.judged_ms: int | None = None  # when all nodes were last judged
        self.backoff = Backoff(first_ms=500, longest_ms=5000)

    def blindness(self) -> str | None:
        """Say why no node is watched, or return None."""
        if not self.subscribed.is_set():
            return self.problem or "The monitor has not yet connected to the broker"
        return "The monitor has fallen behind" if now_ms() - (self.judged_ms or 0) > BEHIND_MS else None

    def run(self) -> None:
        while not self.stopping.is_set():
            try:
                with closing(database.connect(self.path)) as db:
                    self._keep_connected(Intake(db, self.targets))
            except sqlite3.Error as error:
                self._fail(f"Cannot write to {self.path}: {error}")
            except Exception as error:  # if this thread died, the page would go on while messages were lost
                self._fail(f"The monitor failed: {error!r}")

    def _keep_connected(self, intake: Intake) -> None:
        """One `intake` serves every connection, so that a broker that often drops delays no alert."""
        while not self.stopping.is_set():
            try:
                self._connect_and_listen(intake)
            except OSError as error:
                advice = "--ca-file" if isinstance(error, ssl.SSLError) else "that it is running"
                why = f"{error.strerror}. Check --broker, and {advice}" if error.strerror else error
                self._fail(f"No connection to the broker {self.broker.url}: {why}")

    def _connect_and_listen(self, intake: Intake) -> None:
        if self.broker.mqtt5:
            try:
                self._listen(intake, mqtt.MQTTv5)
            except WrongVersion:
                if self.subscribed.is_set() and not self.stopping.is_set():  # it has just spoken MQTT 5
                    raise
        if not self.stopping.is_set():
            self._listen(intake, mqtt.MQTTv311)

    def _listen(self, intake: Intake, version: MQTTProtocolVersion) -> None:
        session = BrokerSession(self.broker, intake.db, version, self.stopping)
        with ExitStack() as stack:
            stack.callback(lambda: session.close())
            session.open()
            session.subscribe()
            if now_ms() - intake.ticked_ms > BEHIND_MS:  # the nodes too need time to connect again
                intake.judge.listening_from_ms = now_ms()
            ticked_s = self._tick(intake)
            self.subscribed.set()
            self.tried.set()
            self.say(f"Listening to {self.broker.url}")
            self.problem = None
            while not self.stopping.is_set():
                session.receive(intake)
                if time.monotonic() - ticked_s >= TICK_S:
                    ticked_s = self._tick(intake)
                    self.backoff.reset()
                session.send_notices()
                for topic, request in intake.refills.requests(now_ms()):
                    session.client.publish(topic, request)
                if session.has_caught_up():
                    # A broker may hold messages back from a slow client until its next connection.
                    # Connect before disconnecting, because a full queue drops an absent client's messages.
                    with closing(session):
                        session = BrokerSession(self.broker, session.db, mqtt.MQTTv5, self.stopping)
                        session.open()
                    if not session.is_resumed:
                        session.subscribe()

    def _tick(self, intake: Intake) -> float:
        intake.tick(now_ms())
        self.judged_ms = now_ms()
        return time.monotonic()

    def _fail(self, problem: str) -> None:
        self.report(f"{problem}. The monitor keeps trying")
        self.subscribed.clear()
        self.tried.set()
        self.stopping.wait(self.backoff.failed() / 1000)
