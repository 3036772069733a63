"""Moving a model's views to where a few labelled exposures say that the classes now are."""

import numpy as np

from enose.types import Table
from enose_host.data.recording import Array
from enose_host.methods.auto import views

SHIFT = 2.0  # the variance of a class's shift before it is seen, in units of each column's variance
SHIFT_ROOM = 0.5  # the share of a seen shift's square that the metric allows from then on
FADING = 0.25  # the share of the old scatter that a calibration of every class replaces
PULL = 0.75  # as the recipe's, for new exposures, which are few and recent
MORE_DIRECTIONS = 16
ROOMY_PROTOTYPES = 16


def adapt(stage: Table, points: Array, classes: Array, may_grow: bool) -> Table:
    """The `prototypes` stage after these standardised summaries. Classes beyond its own are added.

    Without `may_grow`, each class keeps its size.
    """
    adapted = [_view(view, stage["classes"], points, classes, may_grow) for view in stage["views"]]
    return stage | {"views": adapted, "classes": max(stage["classes"], int(classes.max()) + 1)}


def _view(view: Table, count: int, points: Array, classes: Array, may_grow: bool) -> Table:
    before = views.unpack(view, count)[: view.get("current")]  # format 1 also kept older prototypes
    old = [np.unique(before[:, label], axis=0) for label in range(count)]
    new = {int(label): views.own_columns(view, points[classes == label]) for label in np.unique(classes)}
    scatter, ridge = views.variation(view), view.get("ridge", 1.0)
    gaps = {label: own - old[label].mean(axis=0) for label, own in new.items() if label < count}
    common, shifts = _shifts(gaps, scatter, SHIFT * view.get("gain", 1.0) ** 2)
    changes = [scatter * np.sqrt(1 - FADING * len(gaps) / count)]
    if gaps:
        within = np.concatenate([gaps[label] - shifts[label] for label in gaps])
        drift = np.vstack([common, (np.array(list(shifts.values())) - common) / np.sqrt(len(shifts))])
        changes += [within / np.sqrt(len(within)), drift * np.sqrt(SHIFT_ROOM)]
    directions = min(view["basis"].shape[1] + MORE_DIRECTIONS * may_grow, views.MOST_DIRECTIONS)
    basis = views.metric(np.concatenate(changes), directions, ridge)
    most = max(len(before), ROOMY_PROTOTYPES) if may_grow else len(before)
    groups = [_joined(old[n] + shifts.get(n, common), new.get(n), most) for n in range(count)]
    groups += [views.pulled(own, most, PULL) for label, own in new.items() if label >= count]
    packed = views.pack(groups, basis, views.floor(np.concatenate(changes), basis, ridge), not may_grow)
    return packed | {key: view[key] for key in ("at", "gain", "ridge") if key in view}


def _shifts(gaps: dict[int, Array], scatter: Array, variance: Array) -> tuple[Array, dict[int, Array]]:
    """The shift that the classes share, and each seen class's whole shift.

    `gaps` holds the new exposures, less their class's old mean. Where a gap lies along the ways in which a
    class varies anyway, such as its strength, a few exposures are weak evidence of a shift.
    """
    weighed = scatter / variance
    overlap = weighed @ scatter.T

    def believed(gap: Array, exposures: int) -> Array:
        return gap - np.linalg.solve(overlap + exposures * np.eye(len(scatter)), weighed @ gap) @ scatter

    if not gaps:
        return np.zeros(scatter.shape[1]), {}
    means = {label: own.mean(axis=0) for label, own in gaps.items()}
    common = believed(np.mean(list(means.values()), axis=0), sum(map(len, gaps.values())))
    common *= len(gaps) / (len(gaps) + 0.5)  # part of any one class's shift is its own
    return common, {label: common + believed(means[label] - common, len(gaps[label])) for label in gaps}


def _joined(moved: Array, new: Array | None, most: int) -> Array:
    """One class's old prototypes, now moved, and its new exposures."""
    if new is None or most == 1:
        return moved
    own = moved.mean(axis=0) * (1 - PULL) + PULL * views.centres(new, most // 2)
    return np.concatenate([own, views.centres(moved, most - len(own))])
