"""Bad logs at training, and failures and restarts in mid-cure."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.errors import EnoseError
from enose_host.api.models import TrainedModel
from enose_host.data.prediction import follow
from enose_host.simulation.cure import BARN_PI, simulate
from enose_host.tasks.curve.evaluation import odours
from support.cures import RIGS, changed, correlation, cure, fit, follows, hours, model, node_rows

RECIPES = ["barn", "paper-barn"]
GAS = slice(0, -3)


def said(trained, log, after_h=0):
    return [line for line in follow(trained, log) if line["phase"] == "sample" and line["hours"] > after_h]


@pytest.mark.parametrize("recipe", RECIPES)
def test_logs_that_cannot_be_fitted_are_refused_by_name(recipe):
    log = cure().log
    backwards = replace(log, time_s=log.time_s - 3600 * (np.arange(len(log.values)) >= 500))
    for bad, message in [
        (changed(log, slice(None), 1, 2.5), "tgs813 is constant, at 2.5"),
        (changed(log, slice(None), -2, np.nan), "humidity has a value in 0 of"),
        (log.take(slice(600)), "too short to fit: it has 100 sample rows over 10h"),
        (log.take(slice(1)), "too short to fit"),
        (log.take(log.phase != "sample"), "it has 0 sample rows"),
        (log.select(log.channels[-3:]), "1 to 64 gas channels, not 0"),
        (backwards, "time runs backwards by 59min at data row 501"),
    ]:
        with pytest.raises(EnoseError, match=message):
            fit(bad, recipe)
    with pytest.raises(EnoseError, match="time runs backwards"):
        next(follow(model("cycle", recipe), backwards))
    for interference_ms in (0, 300_000):
        with pytest.raises(EnoseError, match="check --interference-every"):
            fit(log, recipe, interference_ms)


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_constant_climate_column_is_reported_and_passed_over(recipe):
    notes, later = [], cure("cycle", 1)
    trained = fit(changed(cure().log, slice(None), -1, 1000), recipe, notes=notes)
    assert notes == ["pressure is constant, at 1000, so the curve is not corrected for it"]
    assert follows(trained, later) > follows(model("cycle", recipe), later) - 0.1


def test_an_undeclared_code_for_no_reading_is_found():
    notes = []
    trained = fit(changed(cure().log, slice(3000, 3600), slice(None), -200), notes=notes)
    assert "tgs826 is -200 in 600 rows, which are taken as missing" in notes
    assert follows(trained, cure("cycle", 1)) > 0.96


def test_a_negative_code_is_found_in_a_channel_that_spans_more_than_it():
    notes, wide = [], changed(cure().log, slice(None), 0, lambda values: (values - values.min()) * 30 + 2)
    fit(changed(wide, slice(3000, 3600), 0, -200), notes=notes)
    assert "tgs826 is -200 in 600 rows, which are taken as missing" in notes


@pytest.mark.parametrize("layout", ["cycle", "continuous"])
@pytest.mark.parametrize("fault", [np.nan, lambda values: values[0], lambda values: values / 1000])
def test_a_failed_sensor_is_named_and_leaves_no_step(layout, fault):
    later = cure(layout, 1)
    log = changed(later.log, hours(later.log) > 60, 2, fault)
    assert {(line["quality"], *line["failed"]) for line in said(model(layout), log, 63)} == {
        ("degraded", "tgs822")
    }
    whole = odours(model(layout), later.log)
    assert np.nanmax(np.abs(odours(model(layout), log) - whole)[hours(log) < 66]) < 0.15
    assert follows(model(layout), later, log) > 0.96


@pytest.mark.parametrize("layout", ["cycle", "continuous"])
def test_a_sensor_that_dies_to_plausible_noise_is_named_until_it_is_mended(layout):
    def dead(values):
        return np.median(values) * np.random.default_rng(0).normal(1, 0.01, len(values))

    later = cure(layout, 1)
    log = changed(later.log, (hours(later.log) > 50) & (hours(later.log) < 110), 2, dead)
    named = [(line["hours"], line["failed"]) for line in said(model(layout), log)]
    assert all(failed == ["tgs822"] for at_h, failed in named if 80 < at_h < 110)
    assert not any(failed for at_h, failed in named if not 50 < at_h < 140)


@pytest.mark.parametrize(("rig", "fixed"), [(368, {"layout": "samples", "period_s": 300}), (310, {})])
def test_smoke_that_was_not_declared_makes_no_sound_sensor_failed_or_changed(rig, fixed):
    first, later = (simulate(rig, number, **fixed).log for number in (0, 1))
    assert not any(
        line["failed"] or line["changed"] for line in said(fit(first, interference_ms=None), later)
    )


def test_the_unsettled_rows_of_an_exposure_make_no_sensor_dead():
    log = simulate(0, **BARN_PI).log
    assert not any(line["failed"] for line in said(fit(log, interference_ms=None), log))


def advised_h(log, interference_ms=None):
    notes = []
    fit(log, interference_ms=interference_ms, notes=notes)
    return [int(found) for found in re.findall(r"--interference-every (\d+)h", " ".join(notes))]


@pytest.mark.parametrize("layout", RIGS)
@pytest.mark.parametrize("every_h", [3, 7])
def test_smoke_that_was_not_declared_is_named_with_its_rhythm(layout, every_h):
    log = simulate(0, feed_every_h=every_h, **RIGS[layout]).log
    assert advised_h(log) == [pytest.approx(every_h, abs=1)]


@pytest.mark.parametrize("layout", RIGS)
def test_declared_smoke_a_calm_cure_and_noise_get_no_advice(layout):
    assert advised_h(cure(layout).log, 6 * 3_600_000) == []
    calm = simulate(0, smoke_peak=0, **RIGS[layout]).log
    assert advised_h(calm) == []
    noise = np.random.default_rng(0).normal(1, 0.02, calm.values[:, GAS].shape)
    assert advised_h(changed(calm, slice(None), GAS, lambda values: values.mean(axis=0) * noise)) == []


def test_a_sound_sensor_that_smells_more_is_a_changed_smell_until_that_ends():
    log = cure("cycle", 1).log
    rotten = changed(log, (abs(hours(log) - 80) < 20) & (log.phase == "sample"), 0, lambda kohm: kohm / 5)
    found = said(model(), rotten)
    assert not any(line["failed"] for line in found)
    assert all(line["changed_channels"] == ["tgs826"] for line in found if 63 < line["hours"] < 100)
    assert not any(line["changed"] for line in found if not 60 < line["hours"] < 105)
    during = abs(hours(log) - 90) < 10
    assert np.nanmean(odours(model(), rotten)[during] / odours(model(), log)[during]) > 1.4


def test_a_sensor_that_the_others_outvote_without_baselines_is_named():
    later = cure("continuous", 1)
    log = changed(later.log, hours(later.log) > 60, 0, lambda volts: volts * 4)
    assert np.mean([line["failed"] == ["tgs826"] for line in said(model("continuous"), log, 62)][:60]) > 0.9


@pytest.mark.parametrize(("celsius", "key"), [(110, "changed_channels"), (850, "failed"), (-127, "failed")])
def test_an_overheated_barn_is_no_failed_thermometer(celsius, key):
    log = cure("cycle", 1).log.take(slice(3000))
    lines = TrainedModel(model().data).lines([changed(log, hours(log) > 10, -3, celsius)])
    last = [line for line in lines if line["phase"] == "sample"][-1]
    assert last["failed"] + last["changed_channels"] == last[key] == ["temperature"]
    assert key == "failed" or (last["quality"] == "degraded" and last["odour"] is not None)


@pytest.mark.parametrize(
    ("recipe", "columns", "names"),
    [("barn", slice(0, 8), 8), ("barn", slice(-2, -1), 1), ("paper-barn", slice(0, 1), 1)],
)
def test_the_curve_is_withheld_while_it_lacks_what_it_needs(recipe, columns, names):
    log = cure("cycle", 1).log.take(slice(6000))
    found = said(model("cycle", recipe), changed(log, (hours(log) > 40) & (hours(log) < 60), columns, np.nan))
    during = [line for line in found if 45 < line["hours"] < 60]
    assert {(line["odour"], line["quality"], len(line["failed"])) for line in during} == {
        (None, "withheld", names)
    }
    assert found[-1]["quality"] == "good"


def test_a_climate_column_that_hardly_matters_only_degrades_the_curve():
    later = cure("cycle", 1)
    log = changed(later.log, slice(None), -1, np.nan)
    assert {(line["quality"], *line["failed"]) for line in said(model(), log, 1)} == {
        ("degraded", "pressure")
    }
    assert follows(model(), later, log) > 0.96


def test_a_night_at_full_humidity_is_no_fault():
    log = cure("cycle", 1).log.take(slice(3000))
    log = changed(log, (hours(log) > 20) & (hours(log) < 30), -2, 100)
    assert not any("humidity" in line["failed"] for line in said(model(), log))


def test_a_rig_that_stops_taking_baselines_is_degraded():
    later = cure("cycle", 1)
    assert {line["quality"] for line in said(model(), later.log.take(later.log.phase != "baseline"), 1)} == {
        "degraded"
    }


@pytest.mark.parametrize("layout", ["cycle", "continuous"])
def test_an_open_door_is_sat_out(layout):
    later = cure(layout, 1)
    during = (hours(later.log) > 60) & (hours(later.log) < 63)
    during &= True if later.log.phase is None else later.log.phase == "sample"
    log = changed(later.log, during, GAS, lambda values: values * (2 if layout == "cycle" else 0.6))
    assert follows(model(layout), later, log) > follows(model(layout), later) - 0.01


@pytest.mark.parametrize("factor", [0.6, 1.25])
def test_the_curve_finds_a_lasting_new_level(factor):
    log, trained = cure("continuous", 1).log, model("continuous")
    stepped, always = (changed(log, hours(log) >= at, GAS, lambda values: values * factor) for at in (40, 0))
    late = hours(log) > 75
    np.testing.assert_allclose(
        odours(trained, stepped)[late], odours(trained, always)[late], rtol=0.1, atol=0.1
    )


@pytest.mark.parametrize("layout", ["cycle", "continuous"])
def test_smoke_is_flagged_while_it_is_there(layout):
    later = cure(layout, 1)
    found = [(line["smoke"], later.smoke[line["row"] - 1]) for line in said(model(layout), later.log)]
    assert np.mean([flag for flag, smoke in found if smoke > 1]) > 0.8
    assert np.mean([flag for flag, smoke in found if smoke < 0.05]) < 0.03


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_curve_carries_on_after_a_restart(recipe):
    trained, rows = model("cycle", recipe), node_rows(cure("cycle", 1).log)[:6000]
    unbroken, stop, start = trained.runner(), 3040, 3060
    for row in rows[:stop]:
        unbroken.push(*row)
    restored, fresh = trained.runner(), trained.runner()
    restored.restore(json.loads(json.dumps(unbroken.state(), allow_nan=False)))
    expected = [result for row in rows[stop:] if (result := unbroken.push(*row))]

    def carry_on(curve):
        results = [curve.push(values, phase, at_ms - rows[start][2]) for values, phase, at_ms in rows[start:]]
        return [result for result in results if result]

    found = carry_on(restored)
    assert found[0]["quality"] == "settling" and found[-1]["quality"] == "good"
    assert max(abs(a["odour"] - b["odour"]) for a, b in zip(found, expected, strict=True)) < 0.05
    assert abs((carry_on(fresh)[0]["odour"] or 0) - expected[0]["odour"]) > 0.2


def test_a_state_that_does_not_fit_the_stages_is_passed_over():
    other, curve = model("continuous").runner(), model().runner()
    for row in node_rows(cure("continuous").log)[:100]:
        other.push(*row)
    for state in ([], other.state()[:2], [kept + [0] for kept in other.state()]):
        curve.restore(state)
        assert curve.state() == model().runner().state() and curve.first_step_ms == 0


VALUES = st.none() | st.floats() | st.floats(0.5, 100) | st.just(1000.0)
PHASES = st.sampled_from(["warmup", "baseline", "sample", "sample", "sample", "purge"])
STEPS_MS = st.sampled_from([0, 1, 60_000, 3_600_000, 10**12])


@given(
    st.sampled_from(RECIPES),
    st.lists(st.tuples(st.lists(VALUES, min_size=12, max_size=12), PHASES, STEPS_MS)),
)
def test_no_rows_give_a_result_or_a_state_that_is_not_json(recipe, rows):
    curve, at_ms = model("cycle", recipe).runner(), 0
    for values, phase, step_ms in rows:
        at_ms += step_ms
        json.dumps([curve.push(values, phase, at_ms), curve.state()], allow_nan=False)


def test_a_wrong_answer_fails_the_test_vector():
    for recipe in RECIPES:
        trained = model("cycle", recipe)
        vector = trained.vectors[0]
        trained.runner().check([vector])
        with pytest.raises(EnoseError, match="wrong answer"):
            trained.runner().check([vector | {"rows": vector["rows"] * np.r_[[0.8] * 9, 1, 1, 1]}])


def test_a_cycle_without_a_phase_column_is_noticed():
    notes, later = [], cure("cycle", 1)
    trained = fit(replace(cure().log, phase=None), notes=notes)
    assert "the readings repeat every 1h" in notes[0]
    assert correlation(odours(trained, replace(later.log, phase=None)), later.odour) > 0.9
