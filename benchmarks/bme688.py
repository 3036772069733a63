"""Scores on logs of Bosch's BME688 kit, for a day and for a sensor that the model has not seen.

They are from mcalisterkm/teach-your-pi-to-sniff-with-bme688: clean air on one day, and an avocado on four.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score

import enose_host
from datasets import add_data_option
from enose_host import boards
from enose_host.data.recording import Recording


@dataclass
class Log:
    """One sensor's scans between two changes of the kit's label."""

    recording: Recording
    day: str
    sensor: int
    file: str


def read(data: Path) -> list[Log]:
    found = enose_host.read(data / "bme688")
    return [Log(one, str(one.label), int(one.sitting[-1]), one.source.partition(".bme")[0]) for one in found]


def splits(logs: list[Log], new_day: bool, new_sensor: bool) -> Iterator[tuple[list[Log], list[Log]]]:
    """Clean air has only one day. So a new day holds out one avocado day, and one power-on of the air."""
    days = sorted({log.day for log in logs} - {"Air"})
    air = sorted({log.file for log in logs if log.day == "Air"})
    for fold in range(4):
        held = [
            [log.day == days[fold] or log.file == air[fold % len(air)] for log in logs] if new_day else None,
            [log.sensor % 4 == fold for log in logs] if new_sensor else None,
        ]
        marks = np.array([one for one in held if one])
        yield (
            [logs[i] for i in np.flatnonzero(~marks.any(0))],
            [logs[i] for i in np.flatnonzero(marks.all(0))],
        )


def score(title: str, folds: Iterator[tuple[list[Log], list[Log]]], label: Callable[[Log], str]) -> None:
    truth: list[str] = []
    guesses: dict[str, list[str]] = defaultdict(list)
    outcomes: Counter[str] = Counter()
    for training, test in folds:
        labels = [label(log) for log in training]
        recordings = [replace(log.recording, label=label(log)) for log in training]
        model = enose_host.train(recordings, board="bme688-pico")
        boards.check_fit(boards.load("bme688-pico"), model)
        for log, result in zip(test, model.predict([log.recording for log in test]), strict=True):
            truth.append(label(log))
            guesses["enose"].append(result.best)
            outcomes[
                ("right" if result.label == label(log) else "wrong") if result.label else result.status
            ] += 1
        whole = enose_host.train(recordings).predict([log.recording for log in test])
        guesses["enose without --board"] += [result.best for result in whole]
        for name, peer in (
            ("LDA", LinearDiscriminantAnalysis()),
            ("shrinkage LDA", LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")),
            ("forest", RandomForestClassifier(random_state=0)),
        ):
            guesses[name] += list(
                peer.fit(means(training, model.channels), labels).predict(means(test, model.channels))
            )
    balanced = ", ".join(
        f"{name} {balanced_accuracy_score(truth, found):.0%}" for name, found in guesses.items()
    )
    print(
        f"{title}: {len(truth)} tests; mean recall: {balanced}; enose's answers: {dict(outcomes)}", flush=True
    )


def means(logs: list[Log], channels: list[str]) -> np.ndarray:
    return np.array([np.nanmean(np.log(log.recording.select(channels).values), axis=0) for log in logs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    logs = read(parser.parse_args().data)
    for title, new_day, new_sensor in (
        ("day", True, False),
        ("sensor", False, True),
        ("day and sensor", True, True),
    ):
        score(f"air or avocado, new {title}", splits(logs, new_day, new_sensor), lambda log: log.day[:3])
    score("air and the four days, new sensor", splits(logs, False, True), lambda log: log.day)


if __name__ == "__main__":
    main()
