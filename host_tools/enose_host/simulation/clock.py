"""Simulated time."""

import time


class SteppedClock:
    """A clock that moves only in `sleep_ms`. So a busy computer loses no rows, and every run is the same.

    It runs at `speed` times real time. Without a speed, it runs as fast as it can.
    """

    def __init__(self, speed: "float | None" = None, start_unix_ms: "int | None" = None) -> None:
        self.speed = speed
        self.now_ms = 0
        self.start_unix_ms = time.time_ns() // 1_000_000 if start_unix_ms is None else start_unix_ms
        self.started_s = time.monotonic() if speed else 0

    def uptime_ms(self) -> int:
        return self.now_ms

    def unix_ms(self) -> int:
        return self.start_unix_ms + self.now_ms

    def sleep_ms(self, ms: int) -> None:
        self.now_ms += ms
        if self.speed:
            ahead_s = self.started_s + self.now_ms / 1000 / self.speed - time.monotonic()
            if ahead_s > 0:
                time.sleep(ahead_s)
