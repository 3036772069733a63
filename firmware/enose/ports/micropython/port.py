"""What a node needs of a MicroPython board."""

import gc
import sys
from binascii import crc32

import machine

from enose.ports.micropython.clock import Clock, set_calendar
from enose.ports.micropython.watchdog import reset_cause
from enose.ports.store import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# These run only at a start, a command, a new connection, a refill or a sensor fault.
# They are imported where they are used.
RARELY_USED = (
    "upgrade model.upgrade model.file model.compatibility link.discovery link.outputs link.boots link.refill"
    " link.thinning link.unpacking model.stages.left_out control texts"
)
RADIO = "radio"  # a state file that lasts only across a reset for the radio
# With no answer for this long, the radio may be stuck. If a reset did not help, the next comes later.
SILENT_MS, SILENT_AGAIN_MS = 1_800_000, 43_200_000
LEAST_GARBAGE_BYTES, MOST_GARBAGE_BYTES, ROOMY_BYTES = 2048, 32_768, 200_000


class Port:
    """See `Node` for the interface."""

    modules = 0  # how many were loaded at the last `tidy`

    def __init__(
        self, config: "dict[str, Any]", folder: str, secrets: dict[str, str], feed: "Callable[[], None]"
    ) -> None:
        self.clock = self.real_clock = Clock()
        self.store = Store(folder)
        self.device = f"{crc32(machine.unique_id()):08x}"
        self.secrets, self.feed = secrets, feed
        self.reset_cause = reset_cause()
        self.say = self.show = print
        # Records do not use this date. It lets TLS accept a certificate when there is no time server.
        set_calendar(config["flashed_unix_s"])
        self.was_silent = self._resume()
        self.wifi: Any = None
        if config["mqtt"]["broker"]:
            from enose.ports.micropython.wifi import Wifi

            # The radio starts before the model loads. On an ESP32, they take memory from the same store.
            self.wifi = Wifi(config["wifi"], secrets.get("wifi_password"), self.clock)
            self.wifi.rejoin()

    def _resume(self) -> bool:
        """Return whether the board was reset for its radio. If so, it keeps the date that it had."""
        if not (saved := self.store.load(RADIO)):
            return False
        self.store.remove(RADIO)
        if saved["unix_ms"] and self.reset_cause != "power":
            self.clock.trust(saved["unix_ms"] + self.clock.uptime_ms())
        return True

    def prepare_radio_reset(self) -> bool:
        """Return whether the board should reset now. Only that cuts the power of a Pico's stuck radio."""
        if not self.wifi:
            return False
        limit_ms = SILENT_AGAIN_MS if self.was_silent and not self.wifi.heard_ms else SILENT_MS
        is_due = self.clock.uptime_ms() - self.wifi.heard_ms > limit_ms
        return is_due and self.store.save(RADIO, {"unix_ms": self.clock.unix_ms()})

    def connect(self, settings: "dict[str, Any]") -> "Any":
        from enose.ports.micropython.transport import Transport

        return Transport(settings, self.clock, self.wifi)

    def tidy(self) -> None:
        """Unload rarely used modules, and collect garbage as often as the free heap needs.

        A module that is still running goes once it has finished.
        """
        if len(sys.modules) != self.modules:
            for name in RARELY_USED.split():
                if sys.modules.pop("enose." + name, None):
                    package, _, module = ("enose." + name).rpartition(".")
                    delattr(sys.modules[package], module)
            self.modules = len(sys.modules)
            gc.threshold(_garbage_bytes(self.free_memory()))  # type: ignore[attr-defined]

    def free_memory(self) -> int:
        gc.collect()
        return gc.mem_free()  # type: ignore[attr-defined]


def _garbage_bytes(free_bytes: int) -> int:
    """Return how much may be allocated between two collections, each of which takes a Pico about 9 ms.

    Garbage scatters what lasts, until no 3 kB are free in one piece. So a small heap gives it a small share.
    """
    return min(max(free_bytes * free_bytes // ROOMY_BYTES, LEAST_GARBAGE_BYTES), MOST_GARBAGE_BYTES)
