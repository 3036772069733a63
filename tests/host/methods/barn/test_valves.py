"""Rigs with a valve: smoky baselines, short peaks, and cycles that the log does not mark."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from enose_host.data.recording import Recording
from enose_host.tasks.curve.evaluation import odours
from support.cures import correlation, fit

HOURS = np.arange(120 * 60) / 60
PHASES = np.repeat(["baseline", "sample", "purge", "rest"], [15, 10, 15, 20])[np.arange(len(HOURS)) % 60]
OPEN = PHASES == "sample"
SLOW = 1 + 0.6 * np.sin(HOURS / 11)
PEAKY = SLOW + 1.5 * (HOURS // 1 % 13 == 6)
SMOKE = 4 * np.exp(-((HOURS + 1) % 4.7) / 0.6)


def rig_log(gas, warming=0.0, per_degree=0.01, per_percent=0.005, phases=True):
    """Five dividers that take a minute to follow `gas`, a row a minute."""
    rng = np.random.default_rng(0)
    celsius = 25 + 5 * np.sin(2 * np.pi * HOURS / 24) + warming
    percent = 60 + np.convolve(rng.normal(0, 0.5, len(HOURS)), np.ones(60), "same")
    weather = np.outer(celsius - 25, per_degree) + np.outer(percent - 60, per_percent)
    felt = np.outer(lfilter([0.6], [1, -0.4], gas), [3, 6, 4, 2, 3])
    ratio = 0.2 * (1 + felt) ** 0.7 * np.exp(weather) * rng.lognormal(0, 0.003, felt.shape)
    values = np.column_stack([5 * ratio / (1 + ratio), celsius, percent, rng.normal(1000, 0.1, len(HOURS))])
    names = (*"abcde", "temperature", "humidity", "pressure")
    return Recording("log", names, values, time_s=HOURS * 3600, phase=PHASES if phases else None)


def follows(log, odour, rows=OPEN, interference_ms=None):
    return correlation(odours(fit(log, interference_ms=interference_ms), log)[rows], odour[rows])


@pytest.mark.parametrize("phases", [True, False])
@pytest.mark.parametrize("leak", [0.3, 1])
def test_smoke_that_gets_into_the_baselines(leak, phases):
    log = rig_log(SLOW * OPEN + SMOKE * np.where(OPEN, 1, leak), phases=phases)
    assert follows(log, SLOW, interference_ms=5 * 3_600_000) > 0.95


def test_a_peak_shows_from_the_first_rows_of_its_exposure():
    assert follows(rig_log(PEAKY * OPEN), PEAKY) > 0.99


def test_an_unmarked_valve_is_looked_past_without_a_furnace_too():
    assert follows(rig_log(SLOW * OPEN, phases=False), SLOW, slice(None)) > 0.97
    assert follows(rig_log(PEAKY * OPEN, phases=False), PEAKY) > 0.9


def test_a_thermostats_ripple_is_no_valve():
    log = rig_log(SLOW, warming=3 * np.sin(4 * np.pi * HOURS), per_degree=0.02, phases=False)
    assert follows(log, SLOW) > 0.98


def test_warm_samples_that_read_under_their_baselines_do_not_turn_the_curve_over():
    assert follows(rig_log(0.1 * SLOW * OPEN, warming=15 * OPEN, per_degree=-0.03), SLOW) > 0.9


def test_sensors_that_disagree_about_water_do_not_turn_the_curve_over():
    log = rig_log(SLOW, per_percent=[-0.01, -0.01, -0.01, 0.003, 0.003])
    assert follows(replace(log, phase=None), SLOW) > 0.98


def test_an_unmarked_valve_is_found_though_warm_samples_explain_its_usual_swing():
    uneven = 1 + 3 * (HOURS // 1 % 3 == 0)
    notes = []
    fit(rig_log(uneven * OPEN, warming=10 * lfilter([0.6], [1, -0.4], OPEN), phases=False), notes=notes)
    assert "the readings repeat every 1h" in notes[0]
