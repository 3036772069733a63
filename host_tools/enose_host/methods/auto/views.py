"""One view: a metric that discounts the ways in which a class varies, and each class's prototypes."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from enose.model.stages.prototypes import BASIS_UNIT, DIGITS, View
from enose.types import Table
from enose_host.data.recording import Array
from enose_host.methods.auto.settings import Plan

PULL = 0.85  # a prototype keeps this much of its way from the class's mean, since part of that is noise
FLOOR = 0.03  # of the usual squared distance within a class: anything nearer is an exact match
ROUNDING = 1e-5  # of a squared length: well above what float32 loses in a squared distance
MOST_CLUSTERED = 1000
MOST_PROTOTYPES = 2000


def fit(points: Array, classes: Array, plan: Plan) -> Table:
    """`points` is (recordings, columns). Each class from 0 to the highest has at least one."""
    groups = [points[classes == label] for label in range(classes.max() + 1)]
    # Each class has an equal say, however many recordings it has.
    changes = np.concatenate([(g - g.mean(axis=0)) / np.sqrt(len(g) * len(groups)) for g in groups])
    most = min(plan.prototypes, max(1, MOST_PROTOTYPES // len(groups)))
    kept = [group.mean(axis=0) * (1 - PULL) + PULL * centres(group, most) for group in groups]
    basis = metric(changes, plan.ridge, plan.directions)
    return pack(kept, basis, floor(changes, basis, plan.ridge)) | {"ridge": plan.ridge}


def floor(changes: Array, basis: Array, ridge: float) -> float:
    return FLOOR * float(squares(changes, basis).sum() + 0.01 * ridge * len(basis))


def metric(changes: Array, ridge: float, directions: int) -> Array:
    """The basis for which I - basis x basis' is ridge x inverse(changes' x changes + ridge x I)."""
    _, sizes, axes = np.linalg.svd(changes, full_matrices=False)
    count = int(np.clip(np.sum(sizes**2 > 0.01 * ridge), 1, directions))
    basis = axes[:count].T * sizes[:count] / np.sqrt(sizes[:count] ** 2 + ridge)
    # Rounded as it will be stored. A norm of 1 or more would make some distances negative.
    while np.linalg.norm(rounded := np.round(basis / BASIS_UNIT) * BASIS_UNIT, 2) > 1 - BASIS_UNIT:
        basis *= 1 - BASIS_UNIT
    return rounded


def variation(view: Table) -> Array:
    """The inverse of `metric`: changes that would give this view's basis."""
    basis, ridge = view["basis"] * BASIS_UNIT, view["ridge"]
    return (basis * np.sqrt(ridge / np.maximum(1 - (basis**2).sum(axis=0), BASIS_UNIT))).T


def squares(points: Array, basis: Array) -> Array:
    return (points**2).sum(axis=1) - ((points @ basis) ** 2).sum(axis=1)


def centres(points: Array, most: int) -> Array:
    """At most `most` points to stand for these, by Ward's clustering."""
    if most == 1:
        return points.mean(axis=0, keepdims=True)
    if len(points) <= most:
        return points
    points = points[:: -(-len(points) // MOST_CLUSTERED)]
    cluster = fcluster(linkage(points, "ward"), most, "maxclust")
    return np.array([points[cluster == number].mean(axis=0) for number in np.unique(cluster)])


def pack(groups: Sequence[Array], basis: Array, least: Array | float) -> Table:
    """A class with fewer prototypes than the others repeats some."""
    turns = np.arange(max(map(len, groups)))
    points = np.stack([group[turns % len(group)] for group in groups], axis=1).reshape(-1, len(basis))
    step = float(f"{np.abs(points).max() / 120 + 1e-9:.2g}")
    table = np.round(points / step).astype(np.int8)
    points = table * step
    least = least + ROUNDING * np.maximum((points**2).sum(axis=1), len(basis))
    norms = squares(points, basis) + least
    unit = float(f"{norms.max() / (120 * DIGITS[0]):.2g}")
    digits = np.round(norms / unit).astype(int) // np.array(DIGITS)[:, None] % 128
    return {
        "at": 0,
        "basis": np.round(basis / BASIS_UNIT).astype(np.int16),
        "table": np.vstack([table.T, digits]).astype(np.int8),
        "unit": step,
        "norm_unit": unit,
    }


def unpack(view: Table, classes: int) -> Array:
    """The prototypes, as (turns, classes, columns)."""
    width = len(view["basis"])
    return view["table"][:width].T.reshape(-1, classes, width) * view["unit"]


def log_distances(view: Table, points: Array, classes: int) -> Array:
    """(points, classes), as the firmware finds them."""
    measure = View(view | {"at": 0}, classes).log_distances
    return np.array([measure(point) for point in points])
