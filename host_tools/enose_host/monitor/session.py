"""One MQTT connection of the monitor. It reads, stores and only then acknowledges."""

import math
import threading
import time

import paho.mqtt.client as mqtt
from paho.mqtt.client import ConnectFlags
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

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
PROBE_S = 5  # after this much quiet, the broker is asked for a sign of life
DRAINED_S, LONGEST_DRAIN_S = 0.5, 60  # a pause this long ends what the broker has kept, at the latest then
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
        settings = boards.settings.read(given, boards.MQTT, "")
        link = uplink.settings({"node": "", "mqtt": settings}, password)
        if ca_file and not link["tls"]:
            raise EnoseError("--ca-file needs a broker that starts with mqtts://")
        self.url, self.user, self.password, self.mqtt5 = url, user, password, mqtt5
        self.address, self.settings = (link["host"], link["port"]), settings
        self.tls = tls_context(ca_file) if link["tls"] else None


class WrongVersion(ConnectionError):
    """The broker may not speak this version of MQTT."""


class BrokerSession:
    """One connection to the broker. The broker sends again whatever it has not acknowledged."""

    def __init__(
        self, broker: Broker, db: Db, version: MQTTProtocolVersion, stopping: threading.Event
    ) -> None:
        self.broker, self.db, self.is_5, self.stopping = broker, db, version == mqtt.MQTTv5, stopping
        self.batch: list[mqtt.MQTTMessage] = []
        self.arrivals: list[Arrival] = []
        self.answers: list[ReasonCode] = []
        self.notices: dict[int, int] = {}  # by packet id
        self.taken: list[int] = []
        self.last_notice = 0
        self.is_resumed = self.is_draining = False
        self.opened_s = self.heard_s = time.monotonic()
        self.probed_s: float | None = None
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
        client.on_unsubscribe = lambda *_: self._hear()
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
        broker, options = self.broker, {}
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
            gives_up = failed or time.monotonic() > deadline or self.stopping.is_set()
            if len(self.answers) < count and gives_up:
                raise ConnectionError("it hung up" if failed else "it does not answer")
        return self.answers

    def _on_connect(self, _: object, __: None, flags: ConnectFlags, reason: ReasonCode, *___: object) -> None:
        self.is_resumed = self.is_draining = flags.session_present
        self._hear()
        self.answers.append(reason)

    def _on_publish(self, _client: mqtt.Client, _data: None, packet: int, *_: object) -> None:
        if packet in self.notices:
            self.taken.append(packet)

    def _on_message(self, _client: mqtt.Client, _data: None, message: mqtt.MQTTMessage) -> None:
        try:
            topic = message.topic
        except UnicodeDecodeError:
            topic = ""
        was_kept = message.retain or self.is_draining
        self.arrivals.append((topic, bytes(message.payload[: MOST_REFILL_BYTES + 1]), now_ms(), was_kept))
        self._hear()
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

    def _hear(self) -> None:
        self.heard_s, self.probed_s = time.monotonic(), None

    def _check_quiet(self) -> None:
        """Notice the end of what the broker had kept, and a broker that is frozen or cut off."""
        now_s = time.monotonic()
        if now_s - self.heard_s >= DRAINED_S or now_s - self.opened_s >= LONGEST_DRAIN_S:
            self.is_draining = False
        if self.probed_s is None and now_s - self.heard_s >= PROBE_S:
            self.probed_s = now_s
            self.client.unsubscribe("enose/probe")  # MQTT's own ping would take a minute to fail
        elif self.probed_s is not None and now_s - self.probed_s >= ANSWER_S:
            raise ConnectionError("it does not answer")

    def has_caught_up(self) -> bool:
        return self.is_5 and time.monotonic() - self.behind_s > CAUGHT_UP_S

    def receive(self, intake: Intake) -> None:
        self._poll(IDLE_S)
        self._check_quiet()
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
