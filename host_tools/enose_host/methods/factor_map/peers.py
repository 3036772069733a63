"""The four methods that the paper compares with, on the same traces and with the same validation."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import khatri_rao
from tensorly.decomposition import parafac, parafac2

from enose_host.data.recording import Array, Recording
from enose_host.methods.factor_map import traces
from enose_host.methods.factor_map.fitting import FactorMaps
from enose_host.tasks.classifier.baselines import lda

COMPONENTS = (2, 3, 5, 8, 12, 20)  # validation chooses among these
SIMCA_COMPONENTS = (0, 1, 2, 3, 5, 8)
ITERATIONS = 50
TOLERANCE = 1e-6
TINY = 1e-9


@dataclass(frozen=True)
class Answer:
    components: int
    best: Array  # the class of each test recording
    points: Array  # (training + test recordings, 2), to plot
    axes: tuple[str, str] = ("score 1", "score 2")


def compare(fitted: FactorMaps, recordings: list[Recording]) -> dict[str, Answer]:
    """Fit each method to the traces that the maps were fitted to, and name `recordings`."""
    training, classes, folds = fitted.traces.logs, fitted.classes, fitted.folds
    test = traces.run(fitted.traces.stage, recordings)
    cube = np.concatenate([training, test]) - training.mean(axis=0)
    cube /= cube[: len(training)].std(axis=(0, 1)) + TINY
    with warnings.catch_warnings(action="ignore"):  # about classes of one, and slow convergence
        return {
            "PCA": _by_scores(_pca, cube, classes, folds),
            "SIMCA": _simca(cube.reshape(len(cube), -1), classes, folds),
            "PARAFAC": _by_scores(_parafac, cube, classes, folds),
            "PARAFAC2": _by_scores(_parafac2, cube, classes, folds),
        }


def _by_scores(
    method: Callable[[Array, int, int], Array], cube: Array, classes: Array, folds: list[Array]
) -> Answer:
    """The paper judges score plots by eye. Here shrinkage LDA does."""
    count = len(classes)
    tried = [method(cube, count, rank) for rank in sorted({min(rank, count) for rank in COMPONENTS})]
    hits = [
        sum(np.sum(lda(own[~held], classes[~held]).predict(own[held]) == classes[held]) for held in folds)
        for own in (scores[:count] for scores in tried)
    ]
    scores = tried[int(np.argmax(hits))]
    points = np.column_stack([scores, np.zeros(len(scores))])[:, :2]
    return Answer(scores.shape[1], lda(scores[:count], classes).predict(scores[count:]), points)


def _pca(cube: Array, count: int, rank: int) -> Array:
    rows = cube.reshape(len(cube), -1)
    return rows @ np.linalg.svd(rows[:count], full_matrices=False)[2][:rank].T


def _parafac(cube: Array, count: int, rank: int) -> Array:
    _, (_, times, sensors) = parafac(
        cube[:count], rank, ITERATIONS, tol=TOLERANCE, l2_reg=1e-6, random_state=0
    )
    return cube.reshape(len(cube), -1) @ np.linalg.pinv(khatri_rao(times, sensors)).T


def _parafac2(cube: Array, count: int, rank: int) -> Array:
    """Slice i is P_i B diag(a_i) C'. With B and C fixed, P_i and a_i are solved for in turn."""
    rank = min(rank, *cube.shape[1:])
    # A trace of noise keeps tensorly's normal equations regular where a channel is constant.
    slices = cube[:count] + np.random.default_rng(0).normal(0, 1e-4, cube[:count].shape)
    _, (fitted, shared, sensors), _ = parafac2(slices, rank, ITERATIONS, "svd", tol=TOLERANCE, random_state=0)
    solver = np.linalg.pinv(khatri_rao(shared, sensors)).T
    scores = np.tile(np.abs(fitted).mean(axis=0), (len(cube), 1))
    for _ in range(10):
        left, _, right = np.linalg.svd(cube @ (sensors * scores[:, None]) @ shared.T, full_matrices=False)
        scores = ((left @ right).transpose(0, 2, 1) @ cube).reshape(len(cube), -1) @ solver
    return scores


def _simca(rows: Array, classes: Array, folds: list[Array]) -> Answer:
    """A PCA for each class; a recording goes to the class whose model leaves the least residual."""

    def name(known: Array, labels: Array, asked: Array, rank: int) -> Array:
        found = np.unique(labels)
        return found[
            np.argmin([_distances(known[labels == one], asked, rank)[:, 1] for one in found], axis=0)
        ]

    own = rows[: len(classes)]
    hits = [
        sum(np.sum(name(own[~held], classes[~held], own[held], rank) == classes[held]) for held in folds)
        for rank in SIMCA_COMPONENTS
    ]
    rank = SIMCA_COMPONENTS[int(np.argmax(hits))]
    points = _distances(own[classes == 0], rows, max(rank, 1))
    axes = ("distance in the first class's model", "distance from it")
    return Answer(rank, name(own, classes, rows[len(classes) :], rank), points, axes)


def _distances(members: Array, asked: Array, rank: int) -> Array:
    """Each asked row's distance inside the members' leading components, and its distance from them."""
    centre = members.mean(axis=0)
    axes = np.linalg.svd(members - centre, full_matrices=False)[2][: min(rank, len(members) - 1)]
    scores = (asked - centre) @ axes.T
    residuals = asked - centre - scores @ axes
    return np.column_stack([np.linalg.norm(scores, axis=1), np.linalg.norm(residuals, axis=1)])
