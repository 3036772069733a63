"""`barn` beside `paper-barn`: on simulated cures, and on real roadside sensors."""

import argparse
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA, FastICA

import datasets
from enose.model.file import Model
from enose_host.data.names import climate_channels
from enose_host.data.reader import read
from enose_host.data.recording import Recording
from enose_host.data.settings import ReadSettings
from enose_host.simulation.cure import BARN_PI, Cure, simulate
from enose_host.tasks.curve.evaluation import odours
from enose_host.tasks.curve.job import CurveJob
from enose_host.training import recipes
from enose_host.training.train import train

RECIPES = ("barn", "paper-barn")
METHODS = (*RECIPES, "Trailing minimum")
FIRST_RIG = 1000  # the method's constants were chosen on rigs 0 to 219
ROADSIDE = ("PT08.S1(CO)", "PT08.S2(NMHC)", "PT08.S3(NOx)", "PT08.S4(NO2)", "PT08.S5(O3)", "T", "RH", "AH")


def correlation(found: np.ndarray, truth: np.ndarray) -> float:
    known = ~np.isnan(found + truth)
    return np.corrcoef(found[known], truth[known])[0, 1]


@cache
def fitted(recipe: str, training: Recording, interference_ms: int | None) -> Model:
    job = CurveJob(climate_columns=len(climate_channels(training.channels)), interference_ms=interference_ms)
    return train([training], recipes.load(recipe), job)


def trailing_minimum(training: Recording, later: Recording, interference_ms: int | None) -> np.ndarray:
    """The lowest level over one time between feeds. It replaces only `barn`'s smoke filter."""
    model = Model(fitted("barn", training, interference_ms).data)
    model.stages = [stage for stage in model.stages if stage["kind"] != "smoke_filter"]
    level = odours(model, later)
    series = pd.Series(level, pd.to_datetime(later.time_s, unit="s"))
    lowest = series.rolling(pd.Timedelta(milliseconds=interference_ms or 1)).min().to_numpy()
    return np.where(np.isnan(level), np.nan, lowest)


def curve(recipe: str, training: Recording, later: Recording, interference_ms: int | None) -> np.ndarray:
    if recipe not in RECIPES:
        return trailing_minimum(training, later, interference_ms)
    return odours(fitted(recipe, training, interference_ms), later)


def summary(name: str, pairs: list[list[Cure]], smoky: bool = True) -> None:
    cells = []
    for recipe in METHODS:
        curves = (curve(recipe, a.log, b.log, a.interference_ms if smoky else None) for a, b in pairs)
        scores = [correlation(found, b.odour) for found, (_, b) in zip(curves, pairs, strict=True)]
        cells.append(f"{np.mean(scores):.3f} ({min(scores):.2f})")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def cures(count: int) -> None:
    def pairs(first: int = FIRST_RIG, count: int = count, **fixed: object) -> list[list[Cure]]:
        return [[simulate(rig, number, **fixed) for number in (0, 1)] for rig in range(first, first + count)]

    print(f"| {count} simulated rigs: mean r (worst) | {' | '.join(METHODS)} |\n| --- | --- | --- | --- |")
    summary("As drawn", pairs())
    summary("The odour moves 15% in two hours", pairs(odour_swing=0.15))
    summary("The odour moves 30% in two hours", pairs(odour_swing=0.3))
    summary("A quarter of the smoke lingers five times as long", pairs(smoke_tail=0.25))
    two = [[replace(one, log=one.log.select(one.log.channels[:-1])) for one in pair] for pair in pairs()]
    summary("Two climate columns", two)
    summary("The barn-pi board", pairs(**BARN_PI))
    summary("No valve, so no baseline", pairs(layout="continuous"))
    unmarked = [
        [replace(one, log=replace(one.log, phase=None)) for one in pair] for pair in pairs(layout="cycle")
    ]
    summary("A valve, but no phase column", unmarked)
    summary("No smoke, and no --interference-every", pairs(smoke_peak=0), smoky=False)


def roadside(data: Path) -> None:
    """De Vito et al., Sens. Actuators B 129:750, 2008. Only the scoring sees the reference, CO(GT)."""
    whole = read(next((data / "air-quality").glob("*.csv")), ReadSettings(missing=(-200,)))
    half, log = len(whole.values) // 2, whole.select(ROADSIDE)
    first, second = log.take(slice(half)), log.take(slice(half, None))
    truth = whole.select(["CO(GT)"]).values[half:, 0]
    print("\n| Air quality, second half | r with CO(GT) |\n| --- | --- |")
    for recipe in RECIPES:
        print(f"| {recipe} | {correlation(curve(recipe, first, second, None), truth):.3f} |")
    known = ~np.isnan(second.values).any(axis=1)
    for name, width in (("gas", 5), ("gas and climate", 8)):
        seen = first.exposure[:, :width]
        seen, later = ((rows - seen.mean(0)) / seen.std(0) for rows in (seen, second.exposure[:, :width]))
        for peer in (PCA(2), FastICA(2, random_state=0)):
            # The reference picks the peer's component and sign, which no user could.
            best = max(abs(correlation(one, truth[known])) for one in peer.fit(seen).transform(later).T)
            print(f"| {type(peer).__name__} of the {name} columns, best of 2 components | {best:.3f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["cures", "roadside"])
    parser.add_argument("--rigs", type=int, default=20)
    datasets.add_data_option(parser)
    chosen = parser.parse_args()
    if chosen.part == "cures":
        cures(chosen.rigs)
    else:
        roadside(chosen.data)
