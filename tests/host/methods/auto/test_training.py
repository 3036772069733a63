"""The default recipe, from recordings to verdicts."""

from dataclasses import replace

import numpy as np
import pytest

from enose.errors import EnoseError
from enose_host.data.prediction import Judge
from enose_host.data.recording import Recording
from enose_host.training import recipes
from enose_host.training.job import Job
from enose_host.training.train import train
from support import smells
from support.rigs import with_room

AUTO = recipes.load("auto")


def trained(recordings, **options):
    said = []
    return train(recordings, AUTO, Job(say=said.append, **options)), " ".join(said)


def share(model, recordings, key="label"):
    judge = Judge(model)
    return np.mean([judge(one)[key] == one.label for one in recordings])


def clouds(classes, channels, each, rows=1, seed=0, noise=0.03):
    """The classes' centres are the same for any seed."""
    centres = np.random.default_rng(0).uniform(1, 3, (classes, channels))
    rng, names = np.random.default_rng(seed + 1), tuple(f"s{n}" for n in range(channels))
    return [
        Recording(
            f"{label}/{n}", names, rng.normal(rng.normal(centre, noise), 0.01, (rows, channels)), f"c{label}"
        )
        for label, centre in enumerate(centres)
        for n in range(each)
    ]


@pytest.mark.parametrize(("classes", "channels", "rows"), [(2, 4, 1), (200, 8, 1), (5, 128, 6), (3, 1, 2000)])
def test_any_size_of_problem_is_learned_from_three_recordings_a_class(classes, channels, rows):
    model, said = trained(clouds(classes, channels, 3, rows, noise=0.01))
    assert "held-out recordings" in said
    assert share(model, clouds(classes, channels, 2, rows, seed=1, noise=0.01), "best") >= 0.98


@pytest.mark.parametrize("rows", [1, 60])
@pytest.mark.parametrize("each", [1, 2])
def test_too_few_recordings_give_a_working_default_and_say_so(each, rows):
    model, said = trained(clouds(3, 5, each, rows))
    assert "could not validate" in said
    assert share(model, clouds(3, 5, 5, rows, seed=1)) >= 0.9


def test_the_same_seed_gives_the_same_file():
    assert trained(smells.exposures())[0].data == trained(smells.exposures())[0].data


def test_a_change_of_gain_is_cancelled_by_the_baseline():
    model, _ = trained(smells.exposures(baseline=10))
    later = [
        replace(one, values=one.values * (0.6, 1.5, 1.2, 0.8)) for one in smells.exposures(4, 1, baseline=10)
    ]
    assert share(model, later) == 1


@pytest.mark.parametrize("budget", [None, 4500])
def test_an_offset_is_cancelled_too_even_across_zero(budget):
    model, _ = trained(smells.exposures(baseline=10), board=with_room(budget))
    later = [
        replace(one, values=one.values + (40, -9.5, -25, 0)) for one in smells.exposures(4, 1, baseline=10)
    ]
    assert share(model, later, "best") == 1


def test_sittings_are_held_out_whole():
    days = [one for day in range(3) for one in smells.exposures(2, day, sitting=str(day), offset=day / 2)]
    assert "held-out sittings" in trained(days)[1]


@pytest.mark.parametrize("classes", [2, 3, 12])
def test_untrained_smells_are_not_named_and_trained_ones_are(classes):
    fresh = clouds(classes + 15, 6, 3, rows=8, seed=1)
    model, _ = trained(clouds(classes, 6, 5, rows=8))
    judge = Judge(model)
    assert np.mean([judge(one)["status"] == "decided" for one in fresh[3 * classes :]]) <= 0.1
    assert share(model, fresh[: 3 * classes]) >= 0.8


def test_confidence_matches_accuracy_where_classes_overlap():
    judge = Judge(trained(clouds(4, 4, 40, noise=0.6))[0])
    results = [(judge(one), one.label) for one in clouds(4, 4, 150, seed=1, noise=0.6)]
    accuracy = np.mean([result["best"] == truth for result, truth in results])
    assert accuracy < 0.95
    assert np.mean([result["confidence"] for result, _ in results]) == pytest.approx(accuracy, abs=0.06)


def rows_read(model, recording):
    runner = model.runner()
    for number, row in enumerate(recording.values.tolist(), 1):
        if (result := runner.push(row, "sample", 0)) and result["final"]:
            return number, result["label"]
    return number + 1, runner.end()["label"]


def test_a_plain_smell_is_named_early_and_one_that_shows_late_is_waited_for():
    model, _ = trained(clouds(3, 4, 10, rows=80))
    assert np.median([rows_read(model, one)[0] for one in clouds(3, 4, 3, rows=80, seed=1)]) <= 40

    def late(seed):
        recordings = clouds(3, 4, 10, rows=80, seed=seed)
        for number, one in enumerate(recordings):
            one.values[:50] = np.random.default_rng([seed, number]).normal(2, 0.01, (50, 4))
        return recordings

    model, _ = trained(late(0))
    assert all(rows_read(model, one)[0] == 81 for one in late(1))
    assert share(model, late(1)) > 0.9


def test_a_board_gets_a_smaller_model_and_is_told_the_cost():
    recordings = clouds(12, 6, 4, rows=8)
    model, said = trained(recordings, board=with_room(7000))
    assert len(model.data) <= 7000 < len(trained(recordings)[0].data)
    assert "accuracy goes from 100.0% to 100.0%" in said
    assert share(model, clouds(12, 6, 2, rows=8, seed=1), "best") == 1
    with pytest.raises(EnoseError, match="has room for 1,000"):
        trained(clouds(3, 4, 1), board=with_room(1000))


def test_dead_and_wild_channels_do_no_harm():
    def spoiled(recordings):
        return [replace(one, values=one.values * (0, -1e9, 1e-9, 1)) for one in recordings]

    model, _ = trained(spoiled(smells.exposures()))
    assert share(model, spoiled(smells.exposures(seed=1)), "best") == 1
    result = model.runner().judge(np.full((9, 4), 1e30))
    assert result["status"] == "unknown" and 0 <= result["confidence"] <= 1


def test_recordings_that_do_not_differ_are_refused():
    with pytest.raises(EnoseError, match="nothing to learn"):
        trained([replace(one, values=np.ones((9, 4))) for one in smells.exposures()])


def test_one_recording_without_a_baseline_does_not_cost_the_others_theirs():
    model, said = trained(smells.exposures(baseline=10) + smells.exposures(1, seed=1)[:1])
    assert model.needs_baseline and "1 recording with no baseline" in said
