"""A flashed Pico W tree on unix MicroPython with a capped heap, simulated chips and real Mosquitto."""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import endurance  # noqa: E402

DAY_MS = 86_400_000


def faults(folder: Path) -> None:
    """300 seeded faults at each broker. It fails unless the monitor has each stored record once."""
    for debian in (False, True):
        (place := folder / ("debian" if debian else "unconfigured")).mkdir()
        print(place.name, endurance.fault_run(place, 300, 2 + debian, debian, long_absence_s=75), flush=True)


def weeks(folder: Path) -> None:
    """14 days at a row a second, each with 6 hours off Wi-Fi and 72 minutes without an ADC."""
    found = endurance.soak(folder, 14, DAY_MS)
    health, heard = found["health"], found["heard"]
    print("heap after each day, less the simulator's:", *(size - found["bench"] for size in found["heap"]))
    print(f"{found['made']:,} readings: {len(heard):,} heard, {health['dropped']:,} thinned; {health}")
    assert len(heard) + health["dropped"] + health["backlog"] >= found["made"]
    assert all(uptime_ms // 1000 == seq + 1 for seq, uptime_ms in heard.items()), "a row was late or missed"


def cap(folder: Path) -> None:
    """The smallest heap in which the node gets through three outages."""
    for kib in range(256, 0, -4):
        (folder / str(kib)).mkdir()
        try:
            found = endurance.soak(folder / str(kib), 3, 300_000, f"{kib}k")
            assert all(found["heap"]) and not found["health"]["problems"]
        except AssertionError:
            return
        print(f"it runs in {kib * 1024:,} bytes, {kib * 1024 - max(found['heap']):,} more than it retains")


if __name__ == "__main__":
    runs = {run.__name__: run for run in (faults, weeks, cap)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=runs, help=" ".join(f"{k}: {v.__doc__}" for k, v in runs.items()))
    with tempfile.TemporaryDirectory() as scratch:
        runs[parser.parse_args().run](Path(scratch))
