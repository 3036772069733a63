"""The members of one target's blend, and their weights, which come from held-out errors."""

from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from enose.types import Table
from enose_host.data.recording import Array
from enose_host.methods.quantity import regressors
from enose_host.methods.quantity.regressors import FittedForest, FittedNetwork, short

LATER_ERROR = 0.3  # of the target's mean deviation: later data adds such an error to every member
LEAST_WEIGHT = 0.02
ROWS_AN_INPUT = 5  # with fewer, a network is not tried
BEST_OF_FAMILY = 2


class Member(NamedTuple):
    family: Literal["linear", "network", "forest"]
    is_root: bool  # it predicts a root of the target, as a sensor's response flattens at high values
    penalty: float = 0
    noise: float = 0  # the deviation of random offsets to the levels in training
    blocks: int = 1  # how many blocks of features it reads


class Size(NamedTuple):
    members: int
    trees: int
    leaves: int


MEMBERS = (
    Member("linear", False, 0.01),
    Member("linear", True, 0.1),
    Member("linear", True, 0.5),
    Member("linear", True, 2),
    Member("network", True, 0.02),
    Member("network", True, 0.05, 0.15),
    Member("network", False, 0.05, 0.15),
    Member("forest", True),
)
# From the largest down. A board gets the first that fits.
SIZES = (
    Size(6, 21, 256),
    Size(6, 11, 64),
    Size(5, 9, 40),
    Size(4, 7, 28),
    Size(3, 5, 20),
    Size(2, 5, 12),
    Size(1, 3, 8),
)


@dataclass(eq=False)
class Candidates:
    """Fits members to one target's reference values, and remembers each fit."""

    inputs: Array  # (rows, blocks, channels), between -1 and 1
    gains: Array  # (blocks, channels); they scale the inputs for linear models and networks
    values: Array
    folds: Array
    views: list[int]
    drift: float
    seed: int

    def __post_init__(self) -> None:
        low, high, self.is_signed = self.values.min(), self.values.max(), bool(self.values.min() < 0)
        self.limits = short(max(2 * low - high, -np.inf if self.is_signed else 0)), short(2 * high - low)
        small, large = np.quantile(self.values, [0.1, 0.9])
        self.is_count = bool(low > 0 and large > 100 * small)  # it spans powers of ten, as bacteria do
        self.root = 1 if self.is_signed else 0.125 if self.is_count else 0.5
        self.members = [
            one._replace(blocks=blocks)
            for blocks in self.views
            for one in MEMBERS
            if one.family != "network" or len(self.values) >= ROWS_AN_INPUT * self.gains[:blocks].size
        ]
        self._fit, self.error = cache(self._fit_without), cache(self._error)

    def held_out(self, member: Member, size: Size, drift: float = 0) -> Array:
        """Return the member's estimate of each value, from a fit without that value's fold.

        `drift` is the deviation of a random offset to each level.
        """
        inputs, found = self.inputs[:, : member.blocks].copy(), np.zeros(len(self.values))
        offsets = np.random.default_rng(self.seed).normal(0, drift, inputs[:, 0].shape)
        inputs[:, 0] = np.clip(inputs[:, 0] + offsets * inputs[:, 0].std(axis=0), -1, 1)
        for fold in np.unique(self.folds):
            rows = self.folds == fold
            found[rows] = self._fitted(member, size, fold).predict(inputs[rows].reshape(rows.sum(), -1))
        power = self._power(member)
        return np.clip(found if power == 1 else np.maximum(found, 0) ** (1 / power), *self.limits)

    def weights(self, sharpness: float, size: Size) -> dict[Member, float]:
        """Return the best members of each family with their weights, which sum to 1."""
        ranked = sorted(self.members, key=self.error)
        found: dict[Member, float] = {}
        for family in dict.fromkeys(one.family for one in ranked):
            best = [one for one in ranked if one.family == family][:BEST_OF_FAMILY]
            found |= {one: (self.error(ranked[0]) / self.error(one)) ** sharpness / len(best) for one in best}
        least = LEAST_WEIGHT * sum(found.values())
        kept = [one for one in ranked if found.get(one, 0) >= least][: size.members]
        return {one: found[one] / sum(found[other] for other in kept) for one in kept}

    def spec(self, member: Member, weight: float, size: Size) -> Table:
        """Return the member, fitted to all the values, as a model file holds it."""
        return self._fitted(member, size, -1).spec() | {"power": self._power(member), "weight": short(weight)}

    def _error(self, member: Member) -> float:
        """Average the held-out errors with and without drift, which validation alone would not show."""
        found = np.array([self.held_out(member, SIZES[0], drift) for drift in (0, self.drift)])
        spread = np.abs(self.values - np.median(self.values)).mean()
        return float(np.abs(found - self.values).mean() + LATER_ERROR * spread)

    def _fitted(self, member: Member, size: Size, fold: int) -> FittedNetwork | FittedForest:
        return self._fit(member, size if member.family == "forest" else SIZES[0], fold)

    def _power(self, member: Member) -> float:
        return self.root if member.is_root else 1

    def _fit_without(self, member: Member, size: Size, fold: int) -> FittedNetwork | FittedForest:
        rows, rng = self.folds != fold, np.random.default_rng(self.seed)
        inputs = self.inputs[rows, : member.blocks].reshape(rows.sum(), -1)
        values = self.values[rows] ** self._power(member)
        if member.family == "forest":
            return regressors.forest(inputs, values, size.trees, size.leaves, self.seed)
        centre, gain = inputs.mean(axis=0), self.gains[: member.blocks].ravel()
        inputs = (inputs - centre) * gain
        if member.family == "linear":
            return regressors.linear(inputs, values, member.penalty).before(centre, gain)
        inputs[:, : self.gains.shape[1]] += rng.normal(0, member.noise, (len(inputs), self.gains.shape[1]))
        return regressors.network(inputs, values, member.penalty, rng).before(centre, gain)
