from dataclasses import replace

import numpy as np
import pytest

from enose.errors import EnoseError
from enose.model.stages.posterior_odds import PosteriorOdds
from enose_host.data.prediction import Judge
from enose_host.tasks.interface import Trial
from enose_host.training.job import Job
from support.rigs import with_room
from support.sniffs import AWKWARD, RECIPE, fit, share, sniffs


def test_tells_look_alikes_apart_whatever_their_length_and_start(model):
    assert model.about()["aligned"] and model.about()["factors"] > 1
    assert share(model, sniffs(each=20, seed=1), "best") == 1
    assert share(model, sniffs(each=20, seed=1)) >= 0.9


@pytest.mark.parametrize(("lead", "rows"), [(3, 120), (110, 120), (20, 5000), (20, 80), (20, 45)])
def test_starts_and_lengths_not_seen_in_training(lead, rows):
    model = fit(sniffs(lead=20, rows=120))
    assert share(model, sniffs(seed=1, lead=lead, rows=rows)) >= 0.8


def test_too_short_an_exposure_is_undecided(model):
    assert share(model, sniffs(lead=2, rows=6), "status", "undecided") == 1


def test_another_smell_and_clean_air_are_unknown(model):
    assert share(model, sniffs(["stranger"]), "status", "unknown") == 1
    assert share(model, sniffs(lead=120, rows=1, each=3), "status", "unknown") == 1


@pytest.mark.parametrize("value", [0, -1e30, 1e30, 4294967295])
def test_wild_values_are_never_decided(model, value):
    result = model.runner().judge(np.full((200, 4), float(value)))
    assert result["status"] == "unknown" and result["confidence"] < 0.01


@pytest.mark.parametrize("each", [1, 2, 5, 18])
def test_same_as_the_reference(each):
    model = fit(sniffs(["fast"], each))
    assert share(model, sniffs(["fast"], 30, seed=1)) >= 0.8
    assert share(model, sniffs(["sweet", "stranger"], seed=1), "status", "unknown") == 1
    if each >= 5:
        assert share(model, sniffs(["slow"], seed=1), "status", "unknown") == 1


def test_a_baseline_cancels_the_day_and_is_then_required():
    model = fit(sniffs(baseline=True))
    assert share(model, sniffs(seed=1, baseline=True, day=np.array([2, 0.5, 1.3, 0.7]))) >= 0.9
    assert share(model, sniffs(seed=1), "status", "decided") == 0


def test_without_a_baseline_the_map_still_leads_on_another_day(model):
    assert share(model, sniffs(seed=1, day=np.array([2, 0.5, 1.3, 0.7])), "best") >= 0.9


def test_classes_recorded_on_different_days_are_not_told_by_the_day():
    model = fit(sniffs(["fast"], day=1) + sniffs(["slow"], day=2))
    moved = sniffs(["fast"], 20, 1, day=2) + sniffs(["slow"], 20, 1, day=1)
    judge = Judge(model)
    assert all(judge(one)["label"] in (one.label, None) for one in moved)


@pytest.mark.parametrize(("shape", "status"), [(0, "decided"), (5, "undecided")])
def test_a_level_is_not_believed_against_the_map(shape, status):
    """Two axes, a map's and a level's. The level is the first class's; the map, either's."""
    window = {"project": np.eye(2), "knees": None, "centre": np.zeros(2), "whiten": np.ones(2)}
    window |= {"maps": np.array([[0, 0], [5, 50]]), "step": 1, "repeats": 1, "prior": 20, "temper": 1}
    window |= {"drift": np.array([1, 1e-4]), "drift_prior": -10}
    odds = PosteriorOdds({"windows": [window], "min_share": 0.6})
    odds.step(np.array([[shape], [0.0]]))
    assert odds.result(["a", "b"], "").items() >= {"status": status, "best": "a"}.items()


def test_classes_that_overlap_need_a_lead_that_keeps_wrong_names_few():
    def overlapping(each, seed):
        found = sniffs(["fast"], 2 * each, seed)
        louder = [replace(one, values=one.values * [1.025, 1, 1, 1], label="louder") for one in found[each:]]
        return found[:each] + louder

    judge, test = Judge(fit(overlapping(30, 0), factors=[1])), overlapping(100, 1)
    names = np.array([(judge(one)["label"] or "", one.label) for one in test])
    right = np.mean(names[:, 0] == names[:, 1])
    assert right > 0.2 and np.mean(names[:, 0] != "") - right < 0.1


def test_opposite_differences_cancel_only_in_the_signed_mean():
    def mirrored(seed):
        first = [replace(one, values=one.values / one.values[0]) for one in sniffs(["fast"], 30, seed)]
        return first[:15] + [replace(one, values=one.values[:, ::-1], label="mirror") for one in first[15:]]

    assert share(fit(mirrored(0)), mirrored(1), "best") == 1
    assert share(fit(mirrored(0), statistic="signed-mean"), mirrored(1), "best") < 0.8
    assert (
        share(
            fit(sniffs(["fast", "sweet"]), statistic="signed-mean"), sniffs(["fast", "sweet"], seed=1), "best"
        )
        == 1
    )


@pytest.mark.parametrize("change", AWKWARD)
@pytest.mark.parametrize("each", [1, 6])
def test_awkward_data_trains_and_reports(change, each):
    training, test = ([*map(AWKWARD[change], sniffs(["fast", "sweet"], each, seed))] for seed in (0, 1))
    model = fit(training)
    assert share(model, test, "best") == 1
    if each == 1:
        found = RECIPE.method.analyse([Trial(training, test, model)], RECIPE.settings, Job())
        assert len(found.sections()) == 3


def test_a_glitch_in_one_training_recording_spoils_nothing():
    training = sniffs()
    training[0].values[60, 2] = 4294967295
    model = fit(training)
    assert share(model, sniffs(seed=1)) >= 0.9
    assert share(model, sniffs(["stranger"]), "status", "unknown") == 1


@pytest.mark.parametrize("row", [0, 7, 60])
@pytest.mark.parametrize("value", [0, 4294967295])
def test_a_glitch_in_an_exposure_leaves_no_mark(model, row, value):
    test = sniffs(seed=1, lead=20)
    for one in test:
        one.values[row] = value
    assert share(model, test) >= 0.9


@pytest.mark.parametrize(("repeats", "stored"), [(1, 1), (4, 4), (24, 8)])
def test_stored_maps_are_distinct_and_lie_about_their_own_class(repeats, stored):
    training = sniffs()
    runner = fit(training, repeats=repeats).runner()
    window = runner.head.windows[0]
    assert window["repeats"] == stored and len(window["maps"]) == 3 * stored
    maps = window["maps"].reshape(stored, 3, -1).astype(float)
    nearest = np.linalg.norm(maps[:, :, None] - maps.mean(axis=0), axis=3).argmin(axis=2)
    assert (nearest == np.arange(3)).all() and len(np.unique(window["maps"], axis=0)) == 3 * stored


def test_classes_far_apart_leave_room_for_another_day():
    model = fit(sniffs(["fast", "sweet"], baseline=True))
    later = sniffs(["fast", "sweet"], seed=1, baseline=True)
    aged = [replace(one, values=one.values ** np.array([1.06, 0.94, 1, 1.04])) for one in later]
    assert share(model, aged) >= 0.8
    assert share(model, sniffs(["stranger"], baseline=True), "status", "unknown") == 1


def test_single_recordings_with_different_starts_are_aligned():
    assert fit(sniffs(["fast"], 1, lead=10) + sniffs(["sweet"], 1, lead=35)).about()["aligned"]


def test_a_coarse_channel_that_held_still_in_training_may_tick_over():
    training, test = sniffs(), sniffs(seed=1)
    for one in training + test:
        one.values[:, 0] = 100
    for one in test:
        one.values[70:, 0] = 101
    assert share(fit(training), test) >= 0.8


def test_constant_data_is_refused():
    with pytest.raises(EnoseError, match="constant"):
        fit([replace(one, values=one.values * 0 + 3) for one in sniffs(each=2)])


def test_shrinks_to_a_budget_and_says_so(model):
    for budget in (len(model.data) - 500, 4200):
        said = []
        small = fit(sniffs(), Job(board=with_room(budget), say=said.append))
        assert len(small.data) <= budget and "to fit the board" in said[0]
        assert share(small, sniffs(seed=1), "best") >= 0.9
    with pytest.raises(EnoseError, match="room for 2,000"):
        fit(sniffs(), Job(board=with_room(2000)))


def test_training_is_repeatable(model):
    assert fit(sniffs()).data == model.data
