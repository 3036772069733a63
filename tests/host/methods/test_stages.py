"""Following a process through its stages."""

import json
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest

import enose_host
from enose.errors import EnoseError
from enose_host import boards, shipped
from enose_host.data.prediction import elapsed_ms, rows
from enose_host.deployment.memory import node_bytes
from enose_host.simulation.cure.barn import STAGES
from support.processes import (
    RIPENING,
    cure,
    cure_model,
    lines,
    one_after_another,
    ripening,
    ripening_model,
    share_right,
    stages,
)


def sequence(model, log):
    return [name for name, _ in groupby(stages(model, log)) if name]


@pytest.mark.parametrize("layout", ["cycle", "continuous", "samples"])
def test_new_cures_pass_through_each_stage_once(layout):
    model, logs = cure_model(layout), [cure(number, layout) for number in (3, 4)]
    assert model.labels == list(STAGES) and model.channels[-2:] == ["temperature", "humidity"]
    assert [sequence(model, log) for log in logs] == [list(STAGES)] * 2
    assert np.mean([share_right(model, log) for log in logs]) > 0.85


def test_a_valve_without_a_phase_column_is_found():
    *training, log = (replace(cure(number, "cycle"), phase=None) for number in range(4))
    model = enose_host.train(training, recipe="stages")
    assert any("repeat every 1h" in note for note in model.notes)
    assert share_right(model, log) > 0.85
    for layout in ("cycle", "continuous", "samples"):
        assert not any("valve" in note for note in cure_model(layout).notes)


@pytest.mark.parametrize("speed", [0.5, 2])
@pytest.mark.parametrize("how", ["times", "rows", "rows without times"])
def test_it_follows_the_crop_at_another_speed(speed, how):
    log = ripening(5, hours=45)
    if how == "times":
        log = replace(log, time_s=log.time_s / speed)
    else:
        log = log.take(np.arange(0, len(log.values), speed).astype(int))
        log = replace(log, time_s=np.arange(len(log.values)) * 405.0 if how == "rows" else None)
    assert share_right(ripening_model(), log) > 0.88


@pytest.mark.parametrize("hours", [25, 45, 90])
def test_hours_left_follow_the_pace_of_the_run(hours):
    found = lines(ripening_model(), ripening(5, hours=hours))
    assert found[160]["hours_left"] == pytest.approx((0.75 - 160 / 400) * hours, rel=0.3)
    assert {line["hours_left"] for line in found if line["stage"] == "overripe"} == {0}
    assert all(0 <= line["confidence"] <= 1 for line in found if line["stage"])


def test_runs_that_each_have_their_own_pattern_get_separate_channels():
    def own(seed):
        log, rng = ripening(seed), np.random.default_rng(seed)
        share = np.linspace(0, 1, 400)[:, None]
        wobble = rng.normal(0, 0.3, 12) * np.sin(rng.uniform(2, 6, 12) * share + rng.uniform(0, 6, 12))
        levels = rng.lognormal(0, 0.3, 12) * share + wobble + rng.normal(0, 0.5, 12)
        noisy = np.exp(levels) * rng.lognormal(0, 0.01, levels.shape)
        return replace(log, channels=tuple(f"mq{n}" for n in range(12)), values=noisy)

    model = enose_host.train([own(seed) for seed in range(4)], recipe="stages")
    assert (model.about()["design"], cure_model().about()["design"]) == ("separate", "mixed")
    assert np.mean([share_right(model, own(seed)) for seed in (5, 6, 7)]) > 0.6


def test_a_smell_that_changes_in_steps_is_followed_closely():
    def stepped(seed, lengths):
        numbers = np.repeat(np.arange(4), lengths)
        log = ripening(seed, rows=len(numbers))
        noise = np.random.default_rng(seed).lognormal(0, 0.01, log.values.shape)
        return replace(
            log, values=log.values[[0, 130, 260, -1]][numbers] * noise, row_labels=np.array(RIPENING)[numbers]
        )

    model = enose_host.train([stepped(0, [100, 100, 100, 100])], recipe="stages")
    assert share_right(model, stepped(5, [60, 170, 50, 120])) > 0.93


def test_no_line_depends_on_a_later_row():
    model, log = cure_model(), cure(3)
    assert lines(model, log.take(slice(700))) == lines(model, log)[:700]


@pytest.mark.parametrize("first_row", [130, 230, 330])
def test_a_log_may_begin_in_the_middle(first_row):
    assert share_right(ripening_model(), ripening(5).take(slice(first_row, None))) > 0.85


def test_a_log_may_begin_inside_an_exposure():
    log = cure(3).take(slice(3, None))
    assert log.phase[0] == "sample" and sequence(cure_model(), log) == list(STAGES)


@pytest.mark.parametrize("gap_h", [0.1, 20, 100])
def test_it_starts_afresh_with_a_new_cure(gap_h):
    log = one_after_another(cure(3), cure(4), gap_h)
    assert sequence(cure_model(), log) == [*STAGES, *STAGES] and share_right(cure_model(), log) > 0.85


def test_a_run_that_is_fresher_than_any_in_training_begins_only_once():
    log, runner, starts = ripening(5), ripening_model().runner(), 0
    log = replace(log, values=log.values * (log.values[0] / log.values[-1]))
    for row in rows(log, elapsed_ms(log, 0)):
        runner.push(*row)
        starts += runner.stages[0].is_new_run
    assert starts == 0


def test_a_short_return_of_fresh_air_is_no_new_run():
    log = ripening(5)
    log.values[340:346] = log.values[:6]
    assert sequence(ripening_model(), log) == list(RIPENING)


@pytest.mark.parametrize(("bad", "dead"), [(np.nan, "tgs822"), (-200, "temperature"), (1e12, "humidity")])
def test_bad_values_and_a_dead_sensor_are_left_out(bad, dead):
    model, whole = cure_model("continuous"), cure(3, "continuous")
    log = replace(whole, values=whole.values.copy())
    log.values[np.random.default_rng(0).random(log.values.shape) < 0.05] = bad
    log.values[1100:, log.channels.index(dead)] = bad
    found = lines(model, log)
    assert found[-1]["failed"] == [dead] and json.dumps(found, allow_nan=False)
    assert np.mean([line["stage"] for line in found] == stages(model, whole)) > 0.9


def test_there_is_no_answer_while_most_sensors_are_dead():
    log = ripening(5)
    log.values[120:180, :3] = np.nan
    found = stages(ripening_model(), log)
    assert set(found[130:180]) == {""} and np.mean(found[190:] == log.row_labels[190:]) > 0.9


def test_a_restart_changes_nothing():
    model, log = cure_model(), cure(3).select(cure_model().channels)
    steady, restarted, worst = model.runner(), model.runner(), 0
    for number, row in enumerate(rows(log, elapsed_ms(log, 0))):
        expected, found = steady.push(*row), restarted.push(*row)
        if expected and expected["stage"]:
            assert found["stage"] == expected["stage"]
            worst = max(worst, abs(found["hours_left"] - expected["hours_left"]))
        if number % 203 == 0:
            saved, restarted = json.dumps(restarted.state()), model.runner()
            restarted.restore(json.loads(saved))
            restarted.uptime_ms = row[2]  # as if the restart took no time
    assert worst < 0.1 and len(saved) < 7000


def test_without_times_it_counts_rows_and_gives_no_hours():
    model = enose_host.train([replace(ripening(seed), time_s=None) for seed in (0, 1)], recipe="stages")
    assert any("no time column" in note for note in model.notes)
    assert share_right(model, ripening(5)) > 0.9
    assert {line["hours_left"] for line in lines(model, ripening(5))} == {None}


def test_training_copes_with_parts_of_runs_and_with_gaps_in_a_channel():
    early, late, holed = ripening(0).take(slice(260)), ripening(1).take(slice(150, None)), ripening(2)
    holed.values[100:220, 1] = np.nan
    model = enose_host.train([late, early, holed], recipe="stages")
    assert model.labels == list(RIPENING) and share_right(model, ripening(5)) > 0.9


def test_a_small_board_gets_fewer_scores(tmp_path):
    need = node_bytes(boards.load("pico-w"), [cure_model()])
    board = shipped.find("board", "pico-w").read_text().replace('"185kB"', f'"{need // 1000 - 2}kB"')
    (tmp_path / "small.toml").write_text(board)
    model = enose_host.train([cure(0), cure(1)], recipe="stages", board=tmp_path / "small.toml")
    assert len(model.stages[-1]["spreads"]) < len(cure_model().stages[-1]["spreads"])


@pytest.mark.parametrize(
    ("log", "words"),
    [
        (ripening(0, rows=8), "too short"),
        (replace(ripening(0), values=np.full((400, 4), 3.0)), "no channel changes"),
    ],
)
def test_logs_that_show_nothing_are_refused(log, words):
    with pytest.raises(EnoseError, match=words):
        enose_host.train([log], recipe="stages", channels="a,b,c,d")
