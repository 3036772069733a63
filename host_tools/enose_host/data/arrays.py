"""The type of a numpy array, and a median that loads quickly."""

from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]


def median(values: Array) -> float:
    """Return the median. `np.median` loads masked arrays, which slows the start of `predict`."""
    middle = [(len(values) - 1) // 2, len(values) // 2]
    return float(np.partition(values, middle)[middle].mean())
