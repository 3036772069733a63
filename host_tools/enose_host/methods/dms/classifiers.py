"""The six classifiers that the dispersion-plot paper compares."""

from collections.abc import Callable
from functools import cached_property, partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid

from enose_host.data.prediction import outputs
from enose_host.data.recording import Array, Recording
from enose_host.methods.dms import cropping
from enose_host.methods.lstm.settings import NetworkSettings
from enose_host.training import recipes
from enose_host.training.job import Job

if TYPE_CHECKING:
    from torch import nn

MLP_UNITS = (128, 64, 32)
CNN_MAPS = (16, 8)
CNN_UNITS = (128, 64)
DROPOUT = 0.1


class PlotFold:
    """Training and test scans, prepared with what the training ones alone show."""

    def __init__(
        self, training: list[Recording], test: list[Recording], settings: cropping.PlotSettings, job: Job
    ) -> None:
        self.settings, self.job = settings, job
        self.labels, self.classes = np.unique([str(scan.label) for scan in training], return_inverse=True)
        crop = cropping.crop_stage(training, settings)
        self.plots = np.array(outputs([crop], training)), np.array(outputs([crop], test))

    @cached_property
    def components(self) -> list[Array]:
        flat = [side.reshape(len(side), -1) for side in self.plots]
        mean, axes = cropping.principal_components(flat[0], self.settings.variance)
        return [(side - mean) @ axes.T for side in flat]

    @cached_property
    def network(self) -> NetworkSettings:
        """The recipe's own network, or else the paper's."""
        own = self.settings
        return own if isinstance(own, NetworkSettings) else recipes.load("dms-lstm").settings

    def by_components(self, classifier: BaseEstimator) -> Array:
        training, test = self.components
        return classifier.fit(training, self.classes).predict(test)

    def by_network(self, make: Callable[[], "nn.Module"], training: Array, test: Array) -> Array:
        from enose_host.methods.lstm import networks

        rng = np.random.default_rng(self.job.seed)

        def batch() -> tuple[Array, Array]:
            chosen = rng.integers(len(training), size=networks.BATCH)
            return training[chosen], self.classes[chosen]

        steps = self.network.steps(len(training) / networks.BATCH)
        fitted = networks.fit(make, batch, steps, self.network.learning_rate, self.job)
        return networks.predict(fitted, test).argmax(axis=1)


def extra_trees(fold: PlotFold) -> Array:
    return fold.by_components(ExtraTreesClassifier(100, random_state=fold.job.seed))


def knn(fold: PlotFold) -> Array:
    """Three neighbours, or fewer where a class has too few scans to win a vote of three."""
    return fold.by_components(KNeighborsClassifier(3 if np.bincount(fold.classes).min() > 1 else 1))


def lda(fold: PlotFold) -> Array:
    """With under three scans a class there is no covariance, and LDA becomes the nearest class mean."""
    is_small = np.bincount(fold.classes).max() < 3
    return fold.by_components(NearestCentroid() if is_small else LinearDiscriminantAnalysis("lsqr", "auto"))


def mlp(fold: PlotFold) -> Array:
    from enose_host.methods.lstm.networks import dense

    training, test = (side / fold.components[0].std() for side in fold.components)
    widths = [training.shape[1], *MLP_UNITS, len(fold.labels)]
    return fold.by_network(partial(dense, widths, DROPOUT, normalised=True), training, test)


def cnn(fold: PlotFold) -> Array:
    from torch import nn

    from enose_host.methods.lstm.networks import dense

    def make() -> nn.Module:
        layers: list[nn.Module] = []
        for inputs, maps in zip((1, *CNN_MAPS), CNN_MAPS, strict=False):
            layers += [nn.Conv2d(inputs, maps, 3, padding=1), nn.MaxPool2d(2, ceil_mode=True)]
            layers += [nn.ReLU(), nn.Dropout(DROPOUT)]
        size = CNN_MAPS[-1] * np.prod(np.ceil(np.array(fold.plots[0].shape[1:]) / 2 ** len(CNN_MAPS)))
        return nn.Sequential(*layers, nn.Flatten(), dense([int(size), *CNN_UNITS, len(fold.labels)], 0))

    return fold.by_network(make, *(side[:, None] for side in fold.plots))


def lstm(fold: PlotFold) -> Array:
    from enose_host.methods.lstm.networks import LstmNetwork

    make = partial(LstmNetwork, fold.plots[0].shape[2], len(fold.labels), fold.network)
    return fold.by_network(make, *fold.plots)


def available() -> dict[str, Callable[[PlotFold], Array]]:
    """Each gives the class indices of a fold's test scans. The networks need PyTorch."""
    networks = {"MLP": mlp, "CNN": cnn, "LSTM": lstm} if find_spec("torch") else {}
    return {"Extra trees": extra_trees, "KNN": knn, "Shrinkage LDA": lda, **networks}
