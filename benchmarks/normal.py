"""`normal` beside an isolation forest: on simulated cures, on spoiling beef, and on exposures."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

import datasets
import enose_host
from enose_host.data.recording import Recording
from enose_host.simulation.cure import BARN_PI, Cure, simulate
from enose_host.simulation.cure.faults import FAULTS

FIRST_RIG = 2000  # the method's constants were chosen on rigs 0 to 129
WITHIN_H = 6
CASES = {
    "As drawn": ({}, {}),
    "The barn-pi board": (BARN_PI, {}),
    "A valve, but no phase column": ({"layout": "cycle"}, {"phase": None}),
    "No time column": ({}, {"time_s": None}),
    "No climate columns": ({}, {"climate": False}),
    "Quick odour changes and lingering smoke": ({"odour_swing": 0.2, "smoke_tail": 0.2}, {}),
}


def logged(cure: Cure, climate: bool = True, **changes: None) -> Recording:
    return replace(cure.log.select(cure.log.channels if climate else cure.log.channels[:-3]), **changes)


def flags(model, log: Recording) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have an answer, and whether each is unusual."""
    lines = [line for line in model.lines([log]) if line["unusual"] is not None]
    return np.array([line["row"] - 1 for line in lines]), np.array([line["unusual"] for line in lines])


def rig_scores(rig: int, fixed: dict, changes: dict, trained: int) -> list[float]:
    """False alarms a cure and their share of rows; whether each fault is caught; the share that stays so."""
    logs = [logged(simulate(rig, 10 + number, **fixed), **changes) for number in range(trained)]
    model = enose_host.train(*([log] for log in logs), recipe="normal")
    good = [flags(model, logged(simulate(rig, number, **fixed), **changes))[1] for number in (0, 1)]
    caught, stays = [], []
    for number, fault in enumerate(FAULTS, 2):
        cure = simulate(rig, number, fault=fault, **fixed)
        rows, unusual = flags(model, logged(cure, **changes))
        since_h = (cure.log.time_s[rows] - cure.fault_s) / 3600
        # An alarm that was already on does not count.
        caught.append(unusual[(since_h > 0) & (since_h <= WITHIN_H)].any() and not unusual[since_h <= 0][-1])
        stays.append(unusual[since_h > 2 * WITHIN_H].mean())
    alarms = np.mean([np.sum(np.diff(one.astype(int), prepend=0) > 0) for one in good])
    return [alarms, np.mean(np.concatenate(good)), np.mean(caught), np.mean(stays), *caught]


def cures(first: int, count: int) -> None:
    names = ["False alarms a cure", "Good rows flagged", "Caught in 6 h", "Flagged after 12 h", *FAULTS]
    print(f"| Simulated | Rigs | {' | '.join(names)} |\n{'| --- ' * (2 + len(names))}|")
    cases = [(name, *case, 1) for name, case in CASES.items()] + [("Two training cures", {}, {}, 2)]
    for number, (name, fixed, changes, trained) in enumerate(cases):
        rigs = range(first, first + (count // 4 if number else count))
        alarms, *shares = np.mean([rig_scores(rig, fixed, changes, trained) for rig in rigs], axis=0)
        print(
            f"| {name} | {len(rigs)} | {alarms:.2f} | {' | '.join(f'{x:.1%}' for x in shares)} |", flush=True
        )


def forest(training: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    fitted = IsolationForest(random_state=0).fit(training)
    return -fitted.score_samples(test), fitted.predict(test) < 0


def row(name: str, trials: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> None:
    """Print the means over trials, each of which is (truly bad, score, flagged)."""
    scores = [[roc_auc_score(bad, score), flag[~bad].mean(), flag[bad].mean()] for bad, score, flag in trials]
    print("| {} | {:.3f} | {:.1%} | {:.1%} |".format(name, *np.mean(scores, axis=0)), flush=True)


def beef(data: Path) -> None:
    """Train on the hours of the best grade in other cuts. Test on fresh rows and spoiled rows of one cut."""
    cuts = [
        cut.select([name for name in cut.channels if name.startswith("MQ")]) for cut in datasets.beef(data)
    ]
    print("| beef-cuts | AUC | Fresh rows flagged | Spoiled rows flagged |\n| --- | --- | --- | --- |")
    for count in (len(cuts) - 1, 2, 1):
        ours, peer = [], []
        for index, cut in enumerate(cuts):
            others = [cuts[(index + 1 + step) % len(cuts)] for step in range(count)]
            fresh = [one.take(one.row_labels == "1") for one in others]
            lines = list(enose_host.train(*([one] for one in fresh), recipe="normal").lines([cut]))
            scored, bad = np.isin(cut.row_labels, ["1", "4"]), cut.row_labels == "4"
            answers = (np.array([line[key] for line in lines])[scored] for key in ("score", "unusual"))
            ours.append((bad[scored], *answers))
            peer.append(
                (bad[scored], *forest(np.concatenate([one.values for one in fresh]), cut.values[scored]))
            )
        row(f"normal, from {count}", ours)
        row(f"Isolation forest, from {count}", peer)


def exposures(data: Path) -> None:
    """Each class in turn is the reference: up to 15 of its exposures train, and all the others test."""
    print("| Exposures | AUC | References flagged | Others flagged |\n| --- | --- | --- | --- |")
    sets = {
        "hops": datasets.hops(data),
        "gases": datasets.gases(data),
        "drift, batch 2": datasets.drift(data, 2),
    }
    for name, recordings in sets.items():
        labels, ours, peer = np.array([one.label for one in recordings]), [], []
        means = np.array([one.exposure.mean(axis=0) for one in recordings])
        for label in np.unique(labels):
            own = np.random.default_rng(0).permutation(np.flatnonzero(labels == label))
            taken = own[: min(15, int(0.7 * len(own)))]
            rest = np.setdiff1d(np.arange(len(labels)), taken)
            references = [replace(recordings[i], sitting="references").without_baseline() for i in taken]
            model = enose_host.train(references, recipe="normal")
            lines = [next(model.lines([recordings[i]])) for i in rest]
            ours.append(
                (labels[rest] != label, *(np.array([x[key] for x in lines]) for key in ("score", "unusual")))
            )
            peer.append((labels[rest] != label, *forest(means[taken], means[rest])))
        row(f"{name}: normal", ours)
        row(f"{name}: isolation forest", peer)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["cures", "beef", "exposures"])
    parser.add_argument("--rigs", type=int, default=48)
    parser.add_argument("--first-rig", type=int, default=FIRST_RIG)
    datasets.add_data_option(parser)
    chosen = parser.parse_args()
    if chosen.part == "cures":
        cures(chosen.first_rig, chosen.rigs)
    else:
        {"beef": beef, "exposures": exposures}[chosen.part](chosen.data)
