"""Hearing what one node publishes, without disturbing it."""

import json
import os
from collections.abc import Callable
from typing import Any, get_args

from enose.errors import EnoseError
from enose.ports.linux.clock import Clock
from enose_host.remote.client import Client, Table

POLL_MS = 20
ECHO_MS = 5000
RETAINED_MS = 2000  # for the broker to hand over a node's status and health
NOTHING = type(None)
# The fields that are used here. A message without them is not a node's, and is passed over.
FIELDS: dict[str, Table] = {
    "status": {"state": str},
    "health": {"boot": str, "uptime_ms": int, "phase": str, "faults": dict, "problems": list},
    "reading": {"boot": str, "seq": int, "uptime_ms": int, "phase": str, "values": dict},
    "reply": {"id": str},
}
ONLINE: Table = {"boot": str, "period_ms": int | None, "units": dict}


class Listener:
    def __init__(self, config: Table, kinds: tuple[str, ...] = ("status", "health", "reading")) -> None:
        """Connects, or raises EnoseError."""
        if not config["mqtt"]["broker"]:
            raise EnoseError(
                f"{config['node']} is reached through its broker. Give --broker, or set mqtt.broker"
            )
        self.node, self.clock = config["node"], Clock()
        self.status: Table = {}
        self.health: Table = {}
        self.reply: Table = {}
        self.readings: list[Table] = []
        self.client = Client(config, kinds, "bench")
        self.close = self.client.close
        self.wait(lambda: self.client.connected, float("inf"))  # the transport has its own deadline

    def wait(self, done: Callable[[], Any], most_ms: float) -> Any:
        until_ms = self.clock.uptime_ms() + most_ms
        while not done() and self.clock.uptime_ms() < until_ms:
            self.clock.sleep_ms(POLL_MS)
            self.poll()
        return done()

    def echo(self) -> bool:
        """Whether the node's topics carry messages. A broker acknowledges even forbidden ones."""
        probe = {"id": os.urandom(8).hex(), "ok": True}  # a reply to no command, which all others ignore
        self.client.publish("reply", json.dumps(probe).encode())
        try:
            return self.wait(lambda: self.reply == probe, ECHO_MS)
        except EnoseError:  # some hang up instead
            return False

    def find_node(self) -> None:
        """Raises EnoseError unless the node is online."""
        self.wait(lambda: self.status and self.health, RETAINED_MS)
        if not self.status:
            raise EnoseError(
                f"{self.client.broker} has not heard of {self.node}. "
                "Check the node's name, its power, its network and its login"
            )
        if self.status["state"] != "online":
            raise EnoseError(f"{self.node} is offline. Check its power and its network")

    def poll(self) -> None:
        for kind, message in self.client.messages():
            if not _is_from_a_node(kind, message):
                continue
            if kind == "reading":
                self.readings.append(message)
            else:
                setattr(self, kind, message)


def _is_from_a_node(kind: str, message: Table) -> bool:
    try:
        fields = FIELDS[kind] | (ONLINE if message.get("state") == "online" else {})
        typed = all(type(message[key]) in (get_args(wanted) or [wanted]) for key, wanted in fields.items())
        return typed and all(type(v) in (int, float, NOTHING) for v in message.get("values", {}).values())
    except (AttributeError, KeyError):
        return False
