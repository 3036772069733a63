"""The timing of rows that come when chips finish a heater scan, and not by the node's clock."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.sensors.watch import Watch


class Pacer:
    """Each chip has a clock of its own, so a row waits for the slowest chip that works.

    A scan is in one row only. If a fast chip finishes two scans for one row, the row has the newer one.
    """

    def __init__(self, watches: "list[Watch]", period_ms: int, now_ms: int) -> None:
        self.chips = [watch.channels for watch in watches]
        self.period_ms = period_ms
        self.latest_ms = now_ms + period_ms * 5 // 4  # then a row is given without the missing scans

    def row_time(self, now_ms: int) -> "int | None":
        """If a row is due, return its time, and leave each channel only its newest unused reading."""
        working = [channels for channels in self.chips if not all(channel.fault for channel in channels)]
        scanned = working and all(any(channel.count for channel in channels) for channels in working)
        if not scanned and now_ms < self.latest_ms:
            return None
        self.latest_ms = now_ms + (self.period_ms * 5 // 4 if working else self.period_ms)
        for channels in self.chips:
            for channel in channels:
                channel.keep_newest()
        return now_ms
