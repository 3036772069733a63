"""The Wi-Fi connection, which also sets the clock from a time server. Nothing here blocks."""

import network

from enose.errors import EnoseError
from enose.ports.micropython import lookup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator
    from typing import Any

    from enose.ports.micropython.clock import Clock

JOIN_MS = 30_000
TIME_RETRY_MS = 60_000
TIME_REFRESH_MS = 3_600_000


class Wifi:
    """`settings` is a board's [wifi] table."""

    def __init__(self, settings: "dict[str, Any]", password: str | None, clock: "Clock") -> None:
        self.settings, self.password, self.clock = settings, password, clock
        if settings["country"]:
            network.country(settings["country"])
        self.radio = network.WLAN(network.STA_IF)
        self.join_at_ms = self.time_at_ms = 0
        self.heard_ms = 0  # when a server last answered, which shows that the radio works
        self.heap_failures = 0  # connections in a row that failed for lack of heap
        self.time_job: Generator[None, None, None] | None = None

    def poll(self) -> None:
        now = self.clock.uptime_ms()
        if not self.radio.isconnected():
            if now >= self.join_at_ms:
                self.rejoin()
        elif self.time_job or now >= self.time_at_ms:
            self.time_job = self.time_job or self._set_clock()
            try:
                next(self.time_job)
            except (StopIteration, OSError, EnoseError):
                self.time_job = None

    def rejoin(self) -> None:
        """Leave the network and join it again. On a Pico this does not cut the radio's power."""
        self.join_at_ms, self.time_at_ms = self.clock.uptime_ms() + JOIN_MS, 0
        try:
            self.radio.active(False)
            self.radio.active(True)
            self.radio.config(pm=self.radio.PM_NONE)  # a radio that saves power misses packets
            self.radio.connect(self.settings["ssid"], self.password or "")
        except (OSError, RuntimeError):
            pass  # `address` reports that there is no link, and the next try is set

    def address(self, host: str, port: int) -> "Generator[None, None, Any]":
        """Look up a host's address. If the board is still joining the network, wait for that first."""
        give_up_ms = self.join_at_ms
        while not self.radio.isconnected():
            refused = self.radio.status() == network.STAT_WRONG_PASSWORD
            if refused or self.clock.uptime_ms() >= give_up_ms:
                why = "refused the password" if refused else "cannot be joined"
                raise EnoseError(f"the Wi-Fi network '{self.settings['ssid']}' {why}")
            yield
        return (yield from lookup.address(host, port, self.radio.ifconfig()[3], self.clock))

    def _set_clock(self) -> "Generator[None, None, None]":
        self.time_at_ms = self.clock.uptime_ms() + TIME_RETRY_MS
        host, _, port = self.settings["ntp_host"].partition(":")
        server = yield from self.address(host, int(port or 123))
        self.clock.trust((yield from lookup.unix_ms(server, self.clock)))
        self.heard_ms = self.clock.uptime_ms()
        self.time_at_ms = self.heard_ms + TIME_REFRESH_MS
