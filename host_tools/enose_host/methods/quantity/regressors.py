"""Fitting the regressors of `enose.model.regressors`. All of them resist a few wild reference values."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import ridge_regression

from enose.model.regressors import UNIT
from enose.types import Table
from enose_host.data.recording import Array

HIDDEN = 12
ROUNDS = 4  # of reweighting, for a linear model
STEPS = 60  # of L-BFGS, for a network


@dataclass
class FittedNetwork:
    """A linear model has one column of `weights` and no `output`. The first row of weights is the bias."""

    weights: Array
    output: Array | None = None
    offset: float = 0.0

    def predict(self, inputs: Array) -> Array:
        sums = inputs @ self.weights[1:] + self.weights[0]
        return (sums[:, 0] if self.output is None else np.tanh(sums) @ self.output) + self.offset

    def before(self, centre: Array, gain: Array) -> "FittedNetwork":
        """Return the same model for inputs that have not yet become (input - centre) x gain."""
        weights = self.weights[1:] * gain[:, None]
        return FittedNetwork(
            np.vstack([self.weights[0] - centre @ weights, weights]), self.output, self.offset
        )

    def spec(self) -> Table:
        scale = np.abs(self.weights).max(axis=0) / UNIT + 1e-30
        weights = np.round(self.weights / scale).astype(np.int16)
        return {"weights": weights, "scale": scale, "output": self.output, "offset": short(self.offset)}


@dataclass
class FittedForest:
    trees: ExtraTreesRegressor
    offset: float
    scale: float

    def predict(self, inputs: Array) -> Array:
        inputs = np.ascontiguousarray(inputs * UNIT, np.float32)
        leaves = [tree.predict(inputs, check_input=False) for tree in self.trees]
        return np.median(leaves, axis=0) * self.scale + self.offset

    def spec(self) -> Table:
        """With a limit on its leaves, scikit-learn stores a node's two children side by side."""
        trees = [one.tree_ for one in self.trees]
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        nodes = [
            np.where(
                (tree.children_left < 0)[:, None],
                np.outer(tree.value.ravel(), [0, 0, 1]),
                np.c_[tree.children_left + root, tree.feature + 1, tree.threshold],
            )
            for tree, root in zip(trees, roots, strict=True)
        ]
        flat = np.concatenate(nodes).round().astype(np.int16).ravel()
        return {
            "nodes": flat,
            "roots": roots.tolist(),
            "scale": short(self.scale),
            "offset": short(self.offset),
        }


def short(value: float) -> float:
    """Round to what float32 holds, which keeps a model's header short."""
    return float(f"{value:.7g}")


def linear(inputs: Array, values: Array, penalty: float) -> FittedNetwork:
    """The penalty chooses a direction that resists drift. A second fit undoes the shrinking along it."""
    slopes = _ridge(inputs, values, penalty)[0]
    [gain], offset = _ridge((inputs @ slopes)[:, None], values, 1e-6 * values.var() + 1e-30)
    return FittedNetwork(np.r_[0, gain * slopes][:, None], None, offset)


def _ridge(inputs: Array, values: Array, penalty: float) -> tuple[Array, float]:
    """Ridge regression, reweighted so that large errors count by their size and not by their square."""
    weights, goals, at_floor = np.ones(len(values)), values, _at_floor(values)
    for _ in range(ROUNDS):
        weights = weights / weights.sum()
        centre, mean = weights @ inputs, weights @ goals
        slopes = ridge_regression(inputs - centre, goals - mean, penalty, sample_weight=weights)
        found = (inputs - centre) @ slopes + mean
        goals = np.where(at_floor, np.minimum(found, values), values)
        errors = np.abs(found - goals)
        weights = 1 / np.maximum(errors, np.median(errors[~at_floor]) + 1e-9 * np.ptp(values) + 1e-30)
    return slopes, float(mean - centre @ slopes)


def network(inputs: Array, values: Array, penalty: float, rng: np.random.Generator) -> FittedNetwork:
    """A tanh network with a smooth absolute loss, which scikit-learn's networks lack."""
    mean, deviation, at_floor = values.mean(), values.std() + 1e-30, _at_floor(values)
    rows = np.c_[np.ones(len(inputs)), inputs].astype(np.float32)
    goals = ((values - mean) / deviation).astype(np.float32)
    size = rows.shape[1] * HIDDEN
    decay = np.r_[np.zeros(HIDDEN), np.full(size, penalty), 0]  # biases have none

    def loss(flat: Array) -> tuple[float, Array]:
        single = flat.astype(np.float32)
        hidden = np.tanh(rows @ single[:size].reshape(-1, HIDDEN))
        errors = hidden @ single[size:-1] + single[-1] - goals
        errors[at_floor & (errors < 0)] = 0
        costs = np.sqrt(errors * errors + 0.01)
        slopes = errors / costs / len(rows)
        inner = rows.T @ ((1 - hidden * hidden) * slopes[:, None] * single[size:-1])
        gradient = np.concatenate([inner.ravel(), hidden.T @ slopes, [slopes.sum()]])
        return float(costs.mean() + decay @ flat**2 / 2), gradient + decay * flat

    spread = 0.5 / (np.sqrt(inputs.var(axis=0).sum()) + 1e-3)
    start = np.r_[
        rng.normal(0, 0.5, HIDDEN), rng.normal(0, spread, size - HIDDEN), rng.normal(0, 0.1, HIDDEN), 0
    ]
    flat = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS}).x
    return FittedNetwork(
        flat[:size].reshape(-1, HIDDEN), flat[size:-1] * deviation, flat[-1] * deviation + mean
    )


def forest(inputs: Array, values: Array, trees: int, leaves: int, seed: int) -> FittedForest:
    """Extremely randomised trees. Their number is odd, so that one of them gives the median."""
    offset, scale = (values.max() + values.min()) / 2, np.ptp(values) / 2 / UNIT + 1e-30
    model = ExtraTreesRegressor(
        trees,
        min_samples_leaf=1 + (len(values) > 100),
        max_features=0.3,
        max_leaf_nodes=leaves,
        random_state=seed,
    )
    return FittedForest(model.fit(inputs * UNIT, (values - offset) / scale), offset, scale)


def _at_floor(values: Array) -> Array:
    """Mark the values of 0, if they are common. An estimate below 0 is then no error, since it is cut off."""
    return (values == 0) & (values.min() == 0) & (0.1 < np.mean(values == 0) < 1)
