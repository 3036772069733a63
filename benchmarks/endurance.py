"""A flashed Pico W tree on unix MicroPython with a capped heap, simulated chips and real Mosquitto."""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import endurance  # noqa: E402

DAY_MS = 86_400_000
GARBAGE_BYTES = 65_536  # with the firmware's own threshold, collections would take two thirds of the run


def faults(folder: Path, _: argparse.Namespace) -> None:
    """300 seeded faults at each broker. It fails unless the monitor has each stored record once."""
    for debian in (False, True):
        (place := folder / ("debian" if debian else "unconfigured")).mkdir()
        print(place.name, endurance.fault_run(place, 300, 2 + debian, debian, long_absence_s=75), flush=True)


def weeks(folder: Path, options: argparse.Namespace) -> None:
    """14 days at a row a second. Each has 72 minutes without an ADC, and 6 or 19 hours without Wi-Fi."""
    found = endurance.soak(folder, 14, DAY_MS, garbage_bytes=GARBAGE_BYTES, micropython=options.micropython)
    health, heard = found["health"], found["heard"]
    print("heap after each day, less the simulator's:", *(size - found["bench"] for size in found["heap"]))
    print(f"{found['made']:,} readings: {len(heard):,} heard, {health['dropped']:,} thinned; {health}")
    assert all(found["heap"]), "the node ended early"
    assert len(heard) + health["dropped"] + health["backlog"] >= found["made"]
    assert all(uptime_ms // 1000 == seq + 1 for seq, uptime_ms in heard.items()), "a row was late or missed"


if __name__ == "__main__":
    runs = {run.__name__: run for run in (faults, weeks)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=runs, help=" ".join(f"{k}: {v.__doc__}" for k, v in runs.items()))
    parser.add_argument(
        "--micropython", type=Path, help="another interpreter for `weeks`, such as a 32-bit one"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        runs[arguments.run](Path(scratch), arguments)
