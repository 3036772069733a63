"""The monitor's MQTT session. One thread reads, stores and only then acknowledges."""

import math
import sqlite3
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

import paho.mqtt.client as mqtt
from paho.mqtt.client import ConnectFlags
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from enose.backoff import Backoff
from enose.errors import EnoseError
from enose.link import uplink
from enose.ports.linux.transport import tls_context
from enose_host import boards
from enose_host.monitor import database
from enose_host.monitor.database import Db, now_ms
from enose_host.monitor.intake import Arrival, Intake
from enose_host.monitor.messages import KINDS, MOST_REFILL_BYTES

KEEPALIVE_S = 30
ANSWER_S = 10
IDLE_S = 0.1
LULL_S = 0.005  # a pause this long ends a batch
BATCH_S = 0.25
TICK_S = 1
# Mosquitto queues 1,000 messages and drops the rest. With MQTT 5 it holds this many more.
WINDOW = 60_000
LONG_RUN = 1000  # this many messages without a pause mean that the monitor was behind
CAUGHT_UP_S = 1
NOTICES_IN_FLIGHT = 20
UNSUPPORTED_VERSION = 132


class Broker:
    """Where the broker is and how to log in, checked as a board's settings are.

    Without `mqtt5`, only MQTT 3.1.1 is tried. That saves a wait at a broker that ignores MQTT 5.
    """

    def __init__(
        self,
        url: str,
        user: str | None = None,
        password: str | None = None,
        ca_file: str | None = None,
        mqtt5: bool = True,
    ):
        given = {"broker": url, "user": user, "ca_file": ca_file}
        link = uplink.settings({"node": "", "mqtt": boards.settings.read(given, boards.MQTT, "")}, password)
        if ca_file and not link["tls"]:
            raise EnoseError("--ca-file needs a broker that starts with mqtts://")
        self.url, self.user, self.password, self.mqtt5 = url, user, password, mqtt5
        self.address = link["host"], link["port"]
        self.tls = tls_context(ca_file) if link["tls"] else None


class WrongVersion(ConnectionError):
    """The broker may not speak this version of MQTT."""


class Subscriber(threading.Thread):
    def __init__(self, broker: Broker, path: Path, targets: list[str], say: Callable[[str], None]) -> None:
        super().__init__(name="monitor-mqtt", daemon=True)
        self.broker, self.path, self.targets, self.say = broker, path, targets, say
        self.subscribed, self.stopping = threading.Event(), threading.Event()
        self.tried = threading.Event()  # the first connection has succeeded or failed
        self.problem: str | None = None
        self.backoff = Backoff(first_ms=500, longest_ms=5000)

    def run(self) -> None:
        while not self.stopping.is_set():
            try:
                with closing(database.connect(self.path)) as db:
                    self._connect_and_listen(db)
            except sqlite3.Error as error:
                self._fail(f"Cannot write to {self.path}: {error}. The broker keeps messages until it can")
            except OSError as error:
                advice = "--ca-file" if isinstance(error, ssl.SSLError) else "that it is running"
                why = f"{error.strerror}. Check --broker, and {advice}" if error.strerror else error
                self._fail(f"No connection to the broker {self.broker.url}: {why}")
            except Exception as error:  # if this thread died, the page would go on while messages were lost
                self._fail(f"The monitor failed, and starts again: {error!r}")

    def _connect_and_listen(self, db: Db) -> None:
        if self.broker.mqtt5:
            try:
                self._listen(BrokerSession(self, db, mqtt.MQTTv5))
            except WrongVersion:
                if self.subscribed.is_set() and not self.stopping.is_set():  # it has just spoken MQTT 5
                    raise
        if not self.stopping.is_set():
            self._listen(BrokerSession(self, db, mqtt.MQTTv311))

    def _listen(self, session: "BrokerSession") -> None:
        with ExitStack() as stack:
            stack.callback(lambda: session.close())
            session.open()
            session.subscribe()
            self.subscribed.set()
            self.tried.set()
            intake, ticked_s = Intake(session.db, self.targets), time.monotonic()
            self.say(f"Listening to {self.broker.url}")
            self.problem = None
            while not self.stopping.is_set():
                session.receive(intake)
                if time.monotonic() - ticked_s >= TICK_S:
                    ticked_s = time.monotonic()
                    intake.tick(now_ms())
                    self.backoff.reset()
                session.send_notices()
                for topic, request in intake.refills.requests(now_ms()):
                    session.client.publish(topic, request)
                if session.has_caught_up():
                    # A broker may hold messages back from a slow client until its next connection.
                    # Connect before disconnecting, because a full queue drops an absent client's messages.
                    with closing(session):
                        session = BrokerSession(self, session.db, mqtt.MQTTv5)
                        session.open()
                    if not session.is_resumed:
                        session.subscribe()

    def _fail(self, problem: str) -> None:
        self.subscribed.clear()
        if problem != self.problem:
            self.say(problem)
        self.problem = problem
        self.tried.set()
        self.stopping.wait(self.backoff.failed() / 1000)


class BrokerSession:
    """One connection to the broker. The broker sends again whatever it has not acknowledged."""

    def __init__(self, owner: Subscriber, db: Db, version: MQTTProtocolVersion) -> None:
        self.owner, self.db, self.is_5 = owner, db, version == mqtt.MQTTv5
        self.batch: list[mqtt.MQTTMessage] = []
        self.arrivals: list[Arrival] = []
        self.answers: list[ReasonCode] = []
        self.notices: dict[int, int] = {}  # by packet id
        self.taken: list[int] = []
        self.last_notice = 0
        self.is_resumed = False
        self.run, self.behind_s = 0, math.inf  # messages since the last pause; when it was last behind
        self.client = client = mqtt.Client(
            CallbackAPIVersion.VERSION2,
            database.setting(db, "client_id"),
            clean_session=None if self.is_5 else False,
            protocol=version,
            manual_ack=True,
            reconnect_on_failure=False,
        )
        client.on_connect = self._on_connect
        client.on_subscribe = lambda _client, _data, _id, reasons, _more: self.answers.extend(reasons)
        client.on_publish = self._on_publish
        client.on_message = self._on_message

    def open(self) -> None:
        self._connect()
        try:
            answer = self._await(1)[0]
        except ConnectionError as error:
            raise WrongVersion(str(error)) from None
        if answer == UNSUPPORTED_VERSION:
            raise WrongVersion(str(answer))
        if answer.is_failure:
            raise ConnectionError(f"it said '{answer}'. Check --user and ENOSE_MQTT_PASSWORD")

    def subscribe(self) -> None:
        self.client.subscribe([(f"enose/+/{kind}", 1) for kind in KINDS])
        if not self.is_resumed:  # behind a long backlog, Mosquitto drops its answer
            self._await(1 + len(KINDS))
        self._check_answers()

    def _check_answers(self) -> None:
        if any(answer.is_failure for answer in self.answers):
            raise ConnectionError("it refused the subscription. Let this user read enose/#")

    def _connect(self) -> None:
        broker, options = self.owner.broker, {}
        if broker.user:
            self.client.username_pw_set(broker.user, broker.password)
        if broker.tls:
            self.client.tls_set_context(broker.tls)
        if self.is_5:
            properties = Properties(PacketTypes.CONNECT)
            properties.SessionExpiryInterval, properties.ReceiveMaximum = 0xFFFFFFFF, WINDOW
            options = {"clean_start": False, "properties": properties}
        self.client.connect(*broker.address, KEEPALIVE_S, **options)  # type: ignore[arg-type]

    def _await(self, count: int) -> list[ReasonCode]:
        deadline = time.monotonic() + ANSWER_S
        while len(self.answers) < count:
            waiting = len(self.batch)
            failed = self.client.loop(IDLE_S)
            if len(self.batch) > waiting:  # a backlog may come before the answer
                deadline = time.monotonic() + ANSWER_S
            gives_up = failed or time.monotonic() > deadline or self.owner.stopping.is_set()
            if len(self.answers) < count and gives_up:
                raise ConnectionError("it hung up" if failed else "it does not answer")
        return self.answers

    def _on_connect(self, _: object, __: None, flags: ConnectFlags, reason: ReasonCode, *___: object) -> None:
        self.is_resumed = flags.session_present
        self.answers.append(reason)

    def _on_publish(self, _client: mqtt.Client, _data: None, packet: int, *_: object) -> None:
        if packet in self.notices:
            self.taken.append(packet)

    def _on_message(self, _client: mqtt.Client, _data: None, message: mqtt.MQTTMessage) -> None:
        try:
            topic = message.topic
        except UnicodeDecodeError:
            topic = ""
        self.arrivals.append(
            (topic, bytes(message.payload[: MOST_REFILL_BYTES + 1]), now_ms(), message.retain)
        )
        message.payload = b""
        self.batch.append(message)
        self.run += 1

    def _poll(self, wait_s: float) -> bool:
        """Read from the broker, and return whether a message came."""
        waiting = len(self.batch)
        started_s = time.monotonic()
        if self.client.loop(wait_s):
            raise ConnectionError("the connection was lost")
        if len(self.batch) == waiting and time.monotonic() - started_s >= wait_s:
            self.run = 0
        elif self.run >= LONG_RUN:
            self.behind_s = time.monotonic()
        return len(self.batch) > waiting

    def has_caught_up(self) -> bool:
        return self.is_5 and time.monotonic() - self.behind_s > CAUGHT_UP_S

    def receive(self, intake: Intake) -> None:
        self._poll(IDLE_S)
        deadline = time.monotonic() + BATCH_S
        while self.batch and time.monotonic() < deadline and self._poll(LULL_S):
            pass
        if self.batch:
            intake.take(self.arrivals)
            for message in self.batch:
                self.client.ack(message.mid, message.qos)
            self.batch, self.arrivals = [], []
        self._check_answers()

    def send_notices(self) -> None:
        if self.taken:
            with database.transaction(self.db):
                done = [(self.notices.pop(packet),) for packet in self.taken]
                self.db.executemany("DELETE FROM notices WHERE id = ?", done)
            self.taken = []
        query = "SELECT id, node, body FROM notices WHERE id > ? AND target = 'mqtt' ORDER BY id LIMIT ?"
        room = NOTICES_IN_FLIGHT - len(self.notices)
        for notice, node, body in self.db.execute(query, (self.last_notice, room)):
            self.notices[self.client.publish(f"enose/{node}/alert", body, qos=1).mid] = notice
            self.last_notice = notice

    def close(self) -> None:
        self.client.disconnect()
