"""CPU time and peak memory of each command and API call, on made-up inputs of one and ten times a size."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import measure
from enose_host.simulation.cure import BARN_PI, simulate

RIG = 4000  # no constant was chosen on it
GASES = [f"mq{number}" for number in range(2, 10)]
# For each case: what is made, and the options of `train`. The large size is ten times the small one.
CASES = {
    "files": ("3 days of 100 files", []),
    "classes": ("3 days of 10 classes", []),
    "samples": ("3 tables of 2,000 samples", []),
    "barn": ("2 logs of 20,160 rows", ["--recipe", "barn", "--interference-every", "6h"]),
    "quantity": ("2 logs of 20,160 rows", ["--target", "ppm"]),
    "stages": ("2 logs of 20,160 rows", ["--recipe", "stages"]),
    "normal": ("2 logs of 20,160 rows", ["--recipe", "normal"]),
}
CALLS = {
    "`read`, `features`": "enose_host.features(enose_host.read(data))",
    "`predict(...).to_frame()`": "enose_host.load(model).predict(data).to_frame()",
}


def smell_day(folder: Path, day: int, classes: int, each: int) -> Path:
    """Write exposures of 30 rows of clean air and 90 of a smell, as a node would."""
    patterns, rng = np.random.default_rng(0).uniform(0.1, 2, (classes, 8)), np.random.default_rng(day)
    rise, gain = -np.expm1(-np.maximum(np.arange(120) - 30, 0) / 15), rng.lognormal(0, 0.05, 8)
    for number in range(classes * each):
        label = f"smell{number % classes}"
        response = 1 + np.outer(rise, patterns[number % classes] * rng.lognormal(0, 0.05, 8))
        table = pd.DataFrame(40 * gain * response + rng.normal(0, 0.2, (120, 8)), columns=GASES).round(3)
        stamps = np.datetime64("2026-01-01", "s") + day * 86_400 + rng.integers(80_000) + np.arange(120)
        table.insert(0, "time", np.datetime_as_string(stamps, timezone="UTC"))
        table.insert(1, "phase", np.repeat(["baseline", "sample"], [30, 90]))
        (folder / label).mkdir(parents=True, exist_ok=True)
        table.to_csv(folder / label / f"{number}.csv", index=False)
    return folder


def sample_table(path: Path, day: int, rows: int) -> Path:
    """Write a table in which each row is one labelled sample."""
    patterns, rng = np.random.default_rng(0).uniform(40, 120, (6, 8)), np.random.default_rng(day)
    classes = rng.integers(6, size=rows)
    table = pd.DataFrame(patterns[classes] * rng.lognormal(0, 0.1, (rows, 8)), columns=GASES).round(3)
    table.assign(label=[f"smell{one}" for one in classes]).to_csv(path, index=False)
    return path


def cure_log(path: Path, number: int, case: str, period_s: int) -> Path:
    """Write a week in a barn. For `quantity`, every tenth row has the true odour as its reference."""
    cure = simulate(RIG, number, **BARN_PI | {"period_s": period_s})
    cure.write(path, labelled=case == "stages")
    if case == "quantity":
        ppm = np.where(np.arange(len(cure.odour)) % 10, np.nan, cure.odour)
        pd.read_csv(path).assign(ppm=ppm.round(4)).to_csv(path, index=False)
    return path


def sittings(folder: Path, case: str, times: int) -> list[Path]:
    if case in ("files", "classes"):
        shape = (5, 20 * times) if case == "files" else (10 * times, 3)
        return [smell_day(folder / f"day{day}", day, *shape) for day in range(3)]
    if case == "samples":
        return [sample_table(folder / f"day{day}.csv", day, 2000 * times) for day in range(3)]
    return [cure_log(folder / f"cure{number}.csv", number, case, 30 // times) for number in range(2)]


def commands(folder: Path, case: str, times: int) -> Iterator[tuple[str, list[object]]]:
    folder.mkdir(parents=True, exist_ok=True)
    data, options, model = sittings(folder, case, times), CASES[case][1], folder / "model.enose"
    files = sorted(data[-1].glob("*/*.csv")) or data[-1:]
    found = {
        "`train`": ["train", *data, "-o", model, *options],
        "`predict --json`, the last sitting": ["predict", model, *files, "--json"],
        "`evaluate`": ["evaluate", *data, *options],
        "`evaluate --report`": ["evaluate", *data, *options, "--report", folder / "report.html"],
        "`calibrate`": ["calibrate", model, data[-1], "-o", folder / "calibrated.enose"],
        "`inspect DATA`": ["inspect", *data],
        "`inspect MODEL`": ["inspect", model],
    }
    if case in ("barn", "stages", "normal"):
        del found["`calibrate`"]
    yield from ((name, [*measure.ENOSE, *words]) for name, words in found.items())
    for name, call in list(CALLS.items())[1 if options else 0 :]:
        program = f"import sys, enose_host; model, data = sys.argv[1:]; {call}"
        yield name, [sys.executable, "-c", program, model, data[-1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"some of {', '.join(CASES)}")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the inputs")
    given = parser.parse_args()
    print("| Case | Command | Small | Ten times it |\n| --- | --- | --- | --- |")
    print(f"| | `--help` | {measure.command([*measure.ENOSE, '--help'], 5)[0]:.2f} s | |")
    with tempfile.TemporaryDirectory() as scratch:
        for case in given.cases or CASES:
            sizes = [commands(Path(given.keep or scratch, f"{case}{n}"), case, n) for n in (1, 10)]
            for (name, small), (_, large) in zip(*sizes, strict=True):
                cells = ["{:.1f} s, {:.0f} MB".format(*measure.command(one, 1)) for one in (small, large)]
                print(f"| {case}: {CASES[case][0]} | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
