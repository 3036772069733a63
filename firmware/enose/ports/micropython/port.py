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

# These run only at a start, an update, a new connection, a refill or a sensor fault.
# They are imported where they are used.
RARELY_USED = (
    "upgrade model.upgrade model.file model.compatibility link.discovery link.outputs link.boots link.refill"
    " model.stages.left_out"
)


class Port:
    """See `Node` for the interface."""

    modules = 0  # how many were loaded at the last `tidy`

    def __init__(
        self, config: "dict[str, Any]", folder: str, secrets: dict[str, str], feed: "Callable[[], None]"
    ) -> None:
        self.clock = self.real_clock = Clock()
        self.store = Store(folder)
        self.device = f"{crc32(machine.unique_id()):08x}"
        self.wifi_settings, self.secrets, self.feed = config["wifi"], secrets, feed
        self.reset_cause = reset_cause()
        self.say = self.show = print
        # Records do not use this date. It lets TLS accept a certificate when there is no time server.
        set_calendar(config["flashed_unix_s"])

    def connect(self, settings: "dict[str, Any]") -> "Any":
        from enose.ports.micropython.transport import Transport
        from enose.ports.micropython.wifi import Wifi

        wifi = Wifi(self.wifi_settings, self.secrets.get("wifi_password"), self.clock)
        return Transport(settings, self.clock, wifi)

    def tidy(self) -> None:
        """Unload rarely used modules. Any that is still running goes once it has finished."""
        if len(sys.modules) != self.modules:
            for name in RARELY_USED.split():
                if sys.modules.pop("enose." + name, None):
                    package, _, module = ("enose." + name).rpartition(".")
                    delattr(sys.modules[package], module)
            self.modules = len(sys.modules)

    def free_memory(self) -> int:
        gc.collect()
        return gc.mem_free()  # type: ignore[attr-defined]
