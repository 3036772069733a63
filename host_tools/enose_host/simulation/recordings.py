"""Labelled recordings from a simulated rig, through the real drivers, as fast as they can be computed."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from enose.sources.rig import Rig, open_source
from enose.sources.scanner import Scanner
from enose.types import Row, Table
from enose_host.data.writer import Writer, file_stem
from enose_host.simulation.air import DAY_MS, Air
from enose_host.simulation.clock import SteppedClock
from enose_host.simulation.rig import SimulatedHardware
from enose_host.simulation.smells import SCHEDULE

FIRST_DAY_UNIX_MS = 1_767_258_000_000  # 2026-01-01 09:00 UTC


def rows(rig: Rig | Scanner) -> Iterator[Row]:
    """Yield a rig's rows for ever, and advance its clock."""
    while True:
        rig.clock.sleep_ms(rig.wait_ms())
        if row := rig.poll():
            yield row


def simulate(
    config: Table, folder: Path, labels: Sequence[str] = SCHEDULE, count: int = 3, day: int = 0
) -> list[Path]:
    """Record one sitting as folder/LABEL/*.csv, with `count` exposures of each label in turn."""
    config = {**config, "cycle": {**config["cycle"], "mode": "cycle", "rest_ms": 0}}
    clock = SteppedClock(start_unix_ms=FIRST_DAY_UNIX_MS + day * DAY_MS)
    # Use a separate take, so that a simulated node on the same day gets different exposures.
    air = Air(day, labels, take="recorded")
    paths = []
    with closing(open_source(config, SimulatedHardware(config, clock, day, air, "recorded"), clock)) as rig:
        for label in list(labels) * count:
            stem = file_stem(label)
            with closing(Writer(folder / stem, stem, rig.channels, clock.unix_ms())) as writer:
                for values, phase, uptime_ms in rows(rig):
                    if phase in ("baseline", "sample"):
                        writer.write(values, phase, clock.start_unix_ms + uptime_ms, label)
                    if rig.exposure_ended:
                        break
            paths.append(writer.path)
    return paths
