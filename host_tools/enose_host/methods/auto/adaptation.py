"""Moving a model's views to where a few labelled exposures say that the classes now are."""

import numpy as np

from enose.types import Table
from enose_host.data.recording import Array
from enose_host.methods.auto import views
from enose_host.methods.auto.features import LEVELS

GENERATIONS = 3  # of prototypes: this calibration's, and those of the two before
AGE_FLOOR = 2.0  # an older generation's floor is this much higher, so that the newest wins a tie
MORE_DIRECTIONS = 16
ROOMY_PROTOTYPES = 16


def adapt(match: Table, summary: Table, points: Array, classes: Array, may_grow: bool) -> Table:
    """`points` are standardised summaries. Without `may_grow`, the stage keeps its size."""
    # Against a baseline, a change of gain cancels, and clean air's pattern is only noise.
    shared = [
        part in LEVELS and not (part in ("pattern", "direction") and summary["relative"])
        for part in summary["parts"]
    ]
    level = np.repeat(shared, points.shape[1] // len(shared))
    adapted = []
    for view in match["views"]:
        own = slice(view["at"], view["at"] + len(view["basis"]))
        adapted.append(view | _view(view, match["classes"], points[:, own], classes, level[own], may_grow))
    return match | {"views": adapted}


def _view(view: Table, count: int, points: Array, classes: Array, level: Array, may_grow: bool) -> Table:
    before = views.unpack(view, count)
    current = before[: view.get("current", len(before))]
    seen = {label: points[classes == label] for label in np.unique(classes)}
    old = [np.unique(current[:, label], axis=0) for label in range(count)]
    shifts = {label: new.mean(axis=0) - old[label].mean(axis=0) for label, new in seen.items()}
    # Levels drift together, but one class's change of shape says little about another's.
    common = np.mean(list(shifts.values()), axis=0) * np.where(level, 1, len(seen) / (len(seen) + 2))
    changes = _changes(view, seen, shifts)
    basis = views.metric(changes, view["ridge"], view["basis"].shape[1] + MORE_DIRECTIONS * may_grow)
    most = max(len(current), ROOMY_PROTOTYPES) if may_grow and len(current) > 1 else len(current)
    groups = [_prototypes(old[n] + shifts.get(n, common), seen.get(n), most) for n in range(count)]
    floors = np.full(max(map(len, groups)), views.floor(changes, basis, view["ridge"]))
    kept = before[: (GENERATIONS - 1) * len(current) * may_grow]
    turns = np.arange(len(floors))
    groups = [np.concatenate([group[turns % len(group)], kept[:, n]]) for n, group in enumerate(groups)]
    floors = np.r_[floors, np.full(len(kept), AGE_FLOOR * floors[0])]
    return views.pack(groups, basis, np.repeat(floors, count)) | {"at": view["at"], "current": len(turns)}


def _changes(view: Table, seen: dict[int, Array], shifts: dict[int, Array]) -> Array:
    """The old variation within classes, the new, and the drift from one to the other."""
    within = np.concatenate([new - new.mean(axis=0) for new in seen.values()])
    drift = np.array(list(shifts.values())) / np.sqrt(len(shifts))
    return np.concatenate([views.variation(view), within / np.sqrt(len(within) + 20), drift])


def _prototypes(moved: Array, new: Array | None, most: int) -> Array:
    if new is None or most == 1:
        return moved
    own = views.centres(new, max(1, most // 2))
    own = new.mean(axis=0) * (1 - views.PULL) + views.PULL * own
    return np.concatenate([own, views.centres(moved, most - len(own))])
