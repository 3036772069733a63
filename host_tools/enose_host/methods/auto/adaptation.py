"""Moving a model's views to where a few labelled exposures say that the classes now are."""

import numpy as np

from enose.types import Table
from enose_host.data.recording import Array
from enose_host.methods.auto import views

SHIFT_ROOM = 0.5  # the share of a seen shift's square that the metric allows from then on
FADING = 0.25  # the share of the old scatter that a calibration of every class replaces
PULL = 0.75  # as the recipe's, for new exposures, which are few and recent
LEVELS = 4  # times its old weight, for the view of the levels, once most classes are calibrated
MORE_DIRECTIONS = 16
ROOMY_PROTOTYPES = 16


def adapt(stage: Table, points: Array, classes: Array, may_grow: bool) -> Table:
    """The `prototypes` stage after these standardised summaries. Classes beyond its own are added.

    Without `may_grow`, each class keeps its size.
    """
    adapted = [_view(view, stage["classes"], points, classes, may_grow) for view in stage["views"]]
    changed = {"views": adapted, "classes": max(stage["classes"], int(classes.max()) + 1)}
    if 2 * len(set(classes[classes < stage["classes"]])) >= stage["classes"] and "calibrated" not in stage:
        looks = [look | {"weights": _levels_raised(look["weights"])} for look in stage["looks"]]
        changed |= {"looks": looks, "calibrated": True}
    return stage | changed


def _levels_raised(weights: list[float]) -> list[float]:
    """More weight for the first view. Levels drift the most, so a calibration helps them the most."""
    raised = [LEVELS * weights[0], *weights[1:]]
    return [round(weight * sum(weights) / sum(raised), 3) for weight in raised]


def _view(view: Table, count: int, points: Array, classes: Array, may_grow: bool) -> Table:
    before = views.unpack(view, count)[: view.get("current")]  # format 1 also kept older prototypes
    old = [np.unique(before[:, label], axis=0) for label in range(count)]
    new = {int(label): views.own_columns(view, points[classes == label]) for label in np.unique(classes)}
    ridge = view.get("ridge", 1.0)
    gaps = {label: own - old[label].mean(axis=0) for label, own in new.items() if label < count}
    shifts = {label: own.mean(axis=0) for label, own in gaps.items()}
    common = sum(shifts.values()) / (len(shifts) + 0.5)  # part of any one class's shift is its own
    changes = [views.variation(view) * np.sqrt(1 - FADING * len(gaps) / count)]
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


def _joined(moved: Array, new: Array | None, most: int) -> Array:
    """One class's old prototypes, now moved, and its new exposures."""
    if new is None or most == 1:
        return moved
    own = moved.mean(axis=0) * (1 - PULL) + PULL * views.centres(new, most // 2)
    return np.concatenate([own, views.centres(moved, most - len(own))])
