"""What each remote command does. A board loads this only while it carries one out."""

import os
from binascii import a2b_base64, b2a_base64

from enose.errors import EnoseError
from enose.inference import MOST_MODELS, SENT
from enose.link.commands import BOARD_CHUNK_BYTES, LINUX_CHUNK_BYTES
from enose.model import MAX_FILE_BYTES
from enose.types import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from enose.node import Node

ACTIONS = (
    "status",
    "sniff",
    "pause",
    "resume",
    "cycle",
    "restart",
    "update",
    "remove",
    "rollback",
    "download",
)
INCOMING = "incoming-"


class Control:
    def __init__(self, node: "Node") -> None:
        self.node, self.store, self.inference = node, node.port.store, node.inference
        self.chunk_bytes = BOARD_CHUNK_BYTES if node.config["memory"] else LINUX_CHUNK_BYTES

    def action(self, command: Table) -> "Callable[[Table], Table | None]":
        if command.get("do") not in ACTIONS:
            raise EnoseError(f"there is no such command; there are {', '.join(ACTIONS)}")
        return getattr(self, command["do"])

    def status(self, _: Table) -> Table:
        return {"health": self.node.health(), "cycle": self.node.steering["cycle"]}

    def sniff(self, _: Table) -> None:
        self.node.source.sniff()

    def pause(self, _: Table) -> None:
        self._steer({"paused": True})

    def resume(self, _: Table) -> None:
        self._steer({"paused": False})

    def cycle(self, command: Table) -> Table:
        from enose.model.compatibility import check_cycle

        changes = command.get("settings")
        if not isinstance(changes, dict):
            raise EnoseError("a cycle is a table of settings")
        settings = dict(self.node.steering["cycle"])
        settings.update(changes)
        for one in self.inference.running.values():
            check_cycle(one, settings, "this command")
        self._steer({"cycle": settings})
        return {"cycle": settings}

    def restart(self, _: Table) -> None:
        self.node.crashes.forgive()
        self.node.stop("restart")

    def update(self, command: Table) -> Table:
        """Takes one chunk, or none. The reply's `have` is where the next must start."""
        model_id, size = command.get("model"), command.get("size")
        if not isinstance(model_id, str) or len(model_id) != 12 or model_id.strip("0123456789abcdef"):
            raise EnoseError("an update needs the model's id")
        most_bytes = self._most_bytes()
        if type(size) is not int or not 0 < size <= most_bytes:
            raise EnoseError(f"the model has {size} bytes, and this node has room for {most_bytes}")
        if model_id in self.inference.running:
            return {"model": model_id}
        ids = self._with(model_id, command)
        have = self._take(INCOMING + model_id, command)
        if have < size:
            return {"have": have, "chunk_bytes": self.chunk_bytes}
        self._switch(model_id, ids)
        return {"model": model_id}

    def remove(self, command: Table) -> Table:
        ids = self._without(command.get("model"))
        return self._change(self.inference.changes[-1:] + [ids])

    def rollback(self, _: Table) -> Table:
        if not self.inference.changes:
            raise EnoseError("there is nothing to roll back: no model has been sent since the last install")
        return self._change(self.inference.changes[:-1])

    def download(self, command: Table) -> Table:
        """Give one chunk of a running model's file, from `offset`."""
        model_id, offset = command.get("model"), command.get("offset")
        if (
            model_id not in self.inference.ids()
            or type(offset) is not int
            or not 0 <= offset < MAX_FILE_BYTES
        ):
            raise EnoseError("a download needs the id of a model that is running, and an offset")
        try:
            with open(self.inference.path(str(model_id)), "rb") as file:
                size = file.seek(0, 2)
                file.seek(offset)
                return {"size": size, "data": b2a_base64(file.read(self.chunk_bytes // 2)).decode().strip()}
        except OSError as error:
            raise EnoseError(f"cannot read the model: {error}")

    def _steer(self, changes: Table) -> None:
        """Refuse a change that a restart would undo. Saving no change shows first whether the disk works."""
        node = self.node
        can_save = node.steer({}) or node.outbox and node.outbox.free() and node.steer({})
        if not can_save or not node.steer(changes):
            raise EnoseError(self.store.fault)

    def _most_bytes(self) -> int:
        """The largest model that may be sent. Flashing left room for one as large as those installed."""
        if not (memory := self.node.config["memory"]):
            return MAX_FILE_BYTES
        readable = [path for path in self.inference.paths if path not in self.inference.installed]
        return max([memory["model_bytes"]] + [os.stat(path)[6] for path in readable])

    def _without(self, model_id: object) -> list[str]:
        chosen = self.inference.chosen()
        if model_id not in chosen:
            raise EnoseError(f"this node has no model {model_id}. It has {', '.join(chosen) or 'none'}")
        return [other for other in chosen if other != model_id]

    def _with(self, model_id: str, command: Table) -> list[str]:
        """The ids of the models that an update would leave."""
        chosen = self.inference.chosen()
        if model_id in chosen:
            return chosen
        if command.get("add") or not chosen:
            if len(chosen) >= MOST_MODELS:
                raise EnoseError(f"a node runs at most {MOST_MODELS} models: remove or replace one")
            return chosen + [model_id]
        if len(chosen) > 1 and not command.get("replace"):
            raise EnoseError(f"this node has the models {', '.join(chosen)}: give --replace ID or --add")
        kept = self._without(command.get("replace") or chosen[0])
        return [other if other in kept else model_id for other in chosen]

    def _take(self, name: str, command: Table) -> int:
        for other in self.store.names(INCOMING):
            if other != name:
                self.store.remove(other)
        if "data" in command and command.get("offset") == self.store.size(name):
            try:
                self.store.append(name, (a2b_base64(command.pop("data")),))
            except (TypeError, ValueError):
                raise EnoseError("a chunk's data is base64")
            except OSError as error:
                self.store.failed(error)
                raise EnoseError(self.store.fault)
        return self.store.size(name)

    def _switch(self, model_id: str, ids: list[str]) -> None:
        inference, name, before = self.inference, INCOMING + model_id, self.inference.ids()
        inference.keep_only(ids)
        try:
            inference.open(model_id, self.store.path(name), True)
            self.store.rename(name, SENT + model_id)
            earlier = [other for other in inference.changes if other != ids][-1:]
            self._change(earlier + [ids], model_id)
        except (EnoseError, OSError) as error:
            inference.running.pop(model_id, None)
            self.store.remove(name)
            inference.load(before, True)
            raise EnoseError(f"{error}. The node goes on as before")

    def _change(self, changes: list[list[str]], on_trial: str | None = None) -> Table:
        if not self.inference.choose(changes, on_trial):
            raise EnoseError(self.store.fault)
        self.inference.problems.clear()
        self.node.crashes.forgive()
        self.inference.keep_only(self.inference.chosen())
        self.inference.load(self.inference.chosen(), True)
        ids = self.inference.ids()
        return {"model": ids[0] if ids else None, "models": ids}
