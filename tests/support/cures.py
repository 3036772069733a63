"""Simulated cures, and curves trained on them."""

from dataclasses import replace
from functools import cache

import numpy as np

from enose_host.data.prediction import elapsed_ms, rows
from enose_host.simulation.cure import BARN_PI, simulate
from enose_host.tasks.curve.evaluation import odours
from enose_host.tasks.curve.job import CurveJob
from enose_host.training import recipes
from enose_host.training.train import train

RIGS = {
    "cycle": BARN_PI | {"period_s": 60},
    "continuous": {"layout": "continuous", "period_s": 120, "unit": "volts", "supply_v": 5, "sensors": 6},
    "samples": {"layout": "samples", "period_s": 30, "unit": "kohm", "sensors": 5},
}


@cache
def cure(layout="cycle", number=0):
    return simulate(0, number, **RIGS[layout])


def fit(logs, recipe="barn", interference_ms=6 * 3_600_000, notes=None, **settings):
    chosen = recipes.load(recipe).changed(**settings)
    job = CurveJob(interference_ms=interference_ms, say=([] if notes is None else notes).append)
    return train(logs if isinstance(logs, list) else [logs], chosen, job)


@cache
def model(layout="cycle", recipe="barn"):
    return fit(cure(layout).log, recipe)


def correlation(found, truth):
    known = ~np.isnan(found)
    return np.corrcoef(found[known], truth[known])[0, 1]


def follows(trained, later, log=None):
    """Its r with the true odour."""
    return correlation(odours(trained, log or later.log), later.odour)


def hours(log):
    return (log.time_s - log.time_s[0]) / 3600


def changed(log, rows, columns, change):
    """A copy of the log, with `change` made to some values or put in their place."""
    values = log.values.copy()
    values[rows, columns] = change(values[rows, columns]) if callable(change) else change
    return replace(log, values=values)


def node_rows(log):
    return list(rows(log, elapsed_ms(log, 0)))
