"""Why the node last stopped, and whether it has crashed often enough for safe mode."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.ports.store import Store

NAME = "crashes"
CRASHES_TO_SAFE_MODE = 3
STABLE_MS = 3_600_000


def note_interruption(store: "Store") -> None:
    """Note a Ctrl-C that came before the node ran. Otherwise the reset after it would count as a crash."""
    saved = store.load(NAME)
    if not saved.get("cause"):
        store.save(NAME, {"count": saved.get("count", 0), "cause": "stop"})


class Crashes:
    def __init__(self, store: "Store", reset_cause: str) -> None:
        """`reset_cause` is the port's: power, watchdog or crash. What the node noted as it ended wins."""
        self.store = store
        saved = store.load(NAME)
        self.cause: str = saved.get("cause") or reset_cause
        self.crashed = self.cause.startswith("crash") or self.cause == "watchdog"
        self.count: int = saved.get("count", 0) + self.crashed
        self.safe_mode = self.count >= CRASHES_TO_SAFE_MODE
        if self.crashed or saved.get("cause"):
            self.note(None)

    def poll(self, uptime_ms: int) -> None:
        if self.count and uptime_ms > STABLE_MS and not self.safe_mode:
            self.forgive()

    def forgive(self) -> None:
        self.count, self.safe_mode = 0, False
        self.note(None)

    def note(self, cause: str | None) -> None:
        self.store.save(NAME, {"count": self.count, "cause": cause})
