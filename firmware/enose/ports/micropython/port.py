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
HEAP_FAILURES_TO_RESET = 5
# Left until the heap is full, garbage scatters what lasts, and soon no 3 kB are free in one piece.
# A collection takes a Pico 9 ms or more, so garbage may fill one part in this many of the free heap.
GARBAGE_SHARE, MOST_GARBAGE_BYTES = 3, 32_768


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
        """Return whether the board should reset now.

        Only that cuts the power of a Pico's stuck radio, or joins a heap that is too broken up for TLS.
        """
        if not self.wifi:
            return False
        limit_ms = SILENT_AGAIN_MS if self.was_silent and not self.wifi.heard_ms else SILENT_MS
        since_ms = 0 if self.wifi.heap_failures >= HEAP_FAILURES_TO_RESET else self.wifi.heard_ms
        is_due = self.clock.uptime_ms() - since_ms > limit_ms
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
            if self.modules:  # the first call comes while the node starts
                gc.threshold(min(self.free_memory() // GARBAGE_SHARE, MOST_GARBAGE_BYTES))  # type: ignore[attr-defined]
            self.modules = len(sys.modules)

    def free_memory(self) -> int:
        gc.collect()
        return gc.mem_free()  # type: ignore[attr-defined]
