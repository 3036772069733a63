"""The wait before another try. It doubles after each failure, up to a limit."""

import os


class Backoff:
    def __init__(self, first_ms: int = 1000, longest_ms: int = 60_000) -> None:
        self.first_ms, self.longest_ms = first_ms, longest_ms
        self.wait_ms = 0

    def failed(self, jitter: bool = False) -> int:
        """Return the next wait. `jitter` cuts up to half of it, so that nodes do not all retry together."""
        self.wait_ms = min(self.wait_ms * 2 or self.first_ms, self.longest_ms)
        return self.wait_ms * (256 + os.urandom(1)[0]) // 512 if jitter else self.wait_ms

    def reset(self) -> None:
        self.wait_ms = 0
