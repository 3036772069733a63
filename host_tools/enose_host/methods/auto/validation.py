"""What held-out recordings decide: each view's weight, how far is still familiar, and the lead of a name."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from enose.errors import EnoseError
from enose.model.stages.verdict import NEVER
from enose.types import Table
from enose_host.data import folds
from enose_host.data.recording import Array, Recording
from enose_host.methods.auto.settings import Settings, ViewName
from enose_host.tasks.classifier.leads import needed_share

LEAST_TO_VALIDATE = 3  # recordings in the usual class
BLOCKS = 3
MOST_HELD_A_FOLD = 400
TRUST = 100  # more held-out recordings than this say no more about another day
PRIOR = 2.0  # how hard the logarithms of the weights are held to the recipe's
NOT_USED = -99.0  # as a view's limit of what is familiar


@dataclass
class Held:
    """Log distances of recordings from prototypes that were made without them."""

    names: list[ViewName]
    logs: Array  # (views, looks, recordings, classes)
    truth: Array

    def costs(self, weights: Array, look: int = 0) -> Array:
        return np.tensordot(weights, self.logs[:, look], 1)


def choose_folds(recordings: list[Recording], classes: Array, seed: int) -> tuple[list[folds.Fold], bool]:
    """The folds, if there can be any, and whether they hold out whole sittings."""
    kept = np.unique(folds.originals(recordings))
    if np.median(list(Counter(classes[kept]).values())) < LEAST_TO_VALIDATE:
        return [], False
    chosen, by_sitting = _blocks(kept, classes[kept]), False
    with suppress(EnoseError):  # the windows of one log can only be cut into blocks
        split = folds.choose(recordings, seed)
        if split.kind != "recording" or any(map(folds.log_of, recordings)):
            chosen, by_sitting = split.folds, split.kind == "sitting"
    return [(training, test[:: -(-len(test) // MOST_HELD_A_FOLD)]) for training, test in chosen], by_sitting


def _blocks(places: Array, classes: Array) -> list[folds.Fold]:
    """Each class cut into blocks, in order, because neighbours in time share their conditions."""
    blocks = np.zeros(len(places), int)
    for label in np.unique(classes):
        own = classes == label
        blocks[own] = np.arange(own.sum()) * BLOCKS // own.sum() if own.sum() > 1 else -1
    return [(places[blocks != one].tolist(), places[blocks == one].tolist()) for one in range(BLOCKS)]


def weigh(held: Held, prior: Array) -> tuple[Array, float]:
    """The weights, near `prior`, that make held-out confidence honest; and their mean log loss."""
    logs, rows, start = held.logs[:, 0], np.arange(len(held.truth)), np.log(prior)
    own, hold = logs[:, rows, held.truth].mean(axis=1), PRIOR / min(len(rows), TRUST)

    def loss(exponents: Array) -> tuple[float, Array]:
        weights, apart = np.exp(exponents), exponents - start
        chances = log_softmax(-held.costs(weights), axis=1)
        slope = weights * (own - np.tensordot(logs, np.exp(chances), 2) / len(rows))
        return hold * apart @ apart - chances[rows, held.truth].mean(), slope + 2 * hold * apart

    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(-8, 4)] * len(logs))
    return np.exp(best.x).round(3), float(best.fun)


def final_look(held: Held, weights: Array, explained: float, settings: Settings) -> Table:
    """The limits at the end of an exposure. `held` may have no recordings."""
    known = {"drift": explained}
    if len(held.truth):
        # A board may have room for only some views. Then the first stands in for the levels.
        own = held.logs[0, 0, np.arange(len(held.truth)), held.truth]
        known[held.names[0]] = max(known.get(held.names[0], 0), settings.near * np.exp(np.median(own)))
    return {
        "weights": weights.tolist(),
        "known": [round(float(np.log(known[name])), 3) if name in known else NOT_USED for name in held.names],
        "sure": needed_share(
            held.costs(weights), held.truth, settings.usual_lead, settings.wrong, settings.sure
        ),
    }


def early_look(held: Held, look: int, final: Table, settings: Settings) -> Table:
    """An early name needs a closer match, and is allowed only if no held-out one was wrong."""
    known, sure = np.round(np.array(final["known"]) - np.log(2), 3), max(settings.sure_early, final["sure"])
    reached = np.flatnonzero(~np.isnan(held.logs[0, look]).any(axis=1))
    chances = softmax(-held.costs(np.array(final["weights"]), look)[reached], axis=1)
    best = chances.argmax(axis=1)
    named = (chances.max(axis=1) > sure) & (known >= held.logs[:, look, reached, best].T).any(axis=1)
    is_safe = named.any() and (best == held.truth[reached])[named].all()
    return final | {"known": known.tolist(), "sure": sure if is_safe else NEVER}


def prior_weights(names: Sequence[ViewName], settings: Settings) -> Array:
    """The recipe's weights. Where some views are absent, the others share out the same total."""
    weights = np.array([settings.weights[name] for name in names])
    return weights * sum(settings.weights.values()) / weights.sum()
