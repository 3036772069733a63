"""What `barn` learns, and from which kinds of log."""

from dataclasses import replace

import numpy as np
import pytest

from enose_host.data.prediction import follow
from enose_host.data.recording import Recording
from enose_host.simulation.cure import simulate
from enose_host.tasks.curve.evaluation import odours
from support.cures import RIGS, changed, correlation, cure, fit, follows, hours, model

GAS = slice(0, -3)


def test_it_follows_the_next_cure_of_many_rigs_far_better_than_the_paper():
    scores = []
    for rig in range(500, 508):
        first, second = (simulate(rig, number, period_s=120) for number in (0, 1))
        models = [fit(first.log, recipe, first.interference_ms) for recipe in ("barn", "paper-barn")]
        scores.append([follows(one, second) for one in models])
    barn, paper = np.mean(scores, axis=0)
    assert barn > 0.95 and 1 - barn < (1 - paper) / 4


@pytest.mark.parametrize("layout", RIGS)
def test_it_takes_each_layout_and_has_an_odour_on_sample_rows_only(layout):
    later = cure(layout, 1)
    found = odours(model(layout), later.log)
    sample = np.ones(len(found), bool) if later.log.phase is None else later.log.phase == "sample"
    assert correlation(found, later.odour) > 0.96
    assert np.isnan(found[~sample]).all() and np.isnan(found[sample]).mean() < 0.01


@pytest.mark.parametrize("recipe", ["barn", "paper-barn"])
def test_a_row_depends_only_on_those_before_it(recipe):
    log, trained = cure("cycle", 1).log, model("cycle", recipe)
    whole = list(follow(trained, log.take(slice(3000))))
    for count in (1, 20, 1521):
        assert list(follow(trained, log.take(slice(count)))) == whole[:count]


@pytest.mark.parametrize("layout", RIGS)
@pytest.mark.parametrize("smoke_peak", [0, 4])
def test_higher_is_stronger_whichever_way_each_sensor_moves(layout, smoke_peak):
    first, second = (
        simulate(6, n, smoke_peak=smoke_peak, **RIGS[layout] | {"period_s": 120}) for n in (0, 1)
    )
    for flipped in (GAS, slice(0, 2)):
        logs = [changed(one.log, slice(None), flipped, lambda values: 20 / values) for one in (first, second)]
        assert (
            follows(
                fit(logs[0], interference_ms=first.interference_ms if smoke_peak else None), second, logs[1]
            )
            > 0.9
        )


def test_the_direction_can_be_set():
    assert follows(fit(cure().log, direction="rising"), cure("cycle", 1)) < 0


def weather_log(odour, damp_percent, climate_effect=1.0):
    """Five sensors that answer to `odour`, temperature and humidity, a row every five minutes."""
    rng = np.random.default_rng(0)
    time_h = np.arange(len(odour)) / 12
    celsius = 25 + 5 * np.sin(2 * np.pi * time_h / 24)
    percent = damp_percent + np.convolve(rng.normal(0, 1, len(odour)), np.ones(12), "same")
    weather = climate_effect * (0.02 * celsius + 0.01 * percent)
    gas = (1 + np.outer(odour, [1, 2, 1.5, 0.7, 1])) ** 0.7 * np.exp(weather)[:, None]
    gas *= rng.lognormal(0, 0.003, gas.shape)
    values = np.column_stack([50 / gas, celsius, percent, rng.normal(1000, 0.1, len(odour))])
    return Recording("log", (*"abcde", "temperature", "humidity", "pressure"), values, time_s=time_h * 3600)


SLOW = 1 + 0.7 * np.sin(np.arange(2016) / 12 / 13)


@pytest.mark.parametrize("interference_ms", [None, 5 * 3_600_000])
def test_a_smell_that_follows_humidity_is_not_regressed_away(interference_ms):
    trained = fit(weather_log(SLOW, 30 + 25 * SLOW), interference_ms=interference_ms)
    for damp_percent in (30 + 25 * SLOW, 80 - 25 * SLOW):
        assert correlation(odours(trained, weather_log(SLOW, damp_percent)), SLOW) > 0.97


def test_without_a_rhythm_peaks_are_kept_and_none_is_smoke():
    peaky = SLOW + 3 * (np.arange(len(SLOW)) % 100 == 50)
    log = weather_log(peaky, 50)
    trained = fit(log, interference_ms=None)
    assert correlation(odours(trained, log), peaky) > 0.99
    assert not any(line["smoke"] for line in follow(trained, log))
    assert correlation(odours(fit(log), log), SLOW) > 0.97


def test_a_smell_that_keeps_the_days_hours_is_not_taken_for_weather():
    time_h = np.arange(2016) / 12
    rush = np.repeat(np.random.default_rng(1).lognormal(0, 0.5, 168), 12) * (
        1.3 + np.sin(2 * np.pi * time_h / 24)
    )
    notes, log = [], weather_log(rush, 50, climate_effect=0.1)
    assert correlation(odours(fit(log, interference_ms=None, notes=notes), log), rush) > 0.98
    assert any("of the correction is applied" in note for note in notes)


@pytest.mark.parametrize("period_s", [30, 600, 3600])
def test_a_model_runs_at_any_period(period_s):
    assert follows(model("continuous"), simulate(0, 1, **RIGS["continuous"] | {"period_s": period_s})) > 0.95


@pytest.mark.parametrize("layout", RIGS)
def test_lost_rows_and_long_gaps_in_both_logs(layout):
    def gappy(whole):
        kept = (hours(whole.log) % 50 > 7) & (np.random.default_rng(0).random(len(whole.odour)) > 0.1)
        return replace(whole, log=whole.log.take(kept), odour=whole.odour[kept])

    assert follows(fit(gappy(cure(layout)).log), gappy(cure(layout, 1))) > 0.95


def test_glitches_and_an_open_door_in_the_training_log():
    log = cure("continuous").log
    log = changed(log, (hours(log) > 110) & (hours(log) < 112), GAS, lambda values: values / 2)
    log = changed(log, slice(None, None, 97), 1, lambda values: values / 3)
    assert (
        follows(fit(log), cure("continuous", 1)) > follows(model("continuous"), cure("continuous", 1)) - 0.01
    )


def test_a_log_without_times_is_taken_for_a_week():
    notes, later = [], cure("cycle", 1)
    trained = fit(replace(cure().log, time_s=None), notes=notes)
    assert follows(trained, later, replace(later.log, time_s=None)) > 0.96
    assert "no time column" in notes[0]


def test_a_nodes_daily_files_train_as_one_log_in_any_order():
    log = cure().log
    days = [log.take(slice(start, start + 1440)) for start in range(0, len(log.values), 1440)]
    assert np.array_equal(odours(fit(days[::-1]), log), odours(model(), log), equal_nan=True)


def test_two_cures_that_both_start_at_zero_train_together():
    logs = [replace(cure("cycle", number).log, time_s=hours(cure().log) * 3600) for number in (0, 2)]
    assert follows(fit(logs), cure("cycle", 1)) > 0.96


def test_any_three_climate_columns_in_any_unit():
    def renamed(log):
        values = np.column_stack(
            [log.values[:, GAS], log.values[:, [-1, -3, -2]] * [100, 1, 0.01] + [0, 273, 0]]
        )
        return replace(log, values=values, channels=(*log.channels[GAS], "x", "y", "z"))

    assert follows(fit(renamed(cure().log)), cure("cycle", 1), renamed(cure("cycle", 1).log)) > 0.95
