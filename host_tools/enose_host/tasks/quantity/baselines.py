"""Plain models to compare with. They see only the present row, or an exposure's plain statistics."""

from collections.abc import Sequence

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor

from enose_host.data.features import statistics
from enose_host.data.recording import Array, Recording
from enose_host.tasks.quantity import references
from enose_host.tasks.quantity.job import Shape
from enose_host.training.averages import sample_rows

NAMES = ("PLS", "random forest", "training mean")
MOST_ROWS = 4000
MOST_COMPONENTS = 5


def table(recordings: Sequence[Recording], shape: Shape) -> tuple[Array, Array]:
    """Return the inputs and the reference values of each answer that has one."""
    known = np.concatenate([references.answers(one, shape) for one in recordings])
    if shape == "exposures":
        inputs = statistics(recordings)
    else:
        inputs = np.concatenate([one.values[sample_rows(one)] for one in recordings])
    used = np.isfinite(known).any(axis=1)
    return inputs[used], known[used]


def estimates(
    training: Sequence[Recording], test: Sequence[Recording], shape: Shape, seed: int
) -> dict[str, Array]:
    """Return each plain model's values as (answers, targets, 1). A row with a missing input gets none."""
    (inputs, known), asked = table(training, shape), table(test, shape)[0]
    found = {name: np.full((len(asked), known.shape[1], 1), np.nan) for name in NAMES}
    whole = np.isfinite(asked).all(axis=1)
    for target, values in enumerate(known.T):
        rows = np.flatnonzero(np.isfinite(values) & np.isfinite(inputs).all(axis=1))
        rows = rows[:: len(rows) // MOST_ROWS + 1]
        if (
            len(rows) < 3
            or not whole.any()
            or not (rank := np.linalg.matrix_rank(inputs[rows] - inputs[rows[0]]))
        ):
            continue
        forest = RandomForestRegressor(50, min_samples_leaf=2, max_features=0.33, random_state=seed)
        for name, model in zip(
            NAMES, (PLSRegression(min(MOST_COMPONENTS, rank)), forest, DummyRegressor()), strict=True
        ):
            found[name][whole, target, 0] = (
                model.fit(inputs[rows], values[rows]).predict(asked[whole]).ravel()
            )
    return found
