"""Dispersion plots named by their nearest training scans. One scan a class is enough."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field
from sklearn.metrics import euclidean_distances

from enose.model.stages.nearest_scan import mismatch
from enose_host.data.prediction import outputs
from enose_host.data.recording import Array, Recording
from enose_host.methods import on_first_use
from enose_host.methods.dms import cropping
from enose_host.tasks.classifier import KIND, alike
from enose_host.tasks.classifier.labels import classes_of
from enose_host.training.job import Draft, Job

LEAST_SHARE = 0.45  # of the way to the nearest other class: a third smell may lie halfway

analyse = on_first_use("dms.comparison", "analyse")


class Settings(cropping.PlotSettings):
    k: int = Field(ge=1)
    threshold: float = Field(ge=0, le=1)
    reach: float = Field(gt=0)


def fit(recordings: list[Recording], settings: Settings, job: Job) -> Draft:
    labels, classes = classes_of(recordings)
    crop = cropping.crop_stage(recordings, settings, flat=True)
    points = np.array(outputs([crop], recordings))[:, 0]
    mean, components = cropping.principal_components(points, settings.variance)
    centred = (points - mean) / np.sqrt(len(mean))
    places = np.concatenate([np.linspace(-1, 1, last - first) for first, last in crop["parts"]])
    distances = euclidean_distances(centred)
    np.fill_diagonal(distances, np.inf)
    repeated = np.bincount(classes)[classes] > 1
    confused = alike.swapped(classes[repeated].tolist(), classes[distances.argmin(axis=1)][repeated].tolist())
    alike.report(job, labels, confused)
    vote = {
        "kind": "nearest_scan",
        "mean": mean,
        "components": components,
        "points": centred @ components.T,
        "classes": classes.astype(np.uint16),
        "k": settings.k,
        "threshold": settings.threshold,
        "places": places,
        "alike": confused,
        "reach": np.array([*_reach(points, distances, classes, places, settings.reach)]),
    }
    return Draft(KIND, [crop, vote], labels, any_period=True, about={"components": len(components)})


def _reach(
    points: Array, distances: Array, classes: Array, places: Array, multiple: float
) -> Iterator[float]:
    """How far from each class a scan of it may lie.

    Repeats show that, but those of one day show too little of it, and one scan none. So the reach is also at
    least a share of the way to the nearest other class.
    """
    lengths = points / np.sqrt(points.shape[1])
    for index in range(classes.max() + 1):
        own = np.flatnonzero(classes == index)
        pairs = zip(own, own[distances[own][:, own].argmin(axis=1)], strict=True)
        repeats = np.quantile([mismatch(points[a], lengths[a] - lengths[b], places) for a, b in pairs], 0.9)
        others = np.median(distances[own][:, classes != index].min(axis=1))
        yield max(multiple * repeats, LEAST_SHARE * others)
