"""Writing recordings a row at a time, so that an interruption or a power cut loses nothing before it."""

import csv
import io
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from enose.errors import EnoseError
from enose_host.durations import DAY_MS

Values = Sequence[float | None]
SYNC_EVERY_S = 5
CLOCK_JUMP_MS = 10_000
LOG_NAME = re.compile(r"log(?:-simulated)?-(\d{8}T\d{6}Z)(_\d+)?\.csv")


def check_label(label: str) -> str:
    label = label.strip()
    # A spreadsheet would run a cell that starts with =, +, - or @.
    if not (0 < len(label) <= 60 and label[0].isalnum() and label.isprintable()):
        raise EnoseError(f"the label {label[:70]!r} must start with a letter or digit, and have 60 at most")
    return label


def file_stem(label: str) -> str:
    """The label column holds the label exactly; the file's name only has to be safe everywhere."""
    return re.sub(r"[^\w-]+", "_", label)[:40]


def _moment(unix_ms: int) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=unix_ms)


def _stamp(unix_ms: int) -> str:
    return f"{_moment(unix_ms):%Y%m%dT%H%M%SZ}"


class Writer:
    """A new file in `folder`, with the columns time, phase, label and the channels. It never overwrites."""

    def __init__(self, folder: Path, stem: str, channels: Sequence[str], unix_ms: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            self.path = folder / f"{stem}-{_stamp(unix_ms)}{f'_{number}' if number > 1 else ''}.csv"
            with suppress(FileExistsError):
                self.file = self.path.open("xb", buffering=0)
                break
        self.size = 0
        self.synced_s = time.monotonic()
        self.header = [["time", "phase", "label", *channels]]

    def write(self, values: Values, phase: str, unix_ms: int, label: str = "") -> None:
        moment = _moment(unix_ms).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        row = [moment, phase, label, *("" if value is None else f"{value:.7g}" for value in values)]
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([row] if self.size else [*self.header, row])
        self._append(text.getvalue().encode())
        if time.monotonic() - self.synced_s >= SYNC_EVERY_S:
            os.fsync(self.file.fileno())
            self.synced_s = time.monotonic()

    def _append(self, data: bytes) -> None:
        try:
            done = 0
            while done < len(data):
                done += self.file.write(data[done:])
        except OSError as error:  # on a full disk, leave no half row: a cut number still reads as a number
            self.file.truncate(self.size)
            self.file.seek(self.size)
            raise OSError(error.errno, error.strerror, str(self.path)) from None
        self.size += len(data)

    def close(self) -> None:
        with self.file:
            os.fsync(self.file.fileno())
        if not self.size:
            self.path.unlink()


class RotatingLog:
    """A node's rows, in a file a day. A file ends between cycles, so an exposure keeps its baseline."""

    def __init__(
        self, folder: Path | str, channels: Sequence[str], keep_ms: int, simulated: bool = False
    ) -> None:
        self.folder, self.channels, self.keep_ms = Path(folder), channels, keep_ms
        self.stem = "log-simulated" if simulated else "log"  # so a sped-up clock never prunes a real log
        self.writer: Writer | None = None
        self.boot_unix_ms: int | None = None
        self.day = 0
        self.phase = ""

    def write(self, values: Values, phase: str, uptime_ms: int, unix_ms: int | None, label: str = "") -> None:
        """`unix_ms` is the row's time, or None while the clock is not trusted. Raises OSError."""
        # Times count on from the boot, so that they keep the rows' spacing whatever the clock does.
        boot_unix_ms = (time.time_ns() // 10**6 if unix_ms is None else unix_ms) - uptime_ms
        if self.boot_unix_ms is None:
            self.boot_unix_ms = boot_unix_ms
        elif unix_ms is not None and abs(boot_unix_ms - self.boot_unix_ms) > CLOCK_JUMP_MS:
            self.boot_unix_ms, self.day = boot_unix_ms, min(self.day, unix_ms // DAY_MS)
        at_ms = self.boot_unix_ms + uptime_ms
        days_old = at_ms // DAY_MS - self.day
        between_cycles = phase == "rest" or (phase == "baseline" and self.phase != phase)
        if days_old > 1 or (days_old and between_cycles):
            self.close()
        self.phase = phase
        if self.writer is None:
            if unix_ms is not None:
                self._prune(at_ms)
            self.writer, self.day = Writer(self.folder, self.stem, self.channels, at_ms), at_ms // DAY_MS
        self.writer.write(values, phase, at_ms, label)

    def _prune(self, now_ms: int) -> None:
        """Remove each file whose rows are all too old: the next file began before the time to keep.

        The clock may be wrong. So the files of the newest days stay in any case, as many days as are kept.
        """
        paths = self.folder.glob(f"{self.stem}-[0-9]*.csv")
        starts = {match[0]: match[1] for path in paths if (match := LOG_NAME.fullmatch(path.name))}
        day_starts = {start[:8]: start for start in sorted(starts.values(), reverse=True)}
        kept_days = list(day_starts.values())[: -(-self.keep_ms // DAY_MS)]
        oldest = min([_stamp(max(now_ms - self.keep_ms, 0)), *kept_days])
        for name in sorted(name for name, start in starts.items() if start <= oldest)[:-1]:
            (self.folder / name).unlink(missing_ok=True)

    def close(self) -> None:
        writer, self.writer = self.writer, None
        if writer:
            writer.close()
