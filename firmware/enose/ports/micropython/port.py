"""What a node needs of a MicroPython board."""

import gc

from enose.ports.micropython.clock import Clock, set_calendar
from enose.ports.micropython.watchdog import reset_cause
from enose.ports.store import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Port:
    """See `Node` for the interface."""

    def __init__(
        self, config: "dict[str, Any]", folder: str, secrets: dict[str, str], feed: "Callable[[], None]"
    ) -> None:
        self.clock = self.real_clock = Clock()
        self.store = Store(folder)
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

    def free_memory(self) -> int:
        gc.collect()
        return gc.mem_free()  # type: ignore[attr-defined]
