"""MQTT through paho, driven from the node's own loop so that it never waits."""

import select
import socket
import ssl
import threading
import time
from typing import TYPE_CHECKING, Any

import paho.mqtt.client as mqtt
from paho.mqtt.reasoncodes import ReasonCode

from enose.backoff import Backoff
from enose.errors import EnoseError

if TYPE_CHECKING:
    from enose.interfaces import Payload

CONNECT_S = 30
ANSWER_S = 15
RETRY_MS = 500, 20_000
READS_PER_POLL = 1024
MESSAGES_PER_POLL = 32


class Transport:
    """An MQTT client. Each connection gets a new paho client, so that only the outbox sends again."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.broker = f"the broker {settings['host']}:{settings['port']}"
        self.tls = tls_context(settings["ca_file"]) if settings["tls"] else None
        self.client: Any = None
        self.connected, self.unanswered = False, 0
        self.backoff = Backoff(*RETRY_MS)
        self.retry_at_s = self.heard_s = 0.0

    def poll(self) -> list[tuple[Any, ...]]:
        """Return events: ("up",), ("down", reason), ("ack", token), ("message", topic, data, retained)."""
        self.events: list[tuple[Any, ...]] = []
        try:
            if self.client is None and time.monotonic() >= self.retry_at_s:
                self._start_connecting()
            if self.client and not self.connecting.is_alive():
                self._exchange()
            self._check_deadline()
        except EnoseError as error:
            self._fail(str(error))
        return self.events

    def publish(self, topic: str, payload: "Payload", retain: bool = False) -> int | None:
        """Send a message. Return the token that its "ack" event will have, or None if offline."""
        if not self.connected:
            return None
        if not self.unanswered:
            self.heard_s = time.monotonic()
        self.unanswered += 1
        data = payload if isinstance(payload, bytes) else b"".join(payload)
        return self.client.publish(topic, data, qos=1, retain=retain).mid

    def close(self) -> None:
        """Disconnect. The broker sends the last will only if a message is still unacknowledged."""
        if self.connected and not self.unanswered:
            self.client.disconnect()
        self._disconnect()

    def _start_connecting(self) -> None:
        """Connect on a thread, because the name lookup and the TLS handshake block."""
        settings = self.settings
        self.client = client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, settings["client_id"])
        client.max_inflight_messages, client.connect_timeout = 0, CONNECT_S / 3
        client.on_connect, client.on_publish = self._on_connect, self._on_ack
        client.on_message = self._on_message
        if settings["user"]:
            client.username_pw_set(settings["user"], settings["password"])
        if settings["will"]:
            client.will_set(settings["will"][0], settings["will"][1], qos=1, retain=True)
        if self.tls:
            client.tls_set_context(self.tls)
        self.faults: list[str] = []
        self.heard_s = time.monotonic()
        self.connecting = threading.Thread(target=self._connect, args=(client, self.faults), daemon=True)
        self.connecting.start()
        self.connecting.join(0.005)

    def _connect(self, client: mqtt.Client, faults: list[str]) -> None:
        try:
            client.connect(self.settings["host"], self.settings["port"], self.settings["keepalive_s"])
            client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # type: ignore[union-attr]
        except ssl.SSLCertVerificationError as error:
            faults.append(
                f"TLS refused {self.broker}: {error.verify_message}. Check its name and mqtt.ca_file"
            )
        except (OSError, ValueError, AttributeError) as error:  # AttributeError: the socket closed early
            faults.append(f"no connection to {self.broker}: {getattr(error, 'strerror', None) or error}")
        if client is not self.client and (sock := client.socket()):
            sock.close()

    def _exchange(self) -> None:
        self.messages = 0
        try:
            for _ in range(READS_PER_POLL):
                if self.faults or self.messages >= MESSAGES_PER_POLL or not self._readable():
                    break
                self.client.loop_read()
        except Exception:  # paho's parser can raise any error
            self.faults.append(f"{self.broker} does not speak MQTT")
        if not self.faults and self.client.want_write():
            self.client.loop_write()
        if self.faults:
            raise EnoseError(self.faults[0])
        if self.client.loop_misc():  # it sends the pings, and closes if one is not answered
            hint = "" if self.connected or self.tls else ". If it uses TLS, write mqtts://"
            raise EnoseError(f"the connection to {self.broker} was lost{hint}")

    def _readable(self) -> bool:
        sock = self.client.socket()
        return bool(sock and (self.tls and sock.pending() or select.select([sock], [], [], 0)[0]))

    def _check_deadline(self) -> None:
        """Detect a dead connection by a missing acknowledgement."""
        limit_s = ANSWER_S if self.connected else CONNECT_S
        waiting = self.client and (self.unanswered or not self.connected)
        if waiting and time.monotonic() - self.heard_s > limit_s:
            raise EnoseError(f"{self.broker} has not answered for {limit_s} s")

    def _on_connect(self, client: mqtt.Client, _d: None, _f: object, reason: ReasonCode, *_: object) -> None:
        if reason in ("Bad user name or password", "Not authorized"):
            self.faults.append(f"{self.broker} rejected the login: check mqtt.user and ENOSE_MQTT_PASSWORD")
        elif reason.is_failure:
            self.faults.append(f"{self.broker} refused the connection: {reason}")
        elif not self.connected:
            self.connected = True
            self.events.append(("up",))
            for topic in self.settings["subscriptions"]:
                client.subscribe(topic)

    def _on_ack(self, _client: mqtt.Client, _data: None, token: int, *_: object) -> None:
        self.backoff.reset()  # not at the login, because a broker may disconnect right after it
        self.unanswered -= 1
        self.heard_s = time.monotonic()
        self.events.append(("ack", token))

    def _on_message(self, _client: mqtt.Client, _data: None, message: mqtt.MQTTMessage) -> None:
        self.messages += 1
        self.events.append(("message", message.topic, message.payload, bool(message.retain)))

    def _fail(self, reason: str) -> None:
        self._disconnect()
        self.events.append(("down", reason))
        self.retry_at_s = time.monotonic() + self.backoff.failed(jitter=True) / 1000

    def _disconnect(self) -> None:
        client, self.client = self.client, None
        if client and not self.connecting.is_alive() and client.socket():
            client.socket().close()
        self.connected, self.unanswered = False, 0


def tls_context(ca_file: str | None) -> ssl.SSLContext:
    """Verify the broker's certificate and name with `ca_file`, or with the system's authorities."""
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise EnoseError(f"cannot read the CA certificate {ca_file}: {error.strerror}") from None
