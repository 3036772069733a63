"""Simulated cures, some of which go wrong, and the models of usual air that are trained on them."""

from functools import cache

import numpy as np

import enose_host
from enose_host.simulation.cure import BARN_PI, simulate

RIGS = {
    "cycle": BARN_PI | {"period_s": 150},
    "continuous": {"layout": "continuous", "period_s": 300, "unit": "volts", "sensors": 6},
}


@cache
def cure(layout="cycle", number=0, fault=None):
    return simulate(0, number, fault=fault, **RIGS[layout])


def fit(*logs, **options):
    return enose_host.train(*([log] for log in logs), recipe="normal", **options)


@cache
def model(layout="cycle"):
    return fit(cure(layout).log)


def answered(trained, log):
    """The lines that have an answer."""
    return [line for line in trained.lines([log]) if line["unusual"] is not None]


def unusual_rows(trained, log):
    """The rows that have an answer, and whether each is unusual."""
    lines = answered(trained, log)
    return np.array([line["row"] - 1 for line in lines]), np.array([line["unusual"] for line in lines])
