"""What held-out recordings decide: each view's weight, how far is still known, and when to answer early."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, ndtr

from enose.types import Table
from enose_host.data.folds import Fold
from enose_host.data.recording import Array
from enose_host.methods.auto import views
from enose_host.methods.auto.features import Summaries
from enose_host.methods.auto.settings import Limits, Plan
from enose_host.methods.auto.strangeness import Strangeness, without

TOTAL_WEIGHT = 4.0  # before any evidence
TRUST_A_SITTING = 30  # recordings of one sitting say no more than this many independent ones
PRIOR = 2.0  # how hard the weights are held to each other
MOST_HELD_A_FOLD = 400
GAP_SHARE = 0.8  # of a gap between known and impostors: most is left for drift
PAIR_GAP_SHARE = 0.5  # with two classes, where no lead helps to turn an impostor away
FEW_CLASSES = 6  # so few stand only half as well as many for the smells that were never trained
NEVER = 2.0  # a confidence that nothing reaches


@dataclass
class Held:
    """Log distances of recordings from prototypes that were made without them."""

    logs: Array  # (views, looks, recordings, classes)
    truth: Array
    sittings: int  # that were held out whole, or else 1

    def accuracy(self, weights: Array) -> float:
        return float(np.mean(np.tensordot(weights, self.logs[:, 0], 1).argmin(axis=1) == self.truth))


def thinned(folds: Sequence[Fold]) -> list[Fold]:
    return [(training, test[:: -(-len(test) // MOST_HELD_A_FOLD)]) for training, test in folds]


def held_logs(table: Summaries, plan: Plan, folds: Sequence[Fold]) -> Array:
    """One view's (looks, recordings, classes), with the folds' held-out recordings in turn."""
    points, plan = table.points(plan)
    found = []
    for training, test in folds:
        present, classes = np.unique(table.classes[training], return_inverse=True)
        view = views.fit(points[0, training], classes, plan)
        known = np.array([views.log_distances(view, look[test], len(present)) for look in points])
        # A class that this fold lacks is put just beyond the farthest that it has.
        logs = np.repeat(known.max(axis=2, keepdims=True) + 1, table.classes.max() + 1, axis=2)
        logs[:, :, present] = known
        found.append(logs)
    return np.concatenate(found, axis=1)


def weigh(logs: Array, truth: Array, sittings: int, prior: Array | None = None) -> tuple[Array, float]:
    """The weights that make held-out confidence honest, held near `prior` or equal; and their mean log loss.

    `logs` is (views, recordings, classes). A little of each target goes to the runner-up, as in Platt's
    scaling, so that a set without errors does not give endless confidence.
    """
    trust, rows = min(len(truth), TRUST_A_SITTING * sittings), np.arange(len(truth))
    target = np.zeros(logs.shape[1:])
    target[rows, without(logs.mean(axis=0), truth).argmin(axis=1)] = _doubt(len(truth), sittings)
    target[rows, truth] = 1 - target.sum(axis=1)
    start = np.log(np.full(len(logs), TOTAL_WEIGHT / len(logs)) if prior is None else prior)

    def loss(exponents: Array) -> tuple[float, Array]:
        weights = np.exp(exponents)
        chances = log_softmax(-np.tensordot(weights, logs, 1), axis=1)
        slope = np.tensordot(logs, target - np.exp(chances), 2) * weights / len(truth)
        along = np.mean(exponents - start)
        apart = exponents - start - along
        penalty = (PRIOR * apart @ apart + 0.25 * along**2) / trust
        pull = (2 * PRIOR * apart + 0.5 * along / len(logs)) / trust
        return penalty - (target * chances).sum() / len(truth), slope + pull

    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(-8, 4)] * len(logs))
    return np.exp(best.x), float(best.fun)


def _doubt(count: int, sittings: int) -> float:
    """The error rate to assume after this many held-out recordings without an error."""
    return 0.5 / (min(count, 3 * TRUST_A_SITTING * sittings) + 2)


def looks(held: Held, settings: Limits, prior: Array | None = None) -> list[Table]:
    """The `looks` of the match stage: the end of the exposure, and then each early one."""
    weights, _ = weigh(held.logs[:, 0], held.truth, held.sittings, prior)
    found = Strangeness(held.logs[:, 0], held.truth, weights)
    own = found.own[found.right] if found.right.any() else found.own
    known = _threshold(own, found.impostor, held.logs.shape[-1], settings)
    early = [_early(held, look, settings, prior) for look in range(1, held.logs.shape[1])]
    return [found.look(known, settings.sure), *early]


def unvalidated(held: Held, settings: Limits) -> list[Table]:
    """From the training points' own distances: known is stricter than most impostors would need."""
    found = Strangeness(held.logs[:, 0], held.truth, np.full(len(held.logs), TOTAL_WEIGHT / len(held.logs)))
    return [found.look(max(found.own.max(), np.quantile(found.impostor, 0.25) - np.log(2)), settings.sure)]


def _threshold(own: Array, impostor: Array, classes: int, settings: Limits) -> float:
    """The strangeness that costs least, on smoothed counts. Where the two do not overlap, it is lenient."""
    top, bottom = np.quantile(own, 0.95), np.quantile(impostor, 0.1)
    width = own.std() * len(own) ** -0.25 + 1e-6
    tried = np.linspace(np.quantile(own, settings.known_share), own.max() + 2 * width, 100)[:, None]
    kept, passed = (ndtr((tried - side) / width).mean(axis=1) for side in (own, impostor))
    price = settings.impostor_cost * classes / (classes + FEW_CLASSES)
    cheapest = tried[np.argmax(kept - price * passed), 0]
    share = GAP_SHARE if classes > 2 else PAIR_GAP_SHARE
    return float(max(cheapest, top + share * (bottom - top)) if bottom > top else cheapest)


def _early(held: Held, look: int, settings: Limits, prior: Array | None) -> Table:
    """An early answer needs a typical match, and is allowed only if no held-out one was wrong."""
    reached = ~np.isnan(held.logs[0, look]).any(axis=1)
    if not reached.any():
        return Strangeness(held.logs[:, 0], held.truth, np.ones(len(held.logs))).look(0.0, NEVER)
    logs, truth = held.logs[:, look, reached], held.truth[reached]
    found = Strangeness(logs, truth, weigh(logs, truth, held.sittings, prior)[0])
    known = min(np.quantile(found.own, 0.9), np.quantile(found.impostor, 0.02))
    enough = round(min(settings.sure_early, max(0.9, 1 - 2 * _doubt(len(truth), held.sittings))), 3)
    sure = (np.exp(log_softmax(-found.costs, axis=1)).max(axis=1) >= enough) & (found.own <= known)
    return found.look(known, enough if sure.any() and found.right[sure].all() else NEVER)
