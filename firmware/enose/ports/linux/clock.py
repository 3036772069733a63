"""Time on Linux. A Pi has no battery, so its date is wrong until the network sets it."""

import ctypes
import sys
import time
from pathlib import Path

TIMESYNCD_MARK = Path("/run/systemd/timesync/synchronized")
HARDWARE_CLOCK = Path("/sys/class/rtc/rtc0/since_epoch")
UNSYNCHRONISED = 5  # adjtimex's TIME_ERROR
EARLIEST_S = 1_767_225_600  # 2026, an earlier date must be wrong
AGREEMENT_S = 60


class Clock:
    def __init__(self) -> None:
        self.started_ns = time.monotonic_ns()
        self.trusted = False

    def uptime_ms(self) -> int:
        return (time.monotonic_ns() - self.started_ns) // 1_000_000

    def unix_ms(self) -> int | None:
        # The kernel forgets a sync after some hours offline, while its clock is still good.
        self.trusted = self.trusted or is_set()
        return time.time_ns() // 1_000_000 if self.trusted else None

    def sleep_ms(self, ms: int) -> None:
        time.sleep(ms / 1000)


def is_set() -> bool:
    """Whether a time server has set the clock since power-on, or a battery has kept it."""
    if time.time() < EARLIEST_S:
        return False
    return sys.platform != "linux" or TIMESYNCD_MARK.exists() or _synchronised() or _kept_by_battery()


def _synchronised() -> bool:
    query = ctypes.create_string_buffer(512)  # a zeroed struct timex, which changes nothing
    return 0 <= ctypes.CDLL(None).adjtimex(query) < UNSYNCHRONISED


def _kept_by_battery() -> bool:
    """Whether a hardware clock agrees with the date. On a Pi 5 without a battery, it does not."""
    try:
        return abs(int(HARDWARE_CLOCK.read_text()) - time.time()) < AGREEMENT_S
    except OSError:
        return False
