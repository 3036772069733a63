"""A rig whose rows come when its chips finish a heater scan, and not by the node's clock."""

from enose.sources.rig import Rig
from enose.types import Table, Values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.interfaces import Clock, Hardware


class PacedRig(Rig):
    """Each chip has a clock of its own, so a row waits for the slowest chip that works.

    A scan is in one row only. If a fast chip finishes two scans for one row, the row has the newer one.
    """

    def __init__(self, config: Table, hardware: "Hardware", clock: "Clock") -> None:
        super().__init__(config, hardware, clock)
        self.scanning = [watch for watch in self.watches if "scan_ms" in watch.spec]
        self.row_ms = clock.uptime_ms() + self.period_ms * 5 // 4

    def row_time(self, now_ms: int) -> "int | None":
        working = [w for w in self.scanning if not all(channel.fault for channel in w.channels)]
        scanned = working and all(any(channel.count for channel in w.channels) for w in working)
        if not scanned and now_ms < self.row_ms:
            return None
        self.row_ms = now_ms + (self.period_ms * 5 // 4 if working else self.period_ms)
        return now_ms

    def values(self) -> Values:
        for watch in self.scanning:
            for channel in watch.channels:
                channel.keep_newest()
        return super().values()
