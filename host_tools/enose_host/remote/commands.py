"""The sender's side of a node's commands."""

import json
import os
import time
from base64 import b64encode
from collections import deque
from collections.abc import Callable
from typing import Any

from enose.errors import EnoseError
from enose.link.commands import MAX_PER_SECOND, seal
from enose.model.file import Model
from enose_host.remote.client import Client, Table

STATUS_S = 2  # for the broker to hand over a retained status
RESEND_S = 3
BURST_S = 1.25  # a node's second, and the time that it may take to look


class Remote:
    def __init__(self, config: Table, key: str, timeout_s: float) -> None:
        """`config` has a board's `node` and `mqtt`. `timeout_s` is how long each reply may take."""
        self.node, self.key, self.timeout_s = config["node"], key, timeout_s
        self.client = Client(config, ("reply", "status"), "send")
        self.status: Table | None = None
        self.replies: list[Table] = []
        self.nonce: Any = ""
        self.sent_s: deque[float] = deque(maxlen=MAX_PER_SECOND - 1)

    def open(self) -> None:
        """Connect, and fail at once unless the node is online."""
        while not self.client.connected:
            self._listen()
        until_s = time.monotonic() + STATUS_S
        while self.status is None and time.monotonic() < until_s:
            self._listen()
        if self.status is None:
            raise EnoseError(
                f"{self.node} is offline or misspelt: {self.client.broker} has not heard of that node"
            )
        if self.status.get("state") != "online":
            raise EnoseError(f"{self.node} is offline, so nothing was sent")

    def close(self) -> None:
        self.client.close()

    def ask(self, action: str, **fields: Any) -> Table:
        """The node's reply. It is sent again if that is lost, since a node remembers the last id."""
        command_id, boot = os.urandom(8).hex(), (self.status or {}).get("boot")
        self._pace()
        until_s, unanswered = time.monotonic() + self.timeout_s, ""
        while time.monotonic() < until_s:
            self._send(command_id, {"do": action, "nonce": self.nonce, **fields})
            reply = self._reply(command_id, min(until_s, time.monotonic() + RESEND_S))
            if reply and not reply.get("stale"):
                return self._outcome(reply)
            if action == "restart" and (self.status or {}).get("boot") != boot:
                return {"ok": True}  # the reply was lost, and the node has forgotten the id
            if action == "rollback" and unanswered not in ("", self.nonce):  # twice would go too far
                raise EnoseError(f"the reply was lost, and {self.node} may have rolled back: ask its status")
            unanswered = unanswered if reply else self.nonce
        gone = "has gone offline" if (self.status or {}).get("state") != "online" else "may be offline"
        raise EnoseError(f"{self.node} has not answered for {self.timeout_s:g} s, and {gone}")

    def update(self, model: Model, progress: Callable[[str, int, int], None]) -> Table:
        """It goes on from whatever an earlier try left on the node."""
        data = bytes(model.data)
        about = {"model": model.id, "size": len(data)}
        reply = self.ask("update", **about)
        while "have" in reply:
            have = reply["have"]
            progress("Sending", have, len(data))
            chunk = b64encode(data[have : have + reply["chunk_bytes"]]).decode()
            reply = self.ask("update", **about, offset=have, data=chunk)
        return reply

    def _pace(self) -> None:
        """Stay under the rate past which a node ignores commands."""
        if len(self.sent_s) == self.sent_s.maxlen:
            time.sleep(max(self.sent_s[0] + BURST_S - time.monotonic(), 0))

    def _send(self, command_id: str, command: Table) -> None:
        body = json.dumps(command, separators=(",", ":")).encode()
        self.client.publish("command", seal(self.key, self.node, command_id.encode(), body))
        self.sent_s.append(time.monotonic())

    def _outcome(self, reply: Table) -> Table:
        reply = reply.get("earlier", reply)
        if not reply.get("ok"):
            raise EnoseError(f"{self.node} refused: {reply.get('error')}")
        return reply

    def _reply(self, command_id: str, until_s: float) -> Table | None:
        while time.monotonic() < until_s:
            while self.replies:
                reply = self.replies.pop(0)
                if reply.get("id") == command_id:
                    self.nonce = reply.get("nonce", self.nonce)
                    return reply
            self._listen()
        return None

    def _listen(self) -> None:
        messages = list(self.client.messages())
        for kind, payload in messages:
            if kind == "status":
                self.status = payload
            else:
                self.replies.append(payload)
        if not messages:
            time.sleep(0.005)
