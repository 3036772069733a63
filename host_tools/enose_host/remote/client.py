"""A guest on one node's topics: what `send`, `record` and `doctor` reach a running node with."""

import json
import os
from collections.abc import Iterator
from typing import Any

from enose.errors import EnoseError
from enose.link import uplink
from enose.ports.linux.transport import Transport
from enose_host.deployment import logins

Table = dict[str, Any]


class Client:
    def __init__(self, config: Table, kinds: tuple[str, ...], purpose: str) -> None:
        """It hears the topics in `kinds`. It has a client id of its own, since the node's would evict it."""
        self.prefix = f"enose/{config['node']}/"
        settings = uplink.settings(config, logins.from_environment().get("mqtt_password"))
        own = {"client_id": f"enose-{purpose}-{os.urandom(4).hex()}", "will": None}
        self.transport = Transport(settings | own | {"subscriptions": [self.prefix + kind for kind in kinds]})
        self.broker, self.close = self.transport.broker, self.transport.close

    @property
    def connected(self) -> bool:
        return self.transport.connected

    def publish(self, kind: str, data: bytes) -> None:
        self.transport.publish(self.prefix + kind, data)

    def messages(self) -> Iterator[tuple[str, Table]]:
        """The kind and payload of each JSON object that has come. Raises EnoseError if the link is down."""
        for event, *details in self.transport.poll():
            if event == "down":
                raise EnoseError(details[0])
            if event == "message" and (payload := _table(details[1])):
                yield details[0].rpartition("/")[2], payload


def _table(data: bytes) -> Table | None:
    try:
        payload = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return payload if isinstance(payload, dict) else None
