"""Simulated look-alike smells, and factor maps of them."""

from dataclasses import replace

import numpy as np

from enose_host.data.prediction import Judge
from enose_host.data.recording import Recording
from enose_host.training import recipes
from enose_host.training.job import Job
from enose_host.training.train import train
from support import smells

RECIPE = recipes.load("factor-map")
# Sizes and time constants. The first two settle alike, and the second sensor rises or falls.
BLENDS = {
    "fast": ((0.8, -0.5, 0.4, -0.6), (6, 6, 9, 9)),
    "slow": ((0.8, -0.5, 0.4, -0.6), (6, 12, 9, 16)),
    "sweet": ((0.6, 0.3, 0.6, -0.5), (6, 6, 9, 9)),
}
STRANGER = ((0.3, -0.9, 0.9, -0.1), (6, 6, 9, 9))


def sniff(label, rng, lead=None, rows=None, baseline=False, day=1.0):
    sizes, lags = BLENDS.get(label, STRANGER)
    lead = rng.integers(10, 40) if lead is None else lead
    since = np.maximum(np.arange(lead + (rows or rng.integers(100, 140))) - lead, 0)[:, None]
    logs = rng.normal(1, 0.05) * np.array(sizes) * (1 - np.exp(-since / np.array(lags)))
    values = day * np.array([5, 300, 2e4, 40]) * np.exp(logs + rng.normal(0, 0.02, 4))
    values *= rng.normal(1, 0.004, values.shape)
    phase = np.where(np.arange(len(values)) < 8, "baseline", "sample") if baseline else None
    return Recording(label, smells.CHANNELS, values, label, "day", phase=phase)


def sniffs(labels=BLENDS, each=8, seed=0, **options):
    rng = np.random.default_rng(seed)
    return [sniff(label, rng, **options) for label in labels for _ in range(each)]


def fit(recordings, job=None, **settings):
    return train(recordings, RECIPE.changed(**settings), job or Job())


def share(model, recordings, key="label", wanted=None):
    judge = Judge(model)
    return np.mean([judge(one)[key] == (wanted or one.label) for one in recordings])


AWKWARD = {
    "one row": lambda one: one.take(slice(-1, None)),
    "three rows": lambda one: one.take(np.array([0, 60, -1])),
    "across zero": lambda one: replace(one, values=one.values - [7, 300, 2.5e4, 30]),
    "negative": lambda one: replace(one, values=-one.values),
    "stuck sensors": lambda one: replace(one, values=one.values * [0, 1, 1, 0] + [0, 0, 0, 7]),
    "one sensor": lambda one: one.select(["s2"]),
    "coarse": lambda one: replace(one, values=np.round(one.values / [5, 300, 2e4, 40] * 4)),
    "no noise": lambda one: replace(one, values=np.full((30, 4), float(len(one.label)))),
}
