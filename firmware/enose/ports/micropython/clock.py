"""A board's clock. It has no date until a time server gives one."""

import time

import machine


class Clock:
    """Times are integers, because a float32 holds a Unix time only to 128 s."""

    def __init__(self) -> None:
        self.ticks = time.ticks_ms()  # type: ignore[attr-defined]
        self.elapsed_ms = 0
        self.started_unix_ms: int | None = None

    def uptime_ms(self) -> int:
        # Ticks wrap after 12.4 days and compare only within 6.2, so the short steps are added up.
        ticks = time.ticks_ms()  # type: ignore[attr-defined]
        self.elapsed_ms += time.ticks_diff(ticks, self.ticks)  # type: ignore[attr-defined]
        self.ticks = ticks
        return self.elapsed_ms

    def unix_ms(self) -> int | None:
        return None if self.started_unix_ms is None else self.started_unix_ms + self.uptime_ms()

    def sleep_ms(self, ms: int) -> None:
        time.sleep_ms(ms)  # type: ignore[attr-defined]

    def trust(self, unix_ms: int) -> None:
        self.started_unix_ms = unix_ms - self.uptime_ms()
        set_calendar(unix_ms // 1000)


def set_calendar(unix_s: int) -> None:
    """Set the chip's calendar, which TLS uses to check certificates. An ESP32 may count from 2000."""
    date = time.gmtime(unix_s - (946_684_800 if time.gmtime(0)[0] == 2000 else 0))
    machine.RTC().datetime(date[:3] + (date[6],) + date[3:6] + (0,))
