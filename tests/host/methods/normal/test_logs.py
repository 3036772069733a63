"""What `normal` says of logs."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.errors import EnoseError
from enose_host.data.recording import Recording
from enose_host.simulation.cure.faults import FAULTS
from support.cures import changed, hours, node_rows
from support.usual_air import RIGS, answered, cure, fit, model, unusual_rows


def assert_caught(trained, bad, log, within_h=6):
    rows, unusual = unusual_rows(trained, log)
    since_h = (bad.log.time_s[rows] - bad.fault_s) / 3600
    assert not unusual[since_h < 0].any() and unusual[since_h > within_h].all()


@pytest.mark.parametrize("layout", RIGS)
def test_weather_smoke_drift_and_stages_are_usual(layout):
    lines = answered(model(layout), cure(layout, 1).log)
    assert len(lines) > 600 and not any(line["unusual"] or line["channels"] for line in lines)


@pytest.mark.parametrize("layout", RIGS)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_caught_and_stays_unusual(layout, fault):
    bad = cure(layout, 1, fault)
    assert_caught(model(layout), bad, bad.log, 8 if fault == "mould" else 6)


def test_rot_is_found_in_the_ammonia_sensors():
    lines = answered(model(), cure("cycle", 1, "rot").log)
    assert {line["channels"][0] for line in lines if line["unusual"]} <= {"tgs826", "tgs2602", "mq135"}
    assert "tgs826" in lines[-1]["channels"]


@pytest.mark.parametrize("lacking", ["phase", "time_s", "climate"])
def test_a_log_may_lack_phases_times_or_climate(lacking):
    def without(log):
        return log.select(log.channels[:-3]) if lacking == "climate" else replace(log, **{lacking: None})

    bad = cure("cycle", 1, "rot")
    assert_caught(fit(without(cure().log)), bad, without(bad.log), 8)


@pytest.mark.parametrize("layout", RIGS)
def test_the_alarm_names_the_one_changed_sensor_and_ends_with_the_change(layout):
    log = cure(layout, 1).log
    during = (hours(log) > 40) & (hours(log) < 80) & (True if log.phase is None else log.phase == "sample")
    lines = answered(model(layout), changed(log, during, 3, lambda values: values * 1.7))
    assert all(line["channels"][0] == "tgs2600" for line in lines if 43 < line["hours"] < 80)
    assert not any(line["unusual"] for line in lines if not 40 < line["hours"] < 86)


def test_a_run_that_is_bad_from_its_start_is_unusual():
    bad = cure("cycle", 1, "rot")
    log = bad.log.take(bad.log.time_s > bad.fault_s + 12 * 3600)
    assert all(line["unusual"] for line in answered(model(), log) if line["hours"] > 3)


def test_glitches_and_a_sensor_that_drifts_far_are_usual():
    log = cure("continuous", 1).log
    log = changed(log, slice(None), 1, lambda values: values * np.exp(0.02 * hours(log) / 24))
    log = changed(log, slice(50, None, 97), 2, 0)
    assert not unusual_rows(model("continuous"), log)[1].any()


def test_missing_sensors_are_named_and_the_others_keep_watch():
    bad = cure("cycle", 1, "rot")
    log = changed(bad.log, hours(bad.log) > 5, slice(1, 3), np.nan)
    assert_caught(model(), bad, log)
    assert answered(model(), log)[-1]["failed"] == ["tgs813", "tgs822"]
    blind = changed(bad.log, hours(bad.log) > 5, slice(0, 5), np.nan)
    assert answered(model(), blind)[-1]["hours"] < 7


@pytest.mark.parametrize("layout", RIGS)
def test_no_line_depends_on_a_later_row(layout):
    log = cure(layout, 1, "rot").log
    whole = list(model(layout).lines([log]))
    for count in (9, 1200):
        assert list(model(layout).lines([log.take(slice(count))])) == whole[:count]


def test_an_alarm_lasts_over_a_restart():
    rows, before, after = node_rows(cure("cycle", 1, "rot").log), model().runner(), model().runner()
    for row in rows[:3000]:
        before.push(*row)
    after.restore(json.loads(json.dumps(before.state(), allow_nan=False)))
    results = [after.push(values, phase, at_ms - rows[3000][2]) for values, phase, at_ms in rows[3000:]]
    assert {result["unusual"] for result in results if result} == {True}


def test_a_long_gap_begins_a_new_run():
    bad, good = cure("continuous", 1, "rot").log, cure("continuous", 2).log.take(slice(600))
    both = replace(bad, values=np.r_[bad.values, good.values], time_s=np.r_[bad.time_s, good.time_s])
    rows, unusual = unusual_rows(model("continuous"), both)
    assert unusual[rows < len(bad.values)][-1] and not unusual[rows >= len(bad.values)].any()


def test_daily_files_are_one_run_and_two_cures_are_two():
    log = cure().log
    days = [log.take(slice(start, start + 576)) for start in range(0, len(log.values), 576)]
    assert answered(fit(*days[::-1]), log) == answered(model(), log)
    assert fit(log, cure("cycle", 2).log).about()["runs"] == 2


def test_a_short_log_with_constant_and_signed_channels():
    def log(seed, step=0):
        values = np.random.default_rng(seed).normal([50, 0, 7], [0.5, 1, 0], (400, 3))
        values[200:, 1] += step
        return Recording("log", ("a", "b", "c"), values)

    trained = fit(log(0))
    assert not unusual_rows(trained, log(1))[1].any()
    assert {line["channels"][0] for line in answered(trained, log(1, 15))[220:]} == {"b"}


def test_logs_that_cannot_be_fitted_are_refused_by_name():
    log = cure().log
    for bad, message in [
        (log.take(slice(200)), "too short to show what is usual"),
        (changed(log, slice(None), -2, np.nan), "humidity has no value"),
    ]:
        with pytest.raises(EnoseError, match=message):
            fit(bad)
    with pytest.raises(EnoseError, match="no gas channel"):
        fit(log, channels="humidity")


VALUES = st.none() | st.floats(width=32) | st.floats(0.5, 100)
PHASES = st.sampled_from(["warmup", "baseline", "sample", "sample", "purge"])
STEPS_MS = st.sampled_from([0, 60_000, 3_600_000, 10**12])


@given(
    st.sampled_from(list(RIGS)),
    st.lists(st.tuples(st.lists(VALUES, min_size=11, max_size=11), PHASES, STEPS_MS)),
)
def test_any_rows_give_results_and_a_state_that_are_json(layout, rows):
    runner, at_ms = model(layout).runner(), 0
    for values, phase, step_ms in rows:
        at_ms += step_ms
        json.dumps(
            [runner.push(values[: len(model(layout).channels)], phase, at_ms), runner.state()],
            allow_nan=False,
        )
