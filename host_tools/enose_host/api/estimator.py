"""A classifier recipe as a scikit-learn estimator."""

from dataclasses import replace
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from enose_host.api.fitting import Named, train
from enose_host.api.reading import Data, Names, read
from enose_host.data.recording import Array, Recording
from enose_host.training.recipes import DEFAULT
from enose_host.wording import names_in


class SmellClassifier(ClassifierMixin, BaseEstimator):
    """Predicts the `best` class of each item of X. After `fit`, `model_` is the model that a node would run.

    X is a list of recordings, a table with one row for each sample, or an array of (samples, rows, channels).

    Example: `cross_val_score(SmellClassifier(), recordings, [one.label for one in recordings])`.
    """

    def __init__(
        self, recipe: Named = DEFAULT, channels: Names = None, board: Named | None = None, seed: int = 0
    ) -> None:
        self.recipe, self.channels, self.board, self.seed = recipe, channels, board, seed

    def fit(self, X: Data, y: Data) -> Self:
        self.classes_ = np.unique(y)
        recordings = self._recordings(X, y)
        is_given = isinstance(np.ravel(X[:1])[0], Recording)
        channels = self.channels if is_given else self.channels or recordings[0].channels
        self.model_ = train(
            recordings, recipe=self.recipe, channels=channels, board=self.board, seed=self.seed
        )
        return self

    def predict(self, X: Data) -> Array:
        check_is_fitted(self)
        places = {str(label).casefold(): place for place, label in enumerate(self.classes_)}
        results = self.model_.predict(self._recordings(X, [""] * len(X)))
        return self.classes_[[places[result.best.casefold()] for result in results]]

    def _recordings(self, X: Data, y: Data) -> list[Recording]:
        """Each row of a table is one sample, and each of its columns is a channel."""
        if hasattr(X, "columns"):
            return read(X.to_numpy(), labels=y, channels=[str(name) for name in X.columns])
        items = list(X) if getattr(X, "dtype", None) == np.dtype(object) else X
        return [replace(one, whole=None) for one in read(items, labels=y, channels=names_in(self.channels))]
