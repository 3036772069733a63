"""`paper-barn` beside scipy and scikit-learn, run directly."""

import numpy as np
import pytest
from scipy import signal
from sklearn.decomposition import PCA, FastICA
from sklearn.linear_model import LinearRegression

from enose.errors import EnoseError
from enose.model.stages.lowpass import filtered
from enose_host.methods.paper_barn.fitting import filter_sections
from enose_host.tasks.curve.evaluation import odours
from enose_host.tasks.curve.job import CurveJob
from enose_host.training import recipes
from enose_host.training.train import train
from support.cures import changed, correlation, cure, fit, model


def joined(log):
    """An hour is 15 baseline rows, then 10 sample rows. The baseline is the mean of its second half."""
    cycles = log.values.reshape(168, 60, 12)
    rows = cycles[:, 15:25].copy()
    rows[:, :, :9] -= cycles[:, 7:15, :9].mean(axis=1, keepdims=True)
    return rows.reshape(-1, 12)


def low_pass(rows, cut_off):
    sos = signal.butter(3, cut_off, fs=1, output="sos")
    return signal.sosfilt(sos, rows, axis=0, zi=signal.sosfilt_zi(sos)[:, :, None] * rows[0])[0]


def test_it_agrees_with_the_libraries():
    first, second = joined(cure().log), joined(cure("cycle", 1).log)
    smooth, later = (low_pass((rows - first.mean(0)) / first.std(0), 0.02) for rows in (first, second))
    pca = PCA(2).fit(smooth)
    ica = FastICA(tol=1e-10, max_iter=2000, random_state=5).fit(pca.transform(smooth))
    sources = ica.transform(pca.transform(smooth))
    cmc = [LinearRegression().fit(smooth[:, 9:], s).score(smooth[:, 9:], s) ** 0.5 for s in sources.T]
    expected = low_pass(ica.transform(pca.transform(later)), 1 / 120)[:, np.argmin(cmc)]  # 12 h of 10 rows

    trained = model("cycle", "paper-barn")
    found = odours(trained, cure("cycle", 1).log)
    found = found[~np.isnan(found)]
    np.testing.assert_allclose(found, expected * np.sign(correlation(found, expected)), atol=0.01)
    np.testing.assert_allclose(trained.about()["cmc"]["ICA"], sorted(cmc), atol=1e-3)


def test_neither_the_seed_nor_the_unit_flips_the_curve():
    later = cure("cycle", 1)
    usual = odours(model("cycle", "paper-barn"), later.log)
    assert correlation(usual, later.odour) > 0.5
    for seed in (1, 2, 3):
        again = train(
            [cure().log], recipes.load("paper-barn"), CurveJob(interference_ms=21_600_000, seed=seed)
        )
        np.testing.assert_allclose(odours(again, later.log), usual, atol=0.01)
    rising = [changed(c.log, slice(None), slice(0, 9), lambda kohm: 200 - kohm) for c in (cure(), later)]
    np.testing.assert_allclose(odours(fit(rising[0], "paper-barn"), rising[1]), usual, atol=0.01)


def run_filter(values, parts):
    memory, found = [], []
    for value in values:
        value, memory = filtered(value, parts, memory)
        found.append(value)
    return np.array(found)


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_the_sections_are_butterworths_and_start_without_a_transient(order):
    values = np.r_[np.full(50, 7.0), np.random.default_rng(0).normal(7, 1, 500)]
    expected = 7 + signal.sosfilt(signal.butter(order, 0.02, fs=1, output="sos"), values - 7)
    found = run_filter(values, filter_sections(order, 0.02))
    assert (found[:50] == 7).all()
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_very_slow_filter_survives_float32_where_the_direct_form_does_not():
    cut_off = 1 / 36_000  # ten hours, at a row a second
    values = np.r_[0, 1 + np.sin(np.arange(60_000) / 9000)].astype("f4")
    sos = signal.butter(3, cut_off, fs=1, output="sos")
    exact = signal.sosfilt(sos, values.astype(float))
    found = run_filter(values, np.array(filter_sections(3, cut_off), "f4"))
    assert found.dtype == "f4" and np.abs(found - exact).max() < 0.002
    assert np.abs(signal.sosfilt(sos.astype("f4"), values) - exact).max() > 0.1


def test_ica_that_does_not_converge_is_an_error():
    with pytest.raises(EnoseError, match="ICA did not converge in 1 iterations"):
        fit(cure().log, "paper-barn", ica_iterations=1)


def test_more_components_than_the_channels_hold_is_an_error():
    with pytest.raises(EnoseError, match="ICA needs 13 components"):
        fit(cure().log, "paper-barn", components=13)
