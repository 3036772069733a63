"""One view: a metric that discounts the ways in which a class varies, and each class's prototypes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from enose.model.stages.view import BASIS_UNIT, DIGITS
from enose.types import Table
from enose_host.data.recording import Array
from enose_host.methods.auto.settings import ViewName

FLOOR = 0.03  # of the usual squared distance within a class: anything nearer is an exact match
ROUNDING = 1e-5  # of a squared length: well above what float32 loses in a squared distance
MOST_DIRECTIONS = 128
MOST_CLUSTERED = 1000
MOST_PROTOTYPES = 2000
COARSE = 1.0  # 8-bit prototypes may have steps of up to this many standard deviations of the leeway


@dataclass(frozen=True)
class Plan:
    """A view, and the most that it may store."""

    name: ViewName
    prototypes: int  # for each class
    directions: int = MOST_DIRECTIONS
    eight_bits: bool = False  # even where that is coarse


def fit(points: Array, classes: Array, plan: Plan, leeway: Array, pull: float) -> Table:
    """`points` is (recordings, columns). Each class from 0 to the highest has at least one.

    The metric is the Mahalanobis distance for the scatter within classes plus the variances in `leeway`.
    """
    gain = (leeway**-0.5).astype(np.float32)
    points = points[:, : len(gain)] * gain
    groups = [points[classes == label] for label in range(classes.max() + 1)]
    changes = np.concatenate([group - group.mean(axis=0) for group in groups]) / np.sqrt(len(points))
    most = min(plan.prototypes, max(1, MOST_PROTOTYPES // len(groups)))
    basis = metric(changes, plan.directions)
    kept = [pulled(group, most, pull) for group in groups]
    return pack(kept, basis, floor(changes, basis), plan.eight_bits) | {"gain": gain}


def held_out(
    points: Array, classes: Array, tested: Array, count: int, plan: Plan, leeway: Array, pull: float
) -> Array:
    """The log distances of `tested` from each of `count` classes, in a view that is fitted to `points`."""
    present, classes = np.unique(classes, return_inverse=True)
    known = log_distances(fit(points, classes, plan, leeway, pull), tested, len(present))
    # A class that the points lack is put just beyond the farthest that they have.
    logs = np.repeat(known.max(axis=-1, keepdims=True) + 1, count, axis=-1)
    logs[..., present] = known
    return logs


def floor(changes: Array, basis: Array, ridge: float = 1.0) -> float:
    return FLOOR * float(squares(changes, basis).sum() + 0.01 * ridge * len(basis))


def metric(changes: Array, directions: int, ridge: float = 1.0) -> Array:
    """The basis for which I - basis x basis' is ridge x inverse(changes' x changes + ridge x I)."""
    _, sizes, axes = np.linalg.svd(changes, full_matrices=False)
    count = int(np.clip(np.sum(sizes**2 > 0.05 * ridge), 1, directions))
    basis = axes[:count].T * sizes[:count] / np.sqrt(sizes[:count] ** 2 + ridge)
    # Rounded as it will be stored. A norm of 1 or more would make some distances negative.
    while np.linalg.norm(rounded := np.round(basis / BASIS_UNIT) * BASIS_UNIT, 2) > 1 - BASIS_UNIT:
        basis *= 1 - BASIS_UNIT
    return rounded


def variation(view: Table) -> Array:
    """The inverse of `metric`: changes that would give this view's basis. Only format 1 has a `ridge`."""
    basis = view["basis"] * BASIS_UNIT
    return (basis * np.sqrt(view.get("ridge", 1.0) / np.maximum(1 - (basis**2).sum(axis=0), BASIS_UNIT))).T


def squares(points: Array, basis: Array) -> Array:
    return (points**2).sum(axis=1) - ((points @ basis) ** 2).sum(axis=1)


def pulled(points: Array, most: int, pull: float) -> Array:
    """At most `most` prototypes of one class. Part of a recording's way from the mean is only noise."""
    return points.mean(axis=0) * (1 - pull) + pull * centres(points, most)


def centres(points: Array, most: int) -> Array:
    """At most `most` points to stand for these, by Ward's clustering."""
    if most == 1:
        return points.mean(axis=0, keepdims=True)
    if len(points) <= most:
        return points
    points = points[:: -(-len(points) // MOST_CLUSTERED)]
    cluster = fcluster(linkage(points, "ward"), most, "maxclust")
    members = cluster == np.unique(cluster)[:, None]
    return members @ points / members.sum(axis=1, keepdims=True)


def pack(groups: Sequence[Array], basis: Array, least: float, eight_bits: bool) -> Table:
    """A view as the firmware reads it. A class with fewer prototypes than the others repeats some."""
    turns = np.arange(max(map(len, groups)))
    points = np.stack([group[turns % len(group)] for group in groups], axis=1).reshape(-1, len(basis))
    largest = np.abs(points).max()
    dtype, top = (np.int8, 120) if eight_bits or largest <= 120 * COARSE else (np.int16, 30000)
    step = float(f"{largest / top + 1e-9:.2g}")
    table = np.round(points / step)
    points = table * step
    norms = squares(points, basis) + least + ROUNDING * np.maximum((points**2).sum(axis=1), len(basis))
    unit = float(f"{norms.max() / (120 * DIGITS[0]):.2g}")
    digits = np.round(norms / unit).astype(int) // np.array(DIGITS)[:, None] % 128
    return {
        "at": 0,
        "basis": np.round(basis / BASIS_UNIT).astype(np.int16),
        "table": np.vstack([table.T, digits]).astype(dtype),
        "unit": step,
        "norm_unit": unit,
    }


def unpack(view: Table, classes: int) -> Array:
    """The prototypes, as (turns, classes, columns)."""
    width = len(view["basis"])
    return view["table"][:width].T.reshape(-1, classes, width) * view["unit"]


def own_columns(view: Table, points: Array) -> Array:
    """Standardised summaries in the view's own units."""
    return points[..., view["at"] : view["at"] + len(view["basis"])] * view.get("gain", 1.0)


def log_distances(view: Table, points: Array, classes: int) -> Array:
    """(..., classes) for standardised summaries of (..., columns): the firmware's sums, for many at once."""
    points, basis, width = own_columns(view, points), view["basis"] * BASIS_UNIT, len(view["basis"])
    weighed = points - points @ basis @ basis.T
    norms = np.array(DIGITS, float) @ view["table"][width:] * view["norm_unit"]
    found = norms - 2 * view["unit"] * (weighed @ view["table"][:width].astype(float))
    nearest = found.reshape(*points.shape[:-1], -1, classes).min(axis=-2)
    return np.log(nearest + (points * weighed).sum(axis=-1, keepdims=True))
