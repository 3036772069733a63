"""The scoreboard's peers: four scikit-learn models and a nearest mean, on plain statistics."""

import warnings

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler


class NearestMean(ClassifierMixin, BaseEstimator):
    """The nearest class mean, under the pooled covariance plus 0.1 times the identity."""

    def fit(self, features, labels):
        self.classes_, classes = np.unique(labels, return_inverse=True)
        self.means_ = np.array([features[classes == one].mean(axis=0) for one in range(len(self.classes_))])
        covariance = np.cov((features - self.means_[classes]).T) + 0.1 * np.eye(features.shape[1])
        self.weighed_ = np.linalg.solve(covariance, self.means_.T)
        return self

    def predict(self, features):
        return self.classes_[
            (2 * features @ self.weighed_ - np.diag(self.means_ @ self.weighed_)).argmax(axis=1)
        ]


def _on_logs(model):
    return make_pipeline(
        FunctionTransformer(lambda x: np.sign(x) * np.log1p(np.abs(x))), StandardScaler(), model
    )


PEERS = {
    "Forest": lambda: RandomForestClassifier(100, random_state=0),
    "Extra trees": lambda: ExtraTreesClassifier(100, random_state=0),
    "LDA": lambda: make_pipeline(StandardScaler(), LinearDiscriminantAnalysis("lsqr", "auto")),
    "Logistic": lambda: _on_logs(LogisticRegression(max_iter=2000)),
    "Nearest mean": lambda: _on_logs(NearestMean()),
}


def statistics(recordings):
    """The mean, deviation, minimum, maximum, end minus start and peak minus start of each channel."""

    def of(rows):
        change = rows - rows[0]
        peak = change[np.abs(change).argmax(axis=0), np.arange(rows.shape[1])]
        return np.r_[
            rows.mean(axis=0), rows.std(axis=0), rows.min(axis=0), rows.max(axis=0), change[-1], peak
        ]

    return np.array([of(one.exposure) if len(one.exposure) > 1 else one.exposure[0] for one in recordings])


def accuracies(training, labels, test, truth):
    """Each peer's share right, from tables of `statistics`."""
    with warnings.catch_warnings(action="ignore"):
        return [make().fit(training, labels).score(test, truth) for make in PEERS.values()]
