"""When the default recipe withholds a name, and what it does when a sensor fails."""

from dataclasses import replace

import numpy as np
import pytest

import enose_host
from enose_host import boards
from enose_host.data.prediction import Judge
from enose_host.simulation.recordings import simulate
from support import enose, smells


@pytest.fixture(scope="module")
def model():
    return enose_host.train(smells.exposures(6, baseline=10))


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    """Simulated: three smells to train on, and a later day with others and with clean air."""
    folder, board = tmp_path_factory.mktemp("days"), boards.load("pico-w")
    simulate(board, folder / "first", ["coffee", "lemon", "wine"], 4, 0)
    simulate(board, folder / "later", ["coffee", "lemon", "wine", "garlic", "fish", "smoke", "air"], 2, 2)
    return enose_host.read(folder / "first"), enose_host.read(folder / "later")


def test_on_a_later_day_trained_smells_are_named_and_others_are_not(days):
    model = enose_host.train(days[0])
    names = [result.label for result in model.predict(days[1])]
    assert names == [one.label if one.label in model.labels else None for one in days[1]]


def test_the_noise_of_short_steady_exposures_does_not_cost_names_on_a_later_day(tmp_path):
    board, labels = boards.load("barn-pi"), ["coffee", "lemon", "vinegar", "wine"]
    simulate(board, tmp_path / "first", labels, 9, 11)
    simulate(board, tmp_path / "later", labels, 5, 12)
    later = enose_host.read(tmp_path / "later")
    names = [result.label for result in enose_host.train(tmp_path / "first").predict(later)]
    assert sum(name == one.label for name, one in zip(names, later, strict=True)) >= 19


def test_classes_of_one_recording_beside_a_large_one_do_not_take_in_clean_air(days):
    rng, by_label = np.random.default_rng(0), {one.label: one for one in days[0]}
    coffees = [one for one in days[0] if one.label == "coffee"] * 15
    coffees = [replace(one, values=one.values * rng.normal(1, 0.001, one.values.shape)) for one in coffees]
    model = enose_host.train([*coffees, by_label["lemon"], by_label["wine"]])
    said = {one.label: result for one, result in zip(days[1], model.predict(days[1]), strict=True)}
    assert said["air"].status == "unknown" and said["air"].candidates == []
    assert [said[label].best for label in model.labels] == model.labels


def test_classes_that_smell_the_same_are_reported_and_get_a_shortlist(tmp_path):
    twins = [replace(one, label="lime") for one in smells.exposures(8, seed=1)[:8]]
    smells.save(smells.exposures(8) + twins, tmp_path / "data")
    assert "cannot keep these apart" in (done := enose("train", "data", "-o", "m", cwd=tmp_path)).stderr
    assert "lemon and lime" in done.stderr
    said = enose_host.load(tmp_path / "m").predict(smells.exposures(5, seed=2))
    assert [set(result.candidates) for result in said[:5]] == [{"lemon", "lime"}] * 5
    assert [result.label for result in said] == [None] * 5 + ["mint"] * 5 + ["smoke"] * 5
    (file,) = smells.save(smells.exposures(5, seed=2)[:1], tmp_path / "new")
    line = enose("predict", "m", file, cwd=tmp_path).stdout
    assert (
        f"undecided, {' or '.join(said[0].candidates)}" in line and "cannot keep these classes apart" in line
    )
    findings = enose_host.evaluate(tmp_path / "data")
    assert "Cannot keep apart: lemon and lime" in " ".join(str(findings).split())


def test_classes_that_only_a_small_gain_parts_are_reported_and_not_named_after_drift():
    def steady(label, level, seed):
        rows = np.random.default_rng(seed).normal(np.multiply(level, (5, 6, 7, 8)), 0.005, (8, 4))
        return [replace(smells.exposures(1)[0], values=row[None], label=label) for row in rows]

    model = enose_host.train(steady("gin", 1, 0) + steady("rum", 1.03, 1) + steady("tea", 3, 2))
    assert "the rig may not keep these apart on another day: gin and rum" in model.notes
    drifted = model.predict(steady("gin", (1.08, 1.01, 1.05, 1.1), 3))
    assert {(result.label, *sorted(result.candidates)) for result in drifted} == {(None, "gin", "rum")}


def dropped(first_row, value, channels=(1,)):
    recordings = smells.exposures(4, seed=1, baseline=10)
    for one in recordings:
        one.values[first_row:, channels] = value
    return recordings


@pytest.mark.parametrize("first_row", [0, 10, 20])
def test_a_sensor_that_drops_out_is_left_out_and_the_smell_is_still_named(model, first_row):
    recordings = dropped(first_row, np.nan)
    said = model.predict(recordings)
    assert [result.label for result in said] == [one.label for one in recordings]
    assert {tuple(result.failed) for result in said} == {("s2",)}


def test_a_sensor_that_falls_to_zero_costs_the_name_but_not_the_best_class(model):
    recordings = dropped(20, 0.0)
    said = model.predict(recordings)
    assert [result.best for result in said] == [one.label for one in recordings]
    assert {result.reason for result in said} == {"A sensor reads far outside its training."}


def test_with_half_of_the_sensors_gone_there_is_no_name(model):
    assert {one.reason for one in model.predict(dropped(20, np.nan, (0, 1)))} == {
        "Too many sensors have failed."
    }


def test_a_short_gap_costs_no_sensor_and_a_single_row_needs_no_complete_one(model):
    (gappy, *_) = smells.exposures(1, seed=1, baseline=10)
    gappy.values[[0, 1, 15, 16, 17, 40], 2] = np.nan
    assert Judge(model)(gappy).keys() == Judge(model)(smells.exposures(1, baseline=10)[0]).keys()
    last_rows = [one.take(slice(-1, None)) for one in smells.exposures(6)]
    result = Judge(enose_host.train(last_rows))(
        replace(last_rows[0], values=last_rows[0].values * (1, 1, np.nan, 1))
    )
    assert (result["best"], result["failed"]) == ("lemon", ["s3"])
