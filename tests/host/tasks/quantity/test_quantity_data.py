"""The shapes of data that a quantity model learns from, and its commands."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import enose_host
from enose.errors import EnoseError
from enose_host.api.fitting import Request
from enose_host.cli import build_app
from enose_host.data.recording import Recording
from enose_host.tasks.quantity import estimates, references, splits
from enose_host.training import recipes
from support import reports
from support.gas_logs import LAGS, answers, exposure, log, model
from support.micropython import last_json, ulab_command


def run(*arguments):
    return CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False).stdout


def prepared(data, **options):
    return Request(**options).prepare([data], [recipes.load("quantity")], whole=False)


def samples(count, seed):
    """A table that is sorted by its target, with dates in no order."""
    rng = np.random.default_rng(seed)
    days = np.sort(rng.integers(0, 12, count))
    dates = pd.Timestamp("2026-03-01") + pd.to_timedelta(rng.permutation(count), "D")
    found = {name: 50 + lag * days + rng.normal(0, 2, count) for name, lag in LAGS.items()}
    return pd.DataFrame({"date": dates.strftime("%Y-%m-%d"), **found, "stored": days})


def test_other_references_clocks_and_pressure_are_no_inputs():
    table, rng = log(rows=200), np.random.default_rng(0)
    noisy = {name: rng.normal(50, 1, 200) for name in ("temperature", "pressure", "ref_no2", "NOx(GT)")}
    found, job = prepared(table.assign(ticks=np.arange(200), **noisy), target="CO_PPM")
    assert found.channels == [*LAGS, "temperature"]
    assert (job.targets, job.shape, job.climate) == ({"CO_PPM": "PPM"}, "log", 1)
    assert prepared(table, target="co_ppm", channels="mq2", units="mg/m³")[1].targets == {"co_ppm": "mg/m³"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "quantity"}, "needs --target"),
        ({"target": "co_pmm"}, "did you mean 'co_ppm'"),
        ({"target": "co_ppm,CO_ppm"}, "different names"),
        ({"target": "co_ppm", "channels": "mq2,co_ppm"}, "both a target and one of --channels"),
        ({"target": "co_ppm", "units": "ppm,ppb"}, "2 units for 1 target"),
        ({"target": "co_ppm", "recipe": "auto"}, "--target is for a quantity model"),
        ({"target": "same"}, "is always 5"),
        ({"target": "rare"}, "has 2 reference values"),
    ],
)
def test_a_slip_is_refused_with_its_cause(options, message):
    table = log(rows=100).assign(same=5, rare=[1, 2] + [np.nan] * 98)
    with pytest.raises(EnoseError, match=message):
        enose_host.train(table, **options)


def test_a_table_of_samples_has_an_answer_for_each_row_in_any_order(tmp_path):
    trained, later = enose_host.train(samples(60, 0), target="stored"), samples(30, 1)
    later.to_csv(tmp_path / "later.csv", index=False)
    later[::-1].to_csv(tmp_path / "turned.csv", index=False)
    found = answers(trained, tmp_path / "later.csv", "stored")
    assert np.abs(found[0] - later.stored).mean() < 0.4
    assert np.array_equal(found, answers(trained, tmp_path / "turned.csv", "stored")[:, ::-1])


def test_a_count_that_spans_powers_of_ten_has_an_interval_in_proportion():
    table, later = (samples(80, seed).drop(columns="date") for seed in (0, 1))
    trained = enose_host.train(table.assign(stored=10 ** (2 + table.stored / 2)), target="stored")
    value, _, high = answers(trained, later, "stored")
    assert np.median(np.abs(np.log10(value) - 2 - later.stored / 2)) < 0.2 and np.all(high < 20 * value)


def test_a_sorted_table_without_times_is_no_log():
    assert prepared(samples(300, 0).drop(columns="date"), target="stored")[1].shape == "samples"
    assert prepared(log(rows=1200).drop(columns="time"), target="co_ppm")[1].shape == "log"


def test_exposures_in_folders_named_by_their_value_give_a_line_for_each_file(tmp_path):
    for seed, ppm in enumerate([10, 20, 40, 60, 80, 100] * 2):
        (tmp_path / f"data/{ppm}ppm").mkdir(parents=True, exist_ok=True)
        exposure(ppm, seed).drop(columns="co_ppm").to_csv(tmp_path / f"data/{ppm}ppm/{seed}.csv", index=False)
    exposure(50, 99).to_csv(new := tmp_path / "new.csv", index=False)
    made = run("train", tmp_path / "data", "--target", "CO", "--units", "ppm", "-o", tmp_path / "m.enose")
    assert "CO from 12 reference values by quantity" in made
    line = json.loads(run("predict", tmp_path / "m.enose", new, "--json"))
    value, low, high = line["quantities"]["CO"].values()
    assert line["file"] == str(new) and low < 50 < high and abs(value - 50) < 4
    assert f"CO {value} ppm ({low} to {high})" in run("predict", tmp_path / "m.enose", new)


def test_a_model_of_exposures_is_calibrated_and_runs_on_micropython(tmp_path):
    def sitting(values, gain=1):
        return [enose_host.read(exposure(ppm * gain, ppm).assign(co_ppm=ppm))[0] for ppm in values]

    trained = enose_host.train(sitting(range(10, 101, 10)), target="co_ppm")
    revised = enose_host.calibrate(trained, sitting([25, 55, 85], 0.7))
    before, after = (answers(one, sitting([70], 0.7))[0, 0] for one in (trained, revised))
    assert before == pytest.approx(49, abs=3) and after == pytest.approx(70, abs=4)
    revised.save(tmp_path / "model.enose")
    script = "from enose.model.file import load\nm = load('model.enose')\nm.runner().check(m.vectors)\n"
    assert last_json(ulab_command(script + "print(len(m.vectors))", tmp_path)) == 3


@pytest.mark.parametrize(
    ("sittings", "words", "count"),
    [
        (lambda: [samples(40, 0)], "the repeats of each value", 40),
        (lambda: [[exposure(ppm, ppm) for ppm in range(10, 90, 10)]], "the repeats of each value", 8),
        (lambda: [log(seed, 60) for seed in (0, 1)], "whole logs", 120),
    ],
)
def test_evaluate_tests_each_value_once(sittings, words, count):
    data = sittings()
    target = "stored" if "stored" in getattr(data[0], "columns", ()) else "co_ppm"
    found = enose_host.evaluate(*data, target=target)
    assert words in found.split and found.quantities[target]["values"] == count and found.figures


def test_predict_prints_a_column_for_each_value_and_bound(tmp_path):
    model().save(tmp_path / "m.enose")
    log(1, 20).to_csv(tmp_path / "log.csv", index=False)
    header, *lines = run("predict", tmp_path / "m.enose", tmp_path / "log.csv").splitlines()
    assert header.split("\t")[3:6] == ["co_ppm value", "co_ppm low", "co_ppm high"] and len(lines) == 20


def test_a_lab_value_between_two_sample_phases_counts_for_the_earlier_one():
    phase = np.array(["baseline", "sample", "sample", "rest", "baseline", "sample", "rest", "rest"])
    values = np.array([7, np.nan, np.nan, 3, np.nan, 5, np.nan, np.nan])
    cycled = Recording("log", ("a",), np.ones((8, 1)), phase=phase, other_numbers={"ppm": values})
    assert np.array_equal(references.answers(cycled, "log")[:, 0], [np.nan, 3, 5], equal_nan=True)


def test_folds_keep_a_log_a_stretch_of_time_or_a_value_together():
    values = np.tile(np.arange(4.0), 3)
    assert splits.folds(np.repeat([0, 1, 2], 4), values, "log").tolist() == [0] * 4 + [1] * 4 + [2] * 4
    assert splits.folds(np.zeros(12), values, "log").tolist() == np.repeat(range(4), 3).tolist()
    assert splits.folds(np.zeros(12), values, "samples").tolist() == values.tolist()


def test_a_withheld_row_counts_as_not_covered():
    found = np.array([[1, 0, 2], [4, 3.5, 5], [np.nan] * 3, [9, 8, 10]])
    scores = estimates.scores(found, np.array([2, 3, 5, np.nan]))
    expected = {"mae": 1, "rmse": 1, "r2": -3, "coverage": 1 / 3, "width": 1.75, "values": 3, "withheld": 1}
    assert scores == pytest.approx(expected)


def test_evaluate_tests_on_later_time_beside_plain_models(tmp_path):
    table = log(rows=600).rename(columns={"co_ppm": "<b>CO"})
    table.loc[table.index % 3 > 0, "<b>CO"] = np.nan
    found = enose_host.evaluate(table, target="<b>CO")
    errors = {row["name"]: row["mae"] for row in json.loads(json.dumps(found.scores))["methods"]}
    assert list(errors) == ["quantity", "PLS", "random forest", "training mean"]
    assert errors["quantity"] == min(errors.values()) and found.quantities["<b>CO"]["values"] == 80
    found.save_report(tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text()
    assert reports.readable_plots(text) >= 2 and "RMSE" in text and "<b>" not in text
    with pytest.raises(EnoseError, match="in the training data too"):
        enose_host.evaluate(table, test=table, target="<b>CO")
