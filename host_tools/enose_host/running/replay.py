"""A recording that stands in for a rig."""

import numpy as np

from enose.errors import EnoseError
from enose.interfaces import Clock
from enose.types import Row
from enose_host.data.recording import Array, Recording
from enose_host.durations import DAY_MS

LONGEST_YEARS = 100
FAULT_ROWS = 5  # missing in a row


class Replay:
    """Gives each row at its own time, with no warm-up and no cycle. It is a row source."""

    def __init__(
        self, recording: Recording, clock: Clock, usual_period_ms: int, offsets_ms: Array | None = None
    ) -> None:
        """`usual_period_ms` spaces the rows of a file without times, unless `offsets_ms` places them."""
        self.recording, self.clock = recording, clock
        self.channels = list(recording.channels)
        self.units = dict.fromkeys(self.channels, "")
        self.period_ms = recording.period_ms
        if offsets_ms is None:
            offsets_ms = _offsets_ms(recording, self.period_ms or usual_period_ms)
        if not np.all((offsets_ms >= 0) & (offsets_ms < LONGEST_YEARS * 365 * DAY_MS)):
            raise EnoseError(f"{recording.source}: its times span more than {LONGEST_YEARS} years")
        self.times_ms = clock.uptime_ms() + offsets_ms.astype(np.int64)
        self.ends = {*recording.starts()[1:], len(recording.values)}
        self.at = 0
        self.phase = "sample"
        self.exposure_ended = False
        self.finished = not len(recording.values)

    def poll(self) -> Row | None:
        if self.wait_ms():
            return None
        row, self.at = self.at, self.at + 1
        self.exposure_ended, self.finished = self.at in self.ends, self.at == len(self.times_ms)
        if self.recording.phase is not None:
            self.phase = str(self.recording.phase[row])
        values = [value if value == value else None for value in self.recording.values[row].tolist()]
        return values, self.phase, int(self.times_ms[row])

    def wait_ms(self) -> int:
        return DAY_MS if self.finished else max(int(self.times_ms[self.at]) - self.clock.uptime_ms(), 0)

    def faults(self) -> dict[str, str]:
        gaps = np.isnan(self.recording.values[max(self.at - FAULT_ROWS, 0) : self.at]).sum(axis=0)
        return {self.channels[at]: "no value in the recording" for at in np.flatnonzero(gaps == FAULT_ROWS)}

    def close(self) -> None:
        """There is nothing to switch off."""

    def sniff(self, *_: object) -> None:
        raise EnoseError("a replay has no cycle")

    pause = resume = set_cycle = sniff


def _offsets_ms(recording: Recording, period_ms: int) -> Array:
    """Each row's time from the first. Where the clock went back, one period passes."""
    steps = np.full(max(len(recording.values) - 1, 0), float(period_ms))
    if recording.time_s is not None:
        stamped = np.diff(_mended(recording.time_s)) * 1000
        steps = np.where(stamped >= 0, stamped, steps)
    return np.concatenate([[0], np.cumsum(steps)]).round()


def _mended(time_s: Array) -> Array:
    """A missing or stray time is put between its neighbours, so that it moves no other row."""
    rows = np.flatnonzero(np.isfinite(time_s))
    if len(rows) < 2:
        return time_s
    before, own, after = time_s[rows[:-2]], time_s[rows[1:-1]], time_s[rows[2:]]
    rows = np.delete(rows, 1 + np.flatnonzero((before < after) & ((own < before) | (own > after))))
    return np.interp(np.arange(len(time_s)), rows, time_s[rows], left=np.nan, right=np.nan)
