"""What each remote command does. A node imports this only when the first one arrives."""

from binascii import a2b_base64

from enose.errors import EnoseError
from enose.inference import SENT
from enose.link.commands import Commands
from enose.model.compatibility import check_cycle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from enose.node import Node

    Table = dict[str, Any]

ACTIONS = ("status", "sniff", "pause", "resume", "cycle", "restart", "update", "rollback")
INCOMING = "incoming-"
BOARD_CHUNK_BYTES, LINUX_CHUNK_BYTES = 1024, 49_152
ENVELOPE_BYTES = 512
MAX_MODEL_BYTES = 256 * 1024 * 1024


class Control:
    def __init__(self, node: "Node") -> None:
        self.node, self.store, self.inference = node, node.port.store, node.inference
        memory = node.config["memory"]
        self.chunk_bytes = BOARD_CHUNK_BYTES if memory else LINUX_CHUNK_BYTES
        self.most_bytes = (
            max(memory["model_bytes"], self.inference.installed_bytes) if memory else MAX_MODEL_BYTES
        )
        max_bytes = self.chunk_bytes * 4 // 3 + ENVELOPE_BYTES
        key = node.port.secrets.get("command_key")
        self.receive = Commands(node.config["node"], key, max_bytes, self.act).receive

    def act(self, command: "Table") -> "Table | None":
        if command.get("do") not in ACTIONS:
            raise EnoseError(f"there is no such command; there are {', '.join(ACTIONS)}")
        return getattr(self, command["do"])(command)

    def status(self, _: "Table") -> "Table":
        return {"health": self.node.health(), "cycle": self.node.steering["cycle"]}

    def sniff(self, _: "Table") -> None:
        self.node.source.sniff()

    def pause(self, _: "Table") -> None:
        self.node.steer({"paused": True})

    def resume(self, _: "Table") -> None:
        self.node.steer({"paused": False})

    def cycle(self, command: "Table") -> "Table":
        changes = command.get("settings")
        if not isinstance(changes, dict):
            raise EnoseError("a cycle is a table of settings")
        settings = dict(self.node.steering["cycle"])
        settings.update(changes)
        if self.inference.model:
            check_cycle(self.inference.model, settings, "this command")
        self.node.steer({"cycle": settings})
        return {"cycle": settings}

    def restart(self, _: "Table") -> None:
        self.node.crashes.forgive()
        self.node.stop("restart")

    def update(self, command: "Table") -> "Table":
        """Takes one chunk, or none. The reply's `have` is where the next must start."""
        model_id, size = command.get("model"), command.get("size")
        if not isinstance(model_id, str) or len(model_id) != 12 or model_id.strip("0123456789abcdef"):
            raise EnoseError("an update needs the model's id")
        if type(size) is not int or not 0 < size <= self.most_bytes:
            raise EnoseError(f"the model has {size} bytes, and this node has room for {self.most_bytes}")
        if self.inference.model and self.inference.model.id == model_id:
            return {"model": model_id}
        have = self._take(INCOMING + model_id, command)
        if have < size:
            return {"have": have, "chunk_bytes": self.chunk_bytes}
        self._switch(INCOMING + model_id, model_id)
        return {"model": model_id}

    def rollback(self, _: "Table") -> "Table":
        if not self.inference.sent:
            raise EnoseError("there is nothing to roll back: no model has been sent since the last install")
        if not self.inference.choose(self.inference.sent[:-1]):
            raise EnoseError(self.store.fault)
        self._changed()
        self.inference.load()
        self.inference.sit_out_exposure()
        return {"model": self.inference.model and self.inference.model.id}

    def _take(self, name: str, command: "Table") -> int:
        for other in self.store.names(INCOMING):
            if other != name:
                self.store.remove(other)
        if "data" in command and command.get("offset") == self.store.size(name):
            try:
                self.store.append(name, (a2b_base64(command["data"]),))
            except (TypeError, ValueError):
                raise EnoseError("a chunk's data is base64")
            except OSError as error:
                self.store.failed(error)
                raise EnoseError(self.store.fault)
        return self.store.size(name)

    def _switch(self, name: str, model_id: str) -> None:
        inference, was_running = self.inference, bool(self.inference.model)
        inference.release()
        try:
            inference.open(self.store.path(name))
            if inference.model.id != model_id:
                raise EnoseError("it is not the model that was announced")
            self.store.rename(name, SENT + model_id)
            earlier = [sent for sent in inference.sent if sent != SENT + model_id][-1:]
            if not inference.choose(earlier + [SENT + model_id], on_trial=True):
                raise EnoseError(self.store.fault)
            self._changed()
        except (EnoseError, OSError) as error:
            inference.model = inference.runner = None
            self.store.remove(name)
            if was_running:
                inference.load()
            raise EnoseError(f"{error}. The node goes on as before")
        finally:
            inference.sit_out_exposure()

    def _changed(self) -> None:
        self.inference.problem = ""
        self.node.crashes.forgive()
