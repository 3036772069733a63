"""`stages` beside a forest on single rows and the clock: on beef, and on simulated cures."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import datasets
import enose_host
from enose_host.data.recording import Recording
from enose_host.simulation.cure import BARN_PI, simulate
from enose_host.tasks.stages.scores import SPEEDS

FIRST_RIG = 3000  # the method's constants were chosen on rigs 100 to 115
HEADER = "As logged | Half speed | Double speed | Steps back | Error of hours left |\n" + "| --- " * 6 + "|"
CASES = {
    "Four training cures": (4, {}, lambda log: log),
    "One training cure": (1, {}, lambda log: log),
    "The barn-pi board": (4, BARN_PI, lambda log: log),
    "No time column": (4, {}, lambda log: replace(log, time_s=None)),
    "A valve, but no phase column": (4, {"layout": "cycle"}, lambda log: replace(log, phase=None)),
    "No climate columns": (4, {}, lambda log: log.select(log.channels[:-3])),
}


def show(name: str, methods: list[dict]) -> None:
    """Print one method's mean scores over several evaluations."""
    shares = " | ".join(f"{np.mean([one[key] for one in methods]):.1%}" for key in SPEEDS)
    hours = [one["hours_left_error"] for one in methods if one["hours_left_error"] is not None]
    back = sum(one["steps_back"] for one in methods)
    print(f"| {name} | {shares} | {back:,} | {f'{np.mean(hours):.1f} h' if hours else ''} |", flush=True)


def beef(data: Path) -> None:
    """All twelve cuts were looked at while the design `separate` was made."""
    cuts = [
        cut.select([name for name in cut.channels if name.startswith("MQ")]) for cut in datasets.beef(data)
    ]
    found = [
        enose_host.evaluate(cuts[:index] + cuts[index + 1 :], test=[cut], recipe="stages").methods
        for index, cut in enumerate(cuts)
    ]
    print(f"| beef-cuts, rows right | {HEADER}")
    for method in enose_host.evaluate(cuts, recipe="stages").methods:
        show(f"Four folds: {method['name']}", [method])
    for methods in zip(*found, strict=True):
        show(f"Each cut held out: {methods[0]['name']}", list(methods))


def cure(rig: int, number: int, fixed: dict) -> Recording:
    """A row every two minutes keeps the benchmark short."""
    return simulate(rig, number, **fixed | {"period_s": 120}).labelled


def cures(rigs: int) -> None:
    print(f"| Simulated, rows right | {HEADER}")
    for number, (name, (count, fixed, change)) in enumerate(CASES.items()):
        found = []
        for rig in range(FIRST_RIG, FIRST_RIG + (rigs // 3 if number else rigs)):
            logs = [change(cure(rig, index, fixed)) for index in range(2 + count)]
            found.append(enose_host.evaluate(logs[2:], test=logs[:2], recipe="stages").methods)
        for methods in list(zip(*found, strict=True))[: 1 if number else None]:
            show(f"{name}: {methods[0]['name']}", list(methods))


def mishaps(rigs: int) -> None:
    """Each model has four training cures."""
    shares: dict[str, list[float]] = {}
    for rig in range(FIRST_RIG, FIRST_RIG + rigs):
        before, log, *training = (cure(rig, index, {}) for index in range(6))
        model, count = enose_host.train(training, recipe="stages"), len(log.values)
        for name, played in _with_mishaps(log, before).items():
            right = [line["stage"] for line in model.lines([played])] == played.row_labels
            shares.setdefault(name, []).append(right[-count:].mean())
    print("| Simulated | Rows right |\n| --- | --- |")
    for name, some in shares.items():
        print(f"| {name} | {np.mean(some):.1%} |")


def _with_mishaps(log: Recording, before: Recording) -> dict[str, Recording]:
    count, rng = len(log.values), np.random.default_rng(0)
    found = {"A whole cure": log}
    for share in (0.25, 0.5, 0.75):
        found[f"The log begins {share:.0%} into the cure"] = log.take(slice(int(share * count), None))
    found["A tenth of the values are missing"] = replace(
        log, values=np.where(rng.random(log.values.shape) < 0.1, np.nan, log.values)
    )
    for name, column in (("A gas sensor", 0), ("The humidity sensor", -2)):
        found[f"{name} dies on the second day"] = dead = replace(log, values=log.values.copy())
        dead.values[count // 5 :, column] = np.nan
    earlier = replace(before, time_s=before.time_s - before.time_s[-1] + log.time_s[0] - 120)
    names = [name for name in ("values", "time_s", "phase", "row_labels") if getattr(log, name) is not None]
    found["It follows another cure, with no gap"] = replace(
        log, **{name: np.concatenate([getattr(earlier, name), getattr(log, name)]) for name in names}
    )
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["beef", "cures", "mishaps"])
    parser.add_argument("--rigs", type=int, default=15)
    datasets.add_data_option(parser)
    chosen = parser.parse_args()
    if chosen.part == "beef":
        beef(chosen.data)
    else:
        {"cures": cures, "mishaps": mishaps}[chosen.part](chosen.rigs)
