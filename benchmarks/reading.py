"""The time to read a table, beside pandas.read_csv, and the memory that a stray cell in a workbook takes."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import openpyxl
import pandas as pd

from enose_host.data.reader import read

REPEATS = 5
PEERS = {"pandas": pd.read_csv, "pandas with dates": partial(pd.read_csv, parse_dates=["time"])}
PEAK_MB = """
import re, sys
from enose.errors import EnoseError
from enose_host.data.reader import read
try:
    read(sys.argv[1])
except EnoseError:
    print(int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1000)
"""


def numbers(rows: int) -> pd.DataFrame:
    """A time in seconds and ten sensors."""
    table = pd.DataFrame(np.random.default_rng(0).normal(400, 50, (rows, 10)).round(3)).add_prefix("g")
    return table.rename_axis("time").reset_index()


def log(rows: int) -> pd.DataFrame:
    """As a node writes it: dates, phases, labels and some gaps."""
    table = numbers(int(rows * 0.71))
    table["time"] = np.datetime_as_string(
        np.datetime64("2026-01-01", "ms") + 1000 * table["time"].to_numpy(), timezone="UTC"
    )
    table.insert(1, "phase", np.where(table.index % 100 < 30, "baseline", "sample"))
    table.insert(2, "label", np.where(table.index % 2000 < 1000, "mint", "clove"))
    table.loc[::977, "g3"] = np.nan
    return table


def best_times(path: Path, readers: list[Callable[[Path], object]]) -> np.ndarray:
    """Return the least wall and CPU seconds of each reader. They take turns."""
    runs = []
    for _ in range(REPEATS):
        for reader in readers:
            start = np.array([time.perf_counter(), time.process_time()])
            reader(path)
            runs.append([time.perf_counter(), time.process_time()] - start)
    return np.reshape(runs, (REPEATS, -1, 2)).min(axis=0)


def stray_cell_mb(folder: Path, place: str) -> str:
    book = openpyxl.Workbook()
    book.active.append([1, 2])
    book.active[place] = "x"
    book.save(folder / "stray.xlsx")
    return subprocess.check_output([sys.executable, "-c", PEAK_MB, folder / "stray.xlsx"], text=True).strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the tables for the next run")
    with TemporaryDirectory() as scratch:
        folder = parser.parse_args().keep or Path(scratch)
        for make in (numbers, log):
            for rows in (120_000, 1_200_000):
                path = folder / f"{make.__name__}-{rows}.csv"
                if not path.exists():
                    make(rows).to_csv(path, index=False)
                peers = PEERS if make is log else {"pandas": pd.read_csv}
                ours, *others = best_times(path, [read, *peers.values()])
                print(f"{make.__name__}, {path.stat().st_size / 1e6:.0f} MB: wall and CPU {ours.round(3)} s")
                for name, other in zip(peers, others, strict=True):
                    print(f"    {(ours / other).round(2)} times {name}")
        for place in ("S1000000", "XFD1200", "XFD1048576"):
            print(f"a stray cell at {place} is refused in {stray_cell_mb(folder, place)} MB")


if __name__ == "__main__":
    main()
