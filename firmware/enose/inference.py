"""Which models a node runs. When one fails, the node and the other models go on."""

import gc
from binascii import hexlify

from enose.errors import EnoseError
from enose.types import Row, Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.interfaces import RowSource
    from enose.ports.store import Store
    from enose.running_model import RunningModel

CHOICE, SENT, MEMORY = "models", "model-", "memory-"
MOST_MODELS = 4
SAVE_MS = 300_000
STALE_MS = 6 * 3_600_000  # after this long switched off, a model's saved state would mislead it
FAILURES_TO_SET_ASIDE = 3


class Inference:
    """Runs the installed models, or those that commands have chosen since.

    `changes` holds the list of model ids after each of the last two commands. `on_trial` is the id of a
    model that was just sent. It is rolled back if it fails before its first result.
    """

    def __init__(self, store: "Store", paths: list[str], source: "RowSource", owner: str) -> None:
        self.store, self.paths, self.source, self.owner = store, paths, source, owner
        self.installed = [_identify(path) for path in paths]
        saved = store.load(CHOICE)
        if "sent" in saved or store.size("curve"):
            from enose.upgrade import single_model_state

            saved = single_model_state(store, saved, CHOICE, MEMORY)
        if saved and saved["installed"] != self.installed:
            saved = {}  # models that are deployed or flashed replace those that were sent
            if paths and not set(paths) & set(self.installed):
                self.choose([])
        self.changes: list[list[str]] = saved.get("changes", [])
        self.on_trial: str | None = saved.get("on_trial")
        self.running: dict[str, RunningModel] = {}
        self.problems: dict[str, str] = {}  # these two are by model id
        self.failures: dict[str, int] = {}
        self.unix_ms: int | None = None  # of the last row that had a date
        self.save_at_ms = 0

    def chosen(self, back: int = 0) -> list[str]:
        """The ids of the models that should run now, or that did `back` changes ago."""
        return self.changes[-1 - back] if len(self.changes) > back else self.installed

    def ids(self) -> list[str]:
        """The ids of the models that do run, in the order given."""
        return [model_id for model_id in self.chosen() if model_id in self.running]

    def start(self, crashed: bool) -> None:
        suspect = self.on_trial if crashed else None
        if suspect:
            self._give_up(suspect, "the node crashed")
        self.load([model_id for model_id in self.chosen() if model_id != suspect], False)

    def load(self, ids: list[str], late: bool) -> None:
        """Start those of these models that are chosen and do not run. `late` is RunningModel's.

        A rollback adds to the list and does not recurse, because a Pico has only 8 kB of stack.
        """
        waiting = list(ids)
        while waiting:
            model_id = waiting.pop(0)
            if model_id in self.chosen() and model_id not in self.running:
                try:
                    self.open(model_id, self.path(model_id), late)
                except EnoseError as error:
                    waiting += self._give_up(model_id, str(error))

    def keep_only(self, ids: list[str]) -> None:
        """A board has no heap for an old model beside its replacement."""
        self.save()
        self.running = {key: one for key, one in self.running.items() if key in ids}
        gc.collect()

    def open(self, model_id: str, path: str, late: bool) -> None:
        try:
            from enose.model.file import load
            from enose.running_model import RunningModel

            model = load(path)
            model.runner().check(model.vectors)
            opened = RunningModel(model, self.source, self.owner, self.store.load(MEMORY + model_id), late)
        except Exception as error:
            raise EnoseError(_reason(error))
        if opened.id != model_id:
            raise EnoseError("it is not the model that was announced")
        self.running[model_id] = opened

    def push(self, row: Row, unix_ms: int | None, ended: bool) -> list[tuple[str, Table]]:
        """Each result for one row of the rig, with its model's id. `ended` marks an exposure's last row."""
        found = []
        self.unix_ms = unix_ms or self.unix_ms
        for model_id in self.ids():
            try:
                results = self._fresh(model_id).push(row[0], row[1], row[2], ended)
            except Exception as error:
                self.load(self._failed(model_id, error), not ended)
                continue
            if results and results[-1].get("final", True):
                self._succeeded(model_id)
            found += [(model_id, result) for result in results]
        if row[2] >= self.save_at_ms:
            self.save_at_ms = row[2] + SAVE_MS
            self.save()
        return found

    def save(self) -> None:
        for model_id, one in self.running.items():
            if kept := one.runner.state():
                self.store.save(MEMORY + model_id, {"time": one.saved_unix_ms or self.unix_ms, "kept": kept})

    def choose(self, changes: list[list[str]], on_trial: str | None = None) -> bool:
        """Store the choice in one atomic write, and delete what it no longer needs. False if that failed."""
        if not self.store.save(
            CHOICE, {"installed": self.installed, "changes": changes, "on_trial": on_trial}
        ):
            return False
        self.changes, self.on_trial = changes, on_trial
        for prefix in (SENT, MEMORY):
            for name in self.store.names(prefix):
                if not any(name[len(prefix) :] in ids for ids in changes + [self.installed]):
                    self.store.remove(name)
        return True

    def path(self, model_id: str) -> str:
        is_installed = model_id in self.installed
        return (
            self.paths[self.installed.index(model_id)] if is_installed else self.store.path(SENT + model_id)
        )

    def _fresh(self, model_id: str) -> "RunningModel":
        """A model whose saved state is old, as from another cure, starts again once the clock shows that."""
        saved_ms = self.running[model_id].saved_unix_ms
        if saved_ms and self.unix_ms:
            self.running[model_id].saved_unix_ms = None
            if self.unix_ms - saved_ms > STALE_MS:
                self._forget(model_id)
                self.load([model_id], False)
        return self.running[model_id]

    def _forget(self, model_id: str) -> None:
        self.running.pop(model_id, None)
        self.store.remove(MEMORY + model_id)
        gc.collect()

    def _succeeded(self, model_id: str) -> None:
        if self.failures.pop(model_id, 0):
            self.problems.pop(model_id, None)
        if self.on_trial == model_id:
            self.choose(self.changes)

    def _failed(self, model_id: str, error: Exception) -> list[str]:
        """Stop a model that has raised an error. Return the models to start in its place."""
        if model_id not in self.running:
            return []  # it was rolled back during this row
        # An EnoseError refuses only this exposure, so those do not add up.
        count = 1 if isinstance(error, EnoseError) else self.failures.get(model_id, 0) + 1
        self._forget(model_id)
        if self.on_trial == model_id or count >= FAILURES_TO_SET_ASIDE:
            return self._give_up(model_id, _reason(error))
        self.failures[model_id] = count
        self._report(model_id, "failed", _reason(error))
        return [model_id]

    def _give_up(self, model_id: str, why: str) -> list[str]:
        """Undo the last change if it brought this model, or set the model aside. Return those to start."""
        self.failures.pop(model_id, None)
        if model_id in self.chosen(1):
            self._report(model_id, "is set aside", why)
            return []
        self.problems[model_id] = f"the model {model_id} was rolled back: {why}"
        self.changes, self.on_trial = self.changes[:-1], None  # even if the disk refuses
        self.choose(self.changes)
        self.keep_only(self.chosen())
        return self.chosen()

    def _report(self, model_id: str, what: str, why: str) -> None:
        name = "the model " + model_id if len(self.chosen()) > 1 else "the model"
        self.problems[model_id] = f"{name} {what}: {why}"


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, EnoseError) else f"{type(error).__name__}: {error}"


def _identify(path: str) -> str:
    """A model's id, without loading it. A file that cannot be read stands under its path."""
    try:
        with open(path, "rb") as file:
            file.seek(-32, 2)
            return hexlify(file.read(6)).decode()
    except OSError:
        return path
