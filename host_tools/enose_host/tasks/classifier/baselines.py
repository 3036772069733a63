"""Plain models that a recipe must beat, and the scores by which all are compared."""

import warnings
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from enose.types import Table
from enose_host.data.features import statistics
from enose_host.data.folds import Fold
from enose_host.data.recording import Array, Recording

MOST_LDA_COLUMNS = 500  # its memory grows with their square
MOST_IN_A_TREE = 10_000  # samples; each tree draws its own, so the forest still sees nearly all


def score(name: str, truths: Sequence[str], answers: Sequence[str]) -> Table:
    """One row of the comparison. Macro F1 gives each tested class the same weight."""
    wanted, given = ([label.casefold() for label in side] for side in (truths, answers))
    macro_f1 = f1_score(wanted, given, labels=sorted(set(wanted)), average="macro", zero_division=0)
    return {"name": name, "accuracy": float(np.mean(np.equal(wanted, given))), "macro_f1": float(macro_f1)}


def lda(features: Array, classes: Array) -> Pipeline:
    """Shrinkage LDA, fitted. It is the nearest neighbour where no class shows a scatter."""
    steps = [StandardScaler()]
    if features.shape[1] > MOST_LDA_COLUMNS:
        steps.append(PCA(min(len(features), MOST_LDA_COLUMNS), random_state=0))
    has_scatter = 1 < len(set(classes)) < len(classes)
    steps.append(LinearDiscriminantAnalysis("lsqr", "auto") if has_scatter else KNeighborsClassifier(1))
    with warnings.catch_warnings(action="ignore"):  # about classes of one recording
        return make_pipeline(*steps).fit(features, classes)


def _forest(features: Array, classes: Array, seed: int) -> RandomForestClassifier:
    drawn = MOST_IN_A_TREE if len(features) > MOST_IN_A_TREE else None
    return RandomForestClassifier(max_samples=drawn, random_state=seed).fit(features, classes)


def plain_scores(recordings: Sequence[Recording], folds: Sequence[Fold], seed: int) -> Iterator[Table]:
    """LDA and a random forest on each exposure's plain statistics."""
    features = statistics(recordings).clip(-1e30, 1e30)
    labels = np.array([str(one.label).casefold() for one in recordings])
    tests = [np.array(test)[np.isin(labels[test], labels[training])] for training, test in folds]
    for name, fit in (("plain LDA", lda), ("plain forest", partial(_forest, seed=seed))):
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about many classes
            answers = [
                fit(features[training], labels[training]).predict(features[test])
                for (training, _), test in zip(folds, tests, strict=True)
            ]
        yield score(name, labels[np.concatenate(tests)].tolist(), np.concatenate(answers).tolist())
