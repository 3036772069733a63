"""A recording session. Each file has one exposure, from its baseline to the end of its purge."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from enose.errors import EnoseError
from enose.interfaces import Hardware
from enose.sources import cycle
from enose.sources.rig import Rig
from enose.sources.scanner import Scanner
from enose.types import Row, Table
from enose_host.data.writer import Writer, file_stem
from enose_host.durations import parse_ms
from enose_host.recorder.display import Guide
from enose_host.recorder.running_node import RunningNode
from enose_host.signals import on_termination

Recordable = Rig | Scanner | RunningNode
DEAD_AFTER_MS = 8000
PREHEAT_MS = 180_000  # for so long, an Arduino may print nothing, or only remarks
WAITING = ("silence on", "none of the columns")
# The phases that may follow each in one recording.
FOLLOWING = {"baseline": ("baseline", "sample"), "sample": ("sample", "purge"), "purge": ("purge",)}


def back_to_back(config: Table, **durations: str | None) -> Table:
    """Return the board without rests. `durations` are warmup, baseline, sample and purge, as typed."""
    given = {f"{key}_ms": parse_ms(text, f"--{key}") for key, text in durations.items() if text is not None}
    warmup_ms = given.pop("warmup_ms", config["warmup_ms"])
    settings = config["cycle"] | given
    # A continuous node never has a baseline, so a model for it must not learn from one.
    if settings["mode"] != "continuous":
        settings["mode"] = "cycle"
    elif given.keys() - {"sample_ms"}:
        raise EnoseError(f"{config['name']} samples continuously: it has no baseline or purge to time")
    if settings["baseline_ms"] or settings["purge_ms"]:  # else the rest is the only time to change smells
        settings["rest_ms"] = 0
    cycle.check(settings, config["period_ms"])
    return config | {"warmup_ms": warmup_ms, "cycle": settings}


@contextmanager
def stopping_safely(part: Hardware | Recordable) -> Iterator[None]:
    """Close a rig at the end. `kill` and a lost terminal act as Ctrl-C, so they close it too."""
    on_termination()
    with closing(part):
        yield


class Session:
    def __init__(self, source: Recordable, folder: Path, guide: Guide, tag: str = "") -> None:
        """`tag` goes into each file's name."""
        self.source, self.folder, self.guide, self.tag = source, folder, guide, tag
        self.paths: list[Path] = []
        self.started_ms = source.clock.uptime_ms()
        self.alive = False
        self.spare: Row | None = None  # a row that turned out to belong to the next recording

    def run(self, labels: Sequence[str]) -> None:
        for number, label in enumerate(labels, 1):
            self.guide.begin(label, number, len(labels))
            while not self.record(label):
                self.guide.warn(f"the cycle was cut short before the {label}: taking it again")

    def record(self, label: str) -> bool:
        """Record one cycle, and return whether it has an exposure."""
        row, self.spare = self.spare or self.next_row(), None
        while row[1] not in ("baseline", "sample"):
            row = self.next_row()
        now_unix_ms = self.source.clock.unix_ms() or time.time_ns() // 10**6
        stem, boot_unix_ms = file_stem(label), now_unix_ms - row[2]
        writer = Writer(self.folder / stem, stem + self.tag, self.source.channels, now_unix_ms)
        with closing(writer):
            self.paths.append(writer.path)
            for values, phase, uptime_ms in self.cycle_from(row):
                writer.write(values, phase, boot_unix_ms + uptime_ms, label)
        return phase != "baseline"

    def cycle_from(self, row: Row) -> Iterator[Row]:
        """Yield one cycle's rows. A local rig marks the last one. A running node's next row shows it."""
        exposed = False
        while True:
            yield row
            exposed |= self.source.exposure_ended
            if exposed and self.source.phase != "purge":
                return
            phase, row = row[1], self.next_row()
            if row[1] not in FOLLOWING[phase]:
                self.spare = row
                return

    def next_row(self) -> Row:
        while True:
            if wait_ms := self.source.wait_ms():  # not within a scan's burst of rows
                self.guide.prompt(self.source.phase)
                self.source.clock.sleep_ms(wait_ms)
            if row := self.source.poll():
                faults = self.source.faults()
                self.guide.show(row, faults)
                self.check_alive(row, faults)
                return row

    def check_alive(self, row: Row, faults: dict[str, str]) -> None:
        """Fail early, without waiting for the warm-up, if the rig has never given a value."""
        self.alive |= any(value is not None for value in row[0])
        next_row_ms = self.source.clock.uptime_ms() - self.started_ms + self.source.period_ms
        may_preheat = any(words in reason for reason in faults.values() for words in WAITING)
        if not self.alive and faults and next_row_ms > (PREHEAT_MS if may_preheat else DEAD_AFTER_MS):
            raise EnoseError(f"no sensor works: {next(iter(faults.values()))}. `enose doctor` says more")
