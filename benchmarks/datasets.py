"""The public recordings that benchmarks use.

Each loader takes the folder that holds the sets, and gives recordings with only their smell channels.
"""

import argparse
import tempfile
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path

from enose_host import boards
from enose_host.data import dataset, settings
from enose_host.data.names import climate_channels
from enose_host.data.recording import Recording
from enose_host.simulation.recordings import simulate
from enose_host.simulation.smells import SMELLS

SMELLNET_GASES = ("NO2", "C2H5OH", "VOC", "CO", "Alcohol", "LPG")
AI_NOSE_GASES = ("co2", "voc1", "voc2", "no2", "eth", "co")
HOPS_CYCLES = 5


def add_data_option(parser: argparse.ArgumentParser) -> None:
    default = Path(__file__).parents[2] / "shared" / "data"
    parser.add_argument("--data", type=Path, default=default, help="the folder of public recordings")


def _selected(found: dataset.Dataset) -> list[Recording]:
    """The climate stays in `other_numbers`, for the leak controls."""
    return [one.keeping(climate_channels(one.channels)).select(found.channels) for one in found.recordings]


@cache
def smellnet(data: Path, part: str) -> list[Recording]:
    """Feng et al., arXiv:2506.00239. `part` is offline_training, offline_testing or online_nuts."""
    return _selected(dataset.load([data / "smellnet" / part], SMELLNET_GASES))


@cache
def coffee(data: Path) -> list[Recording]:
    """Rodriguez, Duran and Reyes, Sensors 10(1):36, 2010."""
    return _selected(dataset.load([data / "coffee"]))


@cache
def ai_nose(data: Path, place: str) -> list[Recording]:
    """Shawn Hymel, ai-nose, 2022. `place` is kitchen, office or outdoors."""
    return _selected(dataset.load([data / "ai-nose" / place], AI_NOSE_GASES))


def with_settings(data: Path, name: str) -> list[Recording]:
    """Read a set with its settings file."""
    given = settings.load(Path(__file__).with_name("formats") / f"{name}.toml")
    return _selected(dataset.load([data / name], settings=given))


@cache
def home(data: Path) -> list[Recording]:
    """Huerta et al., Chemom. Intell. Lab. Syst. 157:169, 2016. A recording's sitting is its date."""
    return sorted(with_settings(data, "home"), key=lambda one: int(one.row_ids[0]))


@cache
def drift(data: Path, batch: int) -> list[Recording]:
    """Vergara et al., Sens. Actuators B 166:320, 2012. Each exposure is one row of 128 features."""
    return _selected(dataset.load([data / "drift" / f"batch{batch}.dat"]))


@cache
def gases(data: Path) -> list[Recording]:
    """Tianhui-zzu/WMDCNN. A recording's sitting ends in its date, and no two classes share one."""
    return with_settings(data, "gases")


@cache
def hops(data: Path) -> list[Recording]:
    """Leitão, enose-hops-classification, 2026. Each five cycles of a class are one sitting."""
    classes = groupby(with_settings(data, "hops"), lambda one: one.label)
    return [
        replace(one, sitting=f"{label}#{number // HOPS_CYCLES}")
        for label, cycles in classes
        for number, one in enumerate(cycles)
    ]


@cache
def beef(data: Path) -> list[Recording]:
    """Wijaya et al., doi:10.7910/DVN/XNFVTS. Each cut is one whole log, with `TVC` among its columns."""
    return dataset.load([data / "beef-cuts"], labelled=False).recordings


@cache
def simulated(board: str, day: int, each: int) -> list[Recording]:
    """Simulated: the seven built-in smells and 43 made-up ones, on a shipped board."""
    with tempfile.TemporaryDirectory() as folder:
        simulate(boards.load(board), Path(folder), [*SMELLS, *(f"smell{n}" for n in range(43))], each, day)
        return _selected(dataset.load([Path(folder)]))
