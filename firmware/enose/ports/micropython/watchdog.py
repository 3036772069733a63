"""Resetting a board that has stopped making progress, and saying why it last reset."""

import sys

import machine

CHIP_MS = 8300  # an RP2040 can count no further than 8,388
LIMIT_S = 60

reset = machine.reset


class Watchdog:
    """A watchdog with a longer limit than the chip's, because a model's self-test can be slow.

    A timer feeds the chip's watchdog. If the interpreter hangs, the timer stops and the chip resets.
    """

    def __init__(self) -> None:
        self.left_s = LIMIT_S
        self.chip = machine.WDT(timeout=CHIP_MS)
        # A Pico has only virtual timers, and an ESP32 only real ones.
        self.timer = machine.Timer(0 if sys.platform == "esp32" else -1)
        self.timer.init(period=1000, callback=self._tick)

    def feed(self, seconds: int = LIMIT_S) -> None:
        self.left_s = seconds
        self.chip.feed()  # so that a TLS handshake, which stops the timer, has all of CHIP_MS

    def _tick(self, _: object) -> None:
        if self.left_s:
            self.left_s -= 1
            self.chip.feed()


def reset_cause() -> str:
    """Return why the board reset. A Pico also reports `reset()` as "watchdog"; see `Crashes.note`."""
    cause = machine.reset_cause()
    if cause == machine.WDT_RESET:
        return "watchdog"
    # On an ESP32 this is a panic, or `reset()` after a start that failed.
    return "crash" if sys.platform == "esp32" and cause == machine.HARD_RESET else "power"
