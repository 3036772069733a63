"""The public recordings that benchmarks use, and the scoreboard's splits of them.

Each loader takes the folder that holds the sets, and gives recordings with only their smell channels.
"""

import argparse
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedKFold

from enose_host.data import dataset, settings
from enose_host.data.recording import Recording

SMELLNET_GASES = ("NO2", "C2H5OH", "VOC", "CO", "Alcohol", "LPG")
AI_NOSE_GASES = ("co2", "voc1", "voc2", "no2", "eth", "co")
HOPS_CYCLES = 5
FOLDS = 5


@dataclass
class Split:
    training: list[Recording]
    test: list[Recording]
    calibration: list[Recording] = field(default_factory=list)  # labelled, from the test's sitting


def add_data_option(parser: argparse.ArgumentParser) -> None:
    default = Path(__file__).parents[2] / "shared" / "data"
    parser.add_argument("--data", type=Path, default=default, help="the folder of public recordings")


@cache
def smellnet(data: Path, part: str) -> list[Recording]:
    """Feng et al., arXiv:2506.00239. `part` is offline_training, offline_testing or online_nuts."""
    return dataset.load([data / "smellnet" / part], SMELLNET_GASES).selected()


@cache
def coffee(data: Path) -> list[Recording]:
    """Rodriguez, Duran and Reyes, Sensors 10(1):36, 2010."""
    return dataset.load([data / "coffee"]).selected()


@cache
def ai_nose(data: Path, place: str) -> list[Recording]:
    """Shawn Hymel, ai-nose, 2022. `place` is kitchen or office."""
    return dataset.load([data / "ai-nose" / place], AI_NOSE_GASES).selected()


def _load(data: Path, name: str) -> list[Recording]:
    """Read a set with its settings file."""
    given = settings.load(Path(__file__).with_name("formats") / f"{name}.toml")
    return dataset.load([data / name], settings=given).selected()


@cache
def home(data: Path) -> list[Recording]:
    """Huerta et al., Chemom. Intell. Lab. Syst. 157:169, 2016. A recording's sitting is its date."""
    return sorted(_load(data, "home"), key=lambda one: int(one.row_ids[0]))


@cache
def drift(data: Path, batch: int) -> list[Recording]:
    """Vergara et al., Sens. Actuators B 166:320, 2012. Each exposure is one row of 128 features."""
    return dataset.load([data / "drift" / f"batch{batch}.dat"]).selected()


@cache
def gases(data: Path) -> list[Recording]:
    """Tianhui-zzu/WMDCNN. A recording's sitting ends in its date, and no two classes share one."""
    return _load(data, "gases")


@cache
def hops(data: Path) -> list[Recording]:
    """Leitão, enose-hops-classification, 2026. Each five cycles of a class are one sitting."""
    classes = groupby(_load(data, "hops"), lambda one: one.label)
    return [
        replace(one, sitting=f"{label}#{number // HOPS_CYCLES}")
        for label, cycles in classes
        for number, one in enumerate(cycles)
    ]


@cache
def beef(data: Path) -> list[Recording]:
    """Wijaya et al., doi:10.7910/DVN/XNFVTS. Each cut is one whole log, with `TVC` among its columns."""
    return dataset.load([data / "beef-cuts"], labelled=False).recordings


def draw(recordings: list[Recording], each: int, seed: int) -> tuple[list[Recording], list[Recording]]:
    """`each` recordings a class at random, and the rest."""
    labels = np.array([recording.label for recording in recordings])
    rng = np.random.default_rng(seed)
    taken = {
        i for label in np.unique(labels) for i in rng.permutation(np.flatnonzero(labels == label))[:each]
    }
    return [recordings[i] for i in sorted(taken)], [r for i, r in enumerate(recordings) if i not in taken]


def _folds(recordings: list[Recording], splitter, groups=None) -> list[Split]:
    labels = [recording.label for recording in recordings]
    return [
        Split([recordings[i] for i in training], [recordings[i] for i in test])
        for training, test in splitter.split(labels, labels, groups)
    ]


def _home_folds(data: Path) -> list[Split]:
    """Dates part the folds, but training is not told them: it gets one folder, as the peers do."""
    dates = [recording.sitting for recording in home(data)]
    return _folds([replace(recording, sitting="home") for recording in home(data)], GroupKFold(FOLDS), dates)


def _places(data: Path) -> list[Split]:
    kitchen, office = ai_nose(data, "kitchen"), ai_nose(data, "office")
    return [Split(kitchen, office), Split(office, kitchen)]


def _drift_with_three(data: Path) -> list[Split]:
    draws = [draw(drift(data, batch), 3, seed) for batch in range(2, 6) for seed in range(3)]
    return [Split(drift(data, 1), rest, three) for three, rest in draws]


# A task's score is the mean over its splits.
TASKS = {
    "smellnet": lambda data: [Split(smellnet(data, "offline_training"), smellnet(data, "offline_testing"))],
    "coffee": lambda data: _folds(coffee(data), StratifiedKFold(FOLDS, shuffle=True, random_state=0)),
    "home": _home_folds,
    "places": _places,
    "drift": lambda data: [Split(drift(data, 1), drift(data, batch)) for batch in range(2, 6)],
    "drift+3": _drift_with_three,
}
