"""Choosing the logarithm that turns a sensor's readings into levels."""

import numpy as np

from enose_host.data.recording import Array

KNEE = 0.03  # of a channel's usual size: a level is a logarithm above this, and linear below it
LEAST_SPREAD = 0.01  # of a level, so that a steady channel's noise does not count as much as a smell


def gains(values: Array) -> Array:
    """Return each column's gain in asinh(value x gain). One that reaches zero stays nearly linear."""
    size = np.nanmean(np.abs(values), axis=0)
    knees = np.where(np.nanmin(values, axis=0) > 0, KNEE * size, size + np.nanstd(values, axis=0))
    return (1 / np.where(knees > 0, knees, 1)).astype(np.float32)
