"""Building the `knn` stage: its integer table and its k-d tree."""

import numpy as np

from enose.types import Table
from enose_host.data.recording import Array

LEAF_ROWS = 64  # array operations on a leaf cost about as much as a few steps down the tree


def table_scale(points: Array) -> float:
    """The factor that spreads the points over 16 bits. Fold it into the stage before `knn`."""
    return 32_000 / (float(np.abs(points).max()) or 1.0)


def knn_stage(points: Array, classes: Array, k: int, leaf_rows: int = LEAF_ROWS) -> Table:
    """`points`, (rows, dimensions), are already scaled; `classes` are their label indices."""
    table = np.round(points).astype(np.int16)
    order = np.arange(len(table))
    leaves = 1 << max(0, int(np.ceil(np.log2(len(table) / leaf_rows))))
    axes, splits = np.zeros(leaves, np.uint16), np.zeros(leaves, np.int16)
    runs = {1: (0, len(table))}
    for node in range(1, leaves):
        low, high = runs.pop(node)
        middle = (low + high) // 2
        rows = table[order[low:high]]
        axes[node] = rows.std(axis=0).argmax()
        order[low:high] = order[low:high][np.argsort(rows[:, axes[node]], kind="stable")]
        splits[node] = table[order[middle], axes[node]]
        runs[2 * node], runs[2 * node + 1] = (low, middle), (middle, high)
    classes = classes[order].astype(np.uint8 if classes.max() < 256 else np.uint16)
    return {"kind": "knn", "k": k, "table": table[order], "classes": classes, "axes": axes, "splits": splits}


def prototypes(points: Array, classes: Array, most: int, seed: int) -> tuple[Array, Array]:
    """At most `most` k-means centres a class, in place of its points."""
    from sklearn.cluster import KMeans

    groups = [np.unique(points[classes == label], axis=0) for label in range(classes.max() + 1)]
    centres = [
        KMeans(most, n_init=1, random_state=seed).fit(group).cluster_centers_ if len(group) > most else group
        for group in groups
    ]
    return np.concatenate(centres), np.repeat(np.arange(len(centres)), [len(group) for group in centres])
