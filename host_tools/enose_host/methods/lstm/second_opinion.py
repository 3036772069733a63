"""A check on the network: the distance from an exposure's mean inputs to each class's.

A network stays sure of itself far from its training, where chances from log distances become even.
Distances are also quick to validate, and a network is not.
"""

from collections.abc import Sequence

import numpy as np

from enose.types import Table
from enose_host.data.folds import FOLDS, Fold, deal, hold_out
from enose_host.data.recording import Array, Recording
from enose_host.methods.auto import validation, views
from enose_host.methods.auto.columns import LEAST_RIDGE, LEAST_SPREAD
from enose_host.tasks.classifier.leads import needed_share
from enose_host.training.job import Job

WEIGHT = 5.6  # of a log distance: that of `auto`'s views together
WRONG = 0.07  # of the held-out recordings may get a wrong name, as in `auto`
MOST_DIRECTIONS = 16
BUDGET_SHARE = 1 / 8  # of a board's room for the model may hold directions, at two bytes a column


def fit(recordings: list[Recording], inputs: Sequence[Array], classes: Array, job: Job) -> Table:
    """What this adds to the `dense` stage. `inputs` has the network's input rows for each recording."""
    means = np.array([rows.mean(axis=0) for rows in inputs])
    room = BUDGET_SHARE * (job.budget_bytes or np.inf) / (2 * means.shape[1])
    plan = views.Plan("level", prototypes=1, directions=int(np.clip(room, 1, MOST_DIRECTIONS)))
    if classes.max() == 0 or _are_alike(means, classes, plan, job.seed):
        return {}
    logs, truth = _held_out(means, classes, plan, validation.choose_folds(recordings, classes, job.seed)[0])
    sure = needed_share(WEIGHT * logs, truth, usual_lead=0, wrong=WRONG, least=0)
    view = views.fit(means, classes, plan, _leeway(means), 0)
    return {"second": {"view": view, "weight": WEIGHT, "sure": sure}}


def _leeway(means: Array) -> Array:
    """A column that never varied has no scale of its own, so it gets that of the network's inputs."""
    spread = means.std(axis=0)
    return np.where(spread > LEAST_SPREAD, spread**2 * max(1 / len(means), LEAST_RIDGE), 1)


def _are_alike(means: Array, classes: Array, plan: views.Plan, seed: int) -> bool:
    """Whether means do nearer to chance than to perfect, as with classes that differ only in order."""
    masks = hold_out(classes, deal(classes, FOLDS, np.random.default_rng(seed)))
    folds = [(np.flatnonzero(~held).tolist(), np.flatnonzero(held).tolist()) for held in masks]
    logs, truth = _held_out(means, classes, plan, folds)
    return bool(len(truth) and np.mean(logs.argmin(axis=1) == truth) < (1 + 1 / logs.shape[1]) / 2)


def _held_out(means: Array, classes: Array, plan: views.Plan, folds: list[Fold]) -> tuple[Array, Array]:
    """Log distances, as (held-out recordings, classes), and the true classes."""
    count, leeway = classes.max() + 1, _leeway(means)
    logs = [views.held_out(means[a], classes[a], means[b], count, plan, leeway, 0) for a, b in folds]
    return np.vstack([np.zeros((0, count)), *logs]), classes[[index for _, test in folds for index in test]]
