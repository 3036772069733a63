"""Labelled logs of processes with stages, and models that were trained on them once."""

from dataclasses import replace
from functools import cache

import numpy as np

import enose_host
from enose_host.data.recording import Recording
from enose_host.simulation.cure import BARN_PI, simulate

RIPENING = ("green", "turning", "ripe", "overripe")


@cache
def cure(number, layout="cycle"):
    return simulate(3, number, **BARN_PI | {"period_s": 300, "layout": layout}).labelled


@cache
def cure_model(layout="cycle"):
    return enose_host.train([cure(number, layout) for number in range(3)], recipe="stages", board="pico-w")


def ripening(seed, rows=400, hours=40):
    """Fruit under four sensors, with no phases and no climate. Each run has its own levels."""
    rng, share = np.random.default_rng(seed), np.linspace(0, 1, rows)
    gases = np.c_[share, share**2, -0.6 * share, np.sin(3 * share)]
    values = 20 * np.exp(gases + rng.normal(0, 0.03, 4) + rng.normal(0, 0.01, gases.shape))
    labels = np.array(RIPENING)[np.searchsorted([0.25, 0.5, 0.75], share)]
    return Recording(
        f"fruit{seed}", ("a", "b", "c", "d"), values, time_s=share * hours * 3600, row_labels=labels
    )


@cache
def ripening_model():
    return enose_host.train([ripening(0), ripening(1, hours=50)], recipe="stages")


def one_after_another(first, second, gap_h=0.1):
    arrays = {
        name: np.concatenate([getattr(first, name), getattr(second, name)])
        for name in ("values", "phase", "row_labels")
        if getattr(first, name) is not None
    }
    later_s = second.time_s - second.time_s[0] + first.time_s[-1] + gap_h * 3600
    return replace(first, time_s=np.r_[first.time_s, later_s], **arrays)


def lines(model, log):
    return list(model.lines([log]))


def stages(model, log):
    return np.array([line["stage"] or "" for line in lines(model, log)])


def share_right(model, log):
    return np.mean(stages(model, log) == log.row_labels)
