"""Simulated slow sensors in a gas of known concentration."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import enose_host

LAGS = {"mq2": 6, "mq4": 10, "mq7": 16}


def sensors(ppm, rng):
    """Each one follows a root of the concentration, with its own lag in rows."""
    return {
        name: 20 + lag * lfilter([1 / lag], [1, 1 / lag - 1], np.sqrt(ppm)) + rng.normal(0, 0.1, len(ppm))
        for name, lag in LAGS.items()
    }


def log(seed=0, rows=900, most=100):
    """A row every 10 s. The concentration steps every 20 rows."""
    rng = np.random.default_rng(seed)
    ppm = np.repeat(rng.uniform(0, most, rows // 20), 20).round(1)
    return pd.DataFrame({"time": 10 * np.arange(rows), **sensors(ppm, rng), "co_ppm": ppm})


def exposure(ppm, seed):
    phase = ["baseline"] * 6 + ["sample"] * 20
    found = sensors(np.r_[np.zeros(6), np.full(20, ppm)], np.random.default_rng(seed))
    return pd.DataFrame({"time": np.arange(26), "phase": phase, **found, "co_ppm": ppm})


@cache
def model():
    """It fits a Pico W, and has one reference value for every third row."""
    table = log()
    table.loc[table.index % 3 > 0, "co_ppm"] = np.nan
    return enose_host.train(table, target="co_ppm", board="pico-w")


def answers(trained, data, target="co_ppm"):
    """The value, low and high of each result."""
    return np.array([list(one.quantities[target].values()) for one in trained.predict(data)], float).T
