"""Calibration, and the warning that it is due."""

import json
from dataclasses import replace

import numpy as np
import pytest

import enose_host
from enose.errors import EnoseError
from enose.model.file import load
from enose_host.data.prediction import Judge
from enose_host.data.recording import Recording
from enose_host.methods.auto.calibration import calibrate
from enose_host.tasks.classifier.transfer import transfer
from enose_host.training import recipes
from enose_host.training.job import Job
from enose_host.training.train import train
from support import enose, smells
from support.rigs import with_room

GAINS = np.array([0.7, 1.4, 0.75, 1.3])


def fitted(recordings, **options):
    return train(recordings, recipes.load("auto"), Job(**options))


def by_level(recordings):
    """A model without the views of shape, which would name the smells after any change of gain."""
    return train(recordings, recipes.load("auto").changed(weights={"level": 6.0}), Job())


def drifted(recordings):
    return [replace(one, values=one.values * GAINS) for one in recordings]


def air(count, seed):
    rng = np.random.default_rng(seed)
    levels = rng.normal(10, 0.1, (count, 4))
    return [Recording("air", smells.CHANNELS, rng.normal(level, 0.03, (80, 4)), "air") for level in levels]


def named(model, recordings):
    judge = Judge(model)
    return np.mean([judge(one)["label"] == one.label for one in recordings])


def due_after(model, recordings):
    judge = Judge(model)
    for one in recordings:
        judge(one)
    judge.runner.end()
    return judge.runner.health()["calibration_due"]


@pytest.fixture(scope="module")
def model():
    return fitted(smells.exposures(5) + air(5, 0))


LATER = drifted(smells.exposures(5, seed=2))


@pytest.mark.parametrize(
    "new",
    [smells.exposures(3, seed=1), smells.exposures(3, seed=1)[:3], air(1, 1)],
    ids=["all", "one", "air"],
)
def test_a_new_day_is_learned_and_the_old_one_kept(model, new):
    revised = calibrate(model, drifted(new), Job())
    assert named(model, LATER) < 0.2 and named(revised, LATER) >= 0.9
    assert named(revised, smells.exposures(5, seed=3)) >= 0.9


@pytest.mark.parametrize("count", [3, 9])
def test_a_change_of_sensitivity_is_learned_too(count):
    def aged(recordings):
        return [replace(one, values=10 * GAINS * (one.values / 10) ** GAINS**3) for one in recordings]

    model, later = fitted(smells.exposures(5)), aged(smells.exposures(5, seed=2))
    revised = calibrate(model, aged(smells.exposures(3, seed=1))[:: 9 // count], Job())
    assert named(model, later) < 0.5 and named(revised, later) >= 0.9


def test_calibrating_again_and_again_does_not_grow_without_end(model):
    sizes = []
    for day in range(24):
        model = calibrate(model, drifted(smells.exposures(1, seed=day)[:1]), Job())
        sizes.append(len(model.data))
    assert sizes[-1] < 1.02 * sizes[-3] and named(model, LATER) >= 0.8


def test_a_model_for_a_board_still_fits_it():
    small = fitted(smells.exposures(5), board=with_room(7000))
    revised = calibrate(small, drifted(smells.exposures(3, seed=1)), Job())
    assert len(revised.data) <= 7000 and named(revised, LATER) >= 0.9


def test_clean_air_alone_serves_where_exposures_start_in_it():
    def unmarked(seed):
        return [replace(one, phase=None) for one in smells.exposures(5, seed, baseline=10)]

    model = fitted(unmarked(0))
    assert named(model, drifted(unmarked(1))) < 0.2
    assert named(calibrate(model, drifted(air(4, 1)), Job()), drifted(unmarked(1))) >= 0.9


def test_exposures_that_start_on_their_way_up_are_not_taken_for_clean_air():
    with pytest.raises(EnoseError, match="never seen clean air"):
        calibrate(fitted(smells.exposures(5)), air(2, 1), Job())


@pytest.mark.parametrize("drift", [lambda x: x * GAINS, lambda x: x + (6, -5, 4, -6), lambda x: x])
def test_clean_air_never_makes_a_model_worse(model, drift):
    def today(recordings):
        return [replace(one, values=drift(one.values)) for one in recordings]

    later, clean = today(smells.exposures(5, seed=2)), today(air(4, 1))
    fouled = [replace(one, values=one.values * (1.2, 1, 0.9, 1)) for one in clean]
    assert named(calibrate(model, clean, Job()), later) >= 0.9
    assert named(calibrate(model, fouled, Job()), later) >= named(model, later)


def test_one_exposure_adds_a_class():
    recordings = smells.exposures(5, baseline=10)
    model, fresh = fitted(recordings[5:]), smells.exposures(5, seed=1, baseline=10)
    revised = calibrate(model, recordings[:1], Job())
    assert revised.labels == ["mint", "smoke", "lemon"] and revised.about()["calibration"]["added"] == [
        "lemon"
    ]
    assert named(model, fresh[:5]) == 0 and named(revised, fresh) >= 0.9


def test_a_new_class_that_smells_like_an_old_one_gets_a_note(model):
    said = []
    calibrate(model, [replace(smells.exposures(1, seed=1)[0], label="lime")], Job(say=said.append))
    assert said == ["the new class lime smells like lemon: the model may confuse them"]


@pytest.mark.parametrize(("repeats", "others"), [(1, 0), (2, 2)])
def test_a_wrong_label_is_refused_while_the_rest_still_match(repeats, others):
    model, new = fitted(smells.exposures(5, baseline=10)), smells.exposures(2, seed=1, baseline=10)
    given = [replace(one, label="Mint") for one in new[:repeats]] + new[4 : 4 + others]
    with pytest.raises(EnoseError, match="labelled mint, but it smells like lemon.*--trust-labels"):
        calibrate(model, given, Job())
    assert calibrate(model, given, Job(), trust_labels=True).labels == model.labels


def test_one_wrong_label_among_right_ones_is_left_out():
    model, new = fitted(smells.exposures(5, baseline=10)), smells.exposures(1, seed=1, baseline=10)
    said = []
    revised = calibrate(model, [replace(new[0], label="mint"), *new[1:]], Job(say=said.append))
    assert "labelled mint, but it smells like lemon" in said[0]
    assert named(revised, smells.exposures(3, seed=2, baseline=10)) == 1


def test_drift_that_moves_one_class_onto_another_is_learned():
    model = by_level(smells.exposures(5))
    shift = np.subtract(smells.PATTERNS["mint"], smells.PATTERNS["lemon"])

    def today(seed):
        return [replace(one, values=one.values + shift) for one in smells.exposures(2, seed)]

    assert Judge(model)(today(1)[0])["label"] == "mint"
    assert named(calibrate(model, today(1)[::2], Job()), today(2)) >= 0.8


def test_what_teaches_nothing_is_refused(model):
    steady = fitted([one.take(slice(30, None)) for one in smells.exposures()])
    with pytest.raises(EnoseError, match="never seen clean air"):
        calibrate(steady, air(1, 1), Job())
    with pytest.raises(EnoseError, match="this is paper-knn"):
        enose_host.calibrate(train(smells.exposures(), recipes.load("paper-knn"), Job()), LATER)


def test_drifted_clean_air_calls_for_calibration_until_it_is_done():
    model = fitted(smells.exposures(baseline=10))
    same, later = smells.exposures(2, 1, baseline=10), smells.exposures(2, 2, baseline=10, offset=8)
    assert not due_after(model, same + later[:1])
    assert due_after(model, later)
    assert not due_after(calibrate(model, [later[0].take(slice(10))], Job()), later)


def test_new_clean_air_does_not_take_the_shortlist_from_a_drifted_model():
    def aged(recordings):
        return [replace(one, values=20 * (one.values / 10) ** 1.5) for one in recordings]

    model, later = fitted(smells.exposures(baseline=10)), aged(smells.exposures(1, 2, baseline=10))
    before = [Judge(model)(one) for one in later]
    revised = calibrate(model, [later[0].take(slice(10))], Job())
    assert {one["status"] for one in before} == {"undecided"}
    assert [Judge(revised)(one) for one in later] == before


def test_without_baselines_a_run_of_unknown_smells_calls_for_calibration(model):
    assert not due_after(model, smells.exposures(3, seed=1) + LATER[:3])
    assert due_after(model, LATER)


def other_device(recording):
    mixing = np.diag(GAINS) + 0.2 * np.eye(4, k=1)
    return replace(recording, values=recording.values @ mixing + (5, -3, 0, 1))


def side_by_side():
    values = np.concatenate([one.values for seed in (4, 5) for one in smells.exposures(1, seed, baseline=20)])
    return Recording("old.csv", smells.CHANNELS, values, "log", time_s=np.arange(len(values), dtype=float))


def test_a_transfer_carries_a_model_to_another_device():
    model, old = fitted(smells.exposures(baseline=10)), side_by_side()
    tests = [other_device(one) for one in smells.exposures(4, 6, baseline=10)]
    revised = transfer(model, [other_device(old).take(slice(7, None, 2)), old])[0]
    assert named(revised, tests) == 1 and revised.about()["transfer"]["mismatch_after"] < 0.05
    assert named(calibrate(revised, tests[::2], Job()), tests[1::2]) == 1
    with pytest.raises(EnoseError, match="does not follow"):
        transfer(model, [replace(old, values=np.random.default_rng(0).permutation(old.values)), old])
    with pytest.raises(EnoseError, match="0 complete rows at the same times"):
        transfer(model, [replace(old, time_s=old.time_s + 1e6), old])


def test_the_command_needs_only_the_file_and_the_new_recordings(model, tmp_path):
    (tmp_path / "m").write_bytes(model.data)
    smells.save(drifted(smells.exposures(3, seed=1)), tmp_path / "new")
    done = enose("calibrate", "m", "new", "-o", "m", cwd=tmp_path)
    assert "On 9 new recordings" in done.stdout and "100% after" in done.stdout
    assert load(str(tmp_path / "m")).about()["calibrated_from"] == model.id
    (file,) = smells.save(LATER[-1:], tmp_path / "later")
    assert json.loads(enose("predict", tmp_path / "m", file, "--json").stdout)["label"] == "smoke"
