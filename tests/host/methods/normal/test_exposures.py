"""What `normal` says of separate exposures."""

from dataclasses import replace

import numpy as np
import pytest

import enose_host
from enose_host.data.recording import Recording
from enose_host.tasks.normal.inputs import are_exposures

CHANNELS = ("a", "b", "c", "d")


def sniff(seed, smell=(1, 1, 1, 1), air=1.0, rows=40):
    """An exposure whose strength varies from one to the next, after a baseline."""
    rng = np.random.default_rng(seed)
    sample = np.arange(rows) >= 10
    response = np.outer(sample, np.multiply([1, 2, 0.5, 3], smell) * rng.lognormal(0, 0.1))
    values = air * 20 * (1 + response) * rng.lognormal(0, 0.02, response.shape)
    return Recording(f"{seed}.csv", CHANNELS, values, phase=np.where(sample, "sample", "baseline"))


def fit(references, **options):
    return enose_host.train(references, recipe="normal", **options)


def test_a_batch_is_compared_with_the_references_whatever_the_clean_air():
    model = fit([sniff(seed) for seed in range(12)])
    good = model.predict([sniff(seed, air=1.3) for seed in range(20, 60)])
    bad = model.predict([sniff(seed, (1, 1, 1.6, 1)) for seed in range(20, 40)])
    assert model.follows == "exposures" and np.mean([one.unusual for one in good]) <= 0.1
    assert {(one.unusual, one.channels[0], one.score > 1) for one in bad} == {(True, "c", True)}
    assert model.predict([sniff(0).without_baseline()])[0].unusual is None


def test_one_reference_gets_a_guessed_spread_and_a_note():
    model = fit([sniff(0)])
    assert "the limit is 10%" in model.notes[-1]
    assert [one.unusual for one in model.predict([sniff(1), sniff(2, (2, 1, 1, 1))])] == [False, True]


def test_an_exposure_is_judged_without_a_missing_sensor_and_is_never_too_far_off():
    model = fit([sniff(seed) for seed in range(12)])
    lacking = [
        replace(one, values=one.values * [1, np.nan, 1, 1]) for one in (sniff(20), sniff(21, (1, 1, 2, 1)))
    ]
    assert [(one.unusual, one.failed) for one in model.predict(lacking)] == [(False, ["b"]), (True, ["b"])]
    bare = fit([sniff(seed).without_baseline() for seed in range(12)])
    assert bare.predict([sniff(20, air=1000).without_baseline()])[0].unusual


def test_files_without_times_are_logs_when_named_one_by_one(tmp_path):
    for seed in range(3):
        np.savetxt(
            tmp_path / f"{seed}.csv", sniff(seed, rows=300).exposure, "%g", ",", header="a,b,c,d", comments=""
        )
    assert enose_host.train(*tmp_path.iterdir(), recipe="normal").follows == "log"
    assert enose_host.train(tmp_path, recipe="normal").follows == "exposures"


def test_many_features_fit_a_pico():
    rng = np.random.default_rng(0)
    names, mixing = tuple(f"f{number}" for number in range(128)), rng.normal(0, 0.03, (40, 128))
    rows = [Recording(str(n), names, 9 * np.exp(rng.normal(size=(1, 40)) @ mixing)) for n in range(90)]
    small, whole = fit(rows[:60], board="pico-w"), fit(rows[:60])
    assert len(small.data) < len(whole.data)
    assert np.mean([one.unusual for one in small.predict(rows[60:])]) < 0.2
    assert small.predict([replace(rows[70], values=rows[70].values * rng.lognormal(0, 0.5, 128))])[0].unusual


@pytest.mark.parametrize(
    ("count", "in_folder", "rows", "period_s", "expected"),
    [
        (5, True, 600, None, True),
        (5, True, 600, 1, True),
        (5, False, 600, 1, True),
        (5, False, 8, None, True),
        (5, False, 300, 60, False),
        (2, False, 300, None, False),
        (7, True, 2880, 30, False),
        (1, False, 600, 1, False),
    ],
)
def test_logs_are_told_from_exposures(count, in_folder, rows, period_s, expected):
    time_s = period_s and period_s * np.arange(rows, dtype=float)
    files = [
        Recording(
            f"{n}.csv", CHANNELS, np.ones((rows, 4)), sitting="" if in_folder else str(n), time_s=time_s
        )
        for n in range(count)
    ]
    assert are_exposures(files, "auto") == expected
    assert are_exposures(files, "exposures") and not are_exposures(files, "log")
