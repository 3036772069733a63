"""The rig. It reads each sensor at its own rate, gives one row each period, and drives the valve and pump."""

from enose.sensors.watch import Watch
from enose.sources.cycle import Cycle
from enose.types import Row, Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from enose.interfaces import Clock, Hardware
    from enose.sources.scanner import Scanner

FIRST_ROW_MS = 3000  # so that a rig with a long period soon shows that it works
LONGEST_POLL_MS = 250  # then the node gets a turn, even if every chip is timing out


def open_source(config: Table, hardware: "Hardware", clock: "Clock") -> "Rig | Scanner":
    """Return a board's Rig, or a Scanner if its instrument gives a whole exposure at a time."""
    if config["sensors"][0].get("scans"):
        from enose.sources.scanner import Scanner

        return Scanner(config, hardware, clock)
    return Rig(config, hardware, clock)


class Rig:
    finished = False

    def __init__(self, config: Table, hardware: "Hardware", clock: "Clock") -> None:
        self.config, self.hardware, self.clock = config, hardware, clock
        self.period_ms: int = config["period_ms"]
        self.channels = [name for spec in config["sensors"] for name in spec["channels"]]
        self.units = {n: u for spec in config["sensors"] for n, u in zip(spec["channels"], spec["units"])}
        self.latest: dict[str, float | None] = {}
        self.shared_buses: Table = {}
        self.conversions: list[Any] = []
        self.exposure_ended = False
        self.turn = 0
        now_ms = clock.uptime_ms()
        first_ms = min(self.period_ms, FIRST_ROW_MS) if config["warmup_ms"] else self.period_ms
        self.row_ms = now_ms + first_ms
        # Each sensor's readings are timed so that one falls on the first row.
        self.watches = [
            Watch(spec, self, now_ms + (first_ms - 1) % spec["every_ms"] + 1) for spec in config["sensors"]
        ]
        self.pacer = None
        if scanning := [watch for watch in self.watches if "scan_ms" in watch.spec]:
            from enose.sources.pacer import Pacer

            self.pacer = Pacer(scanning, self.period_ms, now_ms)
            self.row_ms = self.pacer.latest_ms
        self.cycle = Cycle(config, now_ms)
        self.switch()

    @property
    def phase(self) -> str:
        return self.cycle.phase

    def poll(self) -> "Row | None":
        """Do what is due. Once each period, return a row, in which a bad channel's value is None."""
        self.exposure_ended = False
        now_ms = self.clock.uptime_ms()
        if not self.read_sensors(now_ms) or (at_ms := self.row_time(now_ms)) is None:
            return None
        row = ([channel.take() for watch in self.watches for channel in watch.channels], self.phase, at_ms)
        if self.cycle.advance(at_ms):
            self.exposure_ended = row[1] == "sample"
            self.switch()
        return row

    def row_time(self, now_ms: int) -> "int | None":
        """If a row is due, return its time and plan the next."""
        if self.pacer:
            scanned_ms = self.pacer.row_time(now_ms)
            self.row_ms = self.pacer.latest_ms
            return scanned_ms
        if now_ms < self.row_ms:
            return None
        at_ms = now_ms - (now_ms - self.row_ms) % self.period_ms  # rows missed in a delay are skipped
        self.row_ms = at_ms + self.period_ms
        return at_ms

    def read_sensors(self, now_ms: int) -> bool:
        """Read the sensors that are due, and return whether all are done. The rest wait for the next poll.

        Each sensor has two turns. All start to measure in the first, and are read in the second.
        """
        count = len(self.watches)
        while self.turn < 2 * count:
            watch = self.watches[self.turn % count]
            if watch.due_ms <= now_ms:
                if self.clock.uptime_ms() - now_ms > LONGEST_POLL_MS:
                    return False
                if self.turn >= count:
                    watch.poll(now_ms)
                elif watch.started:
                    watch.driver.request()
            self.turn += 1
        self.turn = 0
        return True

    def wait_ms(self) -> int:
        due_ms = self.row_ms
        for watch in self.watches:
            due_ms = min(due_ms, watch.due_ms)
        return max(due_ms - self.clock.uptime_ms(), 0)

    def switch(self) -> None:
        self.hardware.switch("valve", self.phase == "sample")
        self.hardware.switch("pump", self.phase != "rest" and not self.cycle.paused)

    def faults(self) -> dict[str, str]:
        return {c.name: c.fault for watch in self.watches for c in watch.channels if c.fault}

    def sniff(self) -> None:
        self.cycle.sniff()

    def pause(self) -> None:
        """Stop the pump and shut the valve now. Rows go on, as `rest`."""
        self.cycle.pause()
        self.switch()

    def resume(self) -> None:
        self.cycle.paused = False
        self.switch()

    def set_cycle(self, settings: Table) -> None:
        """Change any of mode, baseline_ms, sample_ms, purge_ms and rest_ms."""
        self.cycle.change(settings)

    def close(self) -> None:
        self.hardware.close()
        for watch in self.watches:
            watch.close()
