"""The model that a node runs: the installed one, or one sent later. Its faults never stop the node."""

import gc
from binascii import hexlify

from enose.errors import EnoseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from enose.ports.store import Store

CHOICE, STATE, SENT = "models", "curve", "model-"
SAVE_MS = 300_000
STALE_MS = 6 * 3_600_000  # after so long switched off, a curve's state would mislead it
FAILURES_TO_SET_ASIDE = 3


class Inference:
    """`sent` names the last two models that were sent. The newest is on trial until it has given a result."""

    def __init__(self, store: "Store", installed: str | None, source: "Any", owner: str) -> None:
        self.store, self.installed, self.source, self.owner = store, installed, source, owner
        self.installed_id, self.installed_bytes = _identify(installed)
        saved = store.load(CHOICE)
        if saved and saved["installed"] != self.installed_id:
            saved = {}  # a model that is deployed or flashed replaces those that were sent
            if self.installed_id:
                self.choose([])
        self.sent: list[str] = saved.get("sent", [])
        self.on_trial: bool = saved.get("on_trial", False)
        self.model: Any = None
        self.runner: Any = None
        self.problem = ""
        self.mid_exposure = self.resumed = False
        self.unix_ms: int | None = None  # of the last dated row that the runner's state has seen
        self.failures = self.save_at_ms = 0

    def start(self, crashed: bool) -> None:
        if crashed and self.on_trial:
            self._give_up("the node crashed")
        else:
            self.load()

    def load(self) -> None:
        """Run the newest model that works."""
        path = self.store.path(self.sent[-1]) if self.sent else self.installed
        try:
            self.release()
            if path:
                self.open(path)
        except EnoseError as error:
            self._give_up(str(error))

    def open(self, path: str) -> None:
        """Check a model against the rig and its own test vectors, and run it."""
        try:
            from enose.model import compatibility, file

            model = file.load(path)
            self.columns = compatibility.columns(model.channels, self.source.channels, self.owner)
            compatibility.check_period(model, self.source.period_ms, self.owner)
            if hasattr(self.source, "cycle"):
                compatibility.check_cycle(model, self.source.cycle.settings, self.owner)
            compatibility.self_check(model)
            runner = model.runner()
            # These have served, and a board wants their heap. Only a curve is ever built again.
            model.vectors, model.stages = [], model.stages if model.kind == "curve" else []
            saved = self.store.load(STATE)
            self.resumed = saved.get("model") == model.id
            if self.resumed:
                runner.restore(saved["state"])
                self.unix_ms = saved["time"]
        except Exception as error:
            raise EnoseError(_reason(error))
        self.model, self.runner, self.failures, self.mid_exposure = model, runner, 0, False

    def release(self) -> None:
        """A board has no heap for two models."""
        self.save()
        self.model = self.runner = None
        gc.collect()

    def sit_out_exposure(self) -> None:
        """A model that has missed the start of an exposure must not judge the rest."""
        self.mid_exposure = bool(self.model) and self.model.kind != "curve" and self.source.phase == "sample"

    def date(self, unix_ms: int | None) -> None:
        """Call before each row. A curve that was last fed long ago, as in another cure, starts afresh."""
        if unix_ms and self.unix_ms and unix_ms - self.unix_ms > STALE_MS and self.resumed:
            self.runner = self.model and self.model.runner()
        if unix_ms:
            self.unix_ms, self.resumed = unix_ms, False

    def push(self, values: "list[Any]", phase: str, uptime_ms: int, ended: bool) -> "list[dict[str, Any]]":
        """The results of one row of the rig. `ended` marks an exposure's last."""
        if not self.runner:
            return []
        if self.mid_exposure:
            self.mid_exposure = phase == "sample" and not ended
            return []
        try:
            latest = self.runner.push([values[column] for column in self.columns], phase, uptime_ms)
            results = [result for result in (latest, self.runner.end() if ended else None) if result]
        except Exception as error:
            if isinstance(error, EnoseError) and not self.on_trial:
                self.failures = 0  # it refuses this exposure, and may take the next
            self._failed(_reason(error))
            self.mid_exposure = self.mid_exposure and not ended
            return []
        if results and results[-1].get("final", True):
            self._succeeded()
        if uptime_ms >= self.save_at_ms:
            self.save_at_ms = uptime_ms + SAVE_MS
            self.save()
        return results

    def save(self) -> None:
        if self.runner and (state := self.runner.state()) is not None:
            self.store.save(STATE, {"model": self.model.id, "time": self.unix_ms, "state": state})

    def choose(self, sent: list[str], on_trial: bool = False) -> bool:
        """The switch is this one atomic write. Says whether it was stored."""
        if not self.store.save(CHOICE, {"installed": self.installed_id, "sent": sent, "on_trial": on_trial}):
            return False
        self.sent, self.on_trial = sent, on_trial
        for name in self.store.names(SENT):
            if name not in sent:
                self.store.remove(name)
        return True

    def _succeeded(self) -> None:
        if self.failures:
            self.failures, self.problem = 0, ""
        if self.on_trial:
            self.choose(self.sent)

    def _failed(self, why: str) -> None:
        failures = self.failures + 1
        self.model = self.runner = None
        if self.on_trial or failures >= FAILURES_TO_SET_ASIDE:
            self._give_up(why)
        else:
            self.problem = f"the model failed: {why}"
            self.store.remove(STATE)
            self.load()
            self.failures = failures
        self.sit_out_exposure()

    def _give_up(self, why: str) -> None:
        if not self.sent:
            self.problem = f"the model is set aside: {why}"
            return
        self.problem = f"the model {self.sent[-1][len(SENT) :]} was rolled back: {why}"
        self.sent, self.on_trial = self.sent[:-1], False  # even if the disk refuses
        self.choose(self.sent)
        self.load()


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, EnoseError) else f"{type(error).__name__}: {error}"


def _identify(path: str | None) -> tuple[str | None, int]:
    """A model's id and size, without loading it."""
    try:
        with open(path or "", "rb") as file:
            size = file.seek(-32, 2) + 32
            return hexlify(file.read(6)).decode(), size
    except OSError:
        return None, 0
