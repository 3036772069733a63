"""Preparing dispersion plots: the entropy crop, learned from training scans, and principal components."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.special import entr
from sklearn.decomposition import PCA

from enose.errors import EnoseError
from enose.model.compatibility import channel_key
from enose.model.stages.scan_crop import TOLERANCE_V
from enose.sensors.dispersion import span
from enose.types import Table
from enose_host.data.folds import group_numbers
from enose_host.data.grids import POINT
from enose_host.data.recording import Array, Recording
from enose_host.durations import DAY_S
from enose_host.training.recipes import RecipeSettings

NOISE_MULTIPLE = 5  # ion current within this many deviations of the noise counts as none
MIN_SIDE = 2


class PlotSettings(RecipeSettings):
    polarity: Literal["both", "pos", "neg"]
    row_share: float = Field(gt=0, le=1)
    column_share: float = Field(gt=0, le=1)
    variance: float = Field(gt=0, le=1)
    folds: int = Field(ge=2)
    repeats: int = Field(ge=0)


def crop_stage(scans: Sequence[Recording], settings: PlotSettings, flat: bool = False) -> Table:
    """The stage that keeps the band of rows with most entropy, and likewise each polarity's columns."""
    usv = separation_volts(scans)
    parts = polarities(scans[0], usv is not None, settings.polarity).values()
    noise = float(np.median([_noise(scan.exposure[:, a:b]) for scan in scans for a, b in parts]))
    maps = [entropy_map(scans, part, noise) for part in parts]
    first, last = _richest(np.hstack(maps).sum(axis=1), settings.row_share)
    bands = [_richest(one[first:last].sum(axis=0), settings.column_share) for one in maps]
    return {
        "kind": "scan_crop",
        "height": len(scans[0].exposure),
        "usv": usv,
        "first": first,
        "last": last,
        "parts": [[start + a, start + b] for (start, _), (a, b) in zip(parts, bands, strict=True)],
        "noise": noise,
        "flat": flat,
    }


def principal_components(points: Array, variance: float) -> tuple[Array, Array]:
    """The mean of (scans, values), and the fewest components that hold this share of the variance."""
    if not np.ptp(points, axis=0).any():
        raise EnoseError("the scans are all the same once cropped and normalised")
    pca = PCA(svd_solver="full").fit(points)
    count = np.searchsorted(np.cumsum(pca.explained_variance_ratio_), variance - 1e-9) + 1
    return pca.mean_, pca.components_[:count]


def separation_volts(scans: Sequence[Recording]) -> Array | None:
    """The grid that the scans share in their first column, or None for matrices without one."""
    height = Counter(len(scan.exposure) for scan in scans).most_common(1)[0][0]
    for scan in scans:
        if len(scan.exposure) != height:
            raise EnoseError(
                f"{scan.source} has another grid than the other scans: "
                f"{len(scan.exposure)} complete rows, not {height}"
            )
    if height < MIN_SIDE:
        raise EnoseError(f"{scans[0].source} has one row, but a scan has one for each separation voltage")
    volts = np.array([scan.exposure[:, 0] for scan in scans])
    usual = np.quantile(volts, 0.5, axis=0, method="lower")
    same = (np.abs(volts - usual) <= TOLERANCE_V).all(axis=1)
    steps = np.diff(usual)
    is_axis = (volts == usual).all(axis=1).mean() > 0.5 and (steps.min() > 0 or steps.max() < 0)
    if not is_axis and channel_key(scans[0].channels[0]) != "usv":
        return None
    for odd in np.flatnonzero(~same).tolist():
        raise EnoseError(
            f"{scans[odd].source} has another grid than the other scans: its separation voltage has "
            f"{span(volts[odd].tolist())}, not {span(usual.tolist())}"
        )
    return usual


def polarities(scan: Recording, has_usv: bool, wanted: str = "both") -> dict[str, tuple[int, int]]:
    """Each polarity's range of columns. A matrix is one plot: "ucv" if it gives its voltages, or else ""."""
    found: dict[str, tuple[int, int]] = {}
    for place in range(has_usv, len(scan.channels)):
        match = POINT.fullmatch(channel_key(scan.channels[place]))
        name = match[1] if match else ""
        found[name] = (found.get(name, (place,))[0], place + 1)
    found = {name: part for name, part in found.items() if name or len(found) == 1}
    found = {name: part for name, part in found.items() if wanted in ("both", name) or name in ("ucv", "")}
    if not found or min(b - a for a, b in found.values()) < MIN_SIDE:
        raise EnoseError(f"{scan.source} has too few columns of ion current to be a dispersion plot")
    return found


def days(scans: list[Recording]) -> tuple[str, Array]:
    """Whether the scans are grouped by sitting or by date, and each scan's group."""
    sittings: list[object] = [scan.sitting for scan in scans]
    dates: list[object] = [
        -1 if scan.time_s is None else np.nan_to_num(scan.time_s[0]) // DAY_S for scan in scans
    ]
    kind, keys = ("sitting", sittings) if len(set(sittings)) > 1 else ("day", dates)
    return kind, group_numbers(keys, len(scans))


def entropy_map(scans: Sequence[Recording], part: tuple[int, int], noise: float) -> Array:
    """Each point's mean part in its row's Shannon entropy, in nats.

    Noise has the most entropy of all, so only current that stands clear of it counts.
    """
    total = np.zeros((len(scans[0].exposure), part[1] - part[0]))
    for scan in scans:
        plot = scan.exposure[:, part[0] : part[1]]
        signal = np.maximum(np.abs(plot - np.median(plot)) - NOISE_MULTIPLE * noise, 0)
        total += entr(signal / (signal.sum(axis=1, keepdims=True) + noise))
    return total / len(scans)


def _noise(plot: Array) -> float:
    """The deviation of the noise, from the median step between neighbours. It is never zero."""
    return max(1.05 * np.median(np.abs(np.diff(plot, axis=1))), 1e-6 * np.abs(plot).max(), 1e-18)


def _richest(entropy: Array, share: float) -> tuple[int, int]:
    count = max(MIN_SIDE, round(share * len(entropy)))
    start = int(np.convolve(entropy, np.ones(count), "valid").argmax())
    return start, start + count
