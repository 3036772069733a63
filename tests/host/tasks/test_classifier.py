import json
from dataclasses import replace

import numpy as np
import pytest

from enose.errors import EnoseError
from enose_host.data import folds
from enose_host.tasks.classifier import leaks
from enose_host.tasks.classifier.evaluation import evaluate
from enose_host.training import recipes
from enose_host.training.job import Job
from support import enose, reports, smells

RECIPE = recipes.load("paper-knn")
LEVELS = {"lemon": 0, "mint": 1, "smoke": 2}


def with_climate(recordings, leak):
    rng = np.random.default_rng(0)
    return [
        replace(
            one,
            channels=(*one.channels, "humidity"),
            values=np.c_[one.values, np.full(len(one.values), rng.normal(50 + leak * LEVELS[one.label]))],
        )
        for one in recordings
    ]


def leaking(recordings):
    evaluation = evaluate(recordings, [], smells.CHANNELS, RECIPE, Job())
    found = [control.name for control in evaluation.controls if control.leaks]
    assert bool(found) == evaluation.cautions()[0].startswith("Do not trust")
    return found


def test_each_recording_is_tested_once_and_never_against_itself_or_a_copy():
    recordings = smells.exposures(6)
    split = folds.choose([*recordings, replace(recordings[0], source="copy")], seed=0)
    assert split.kind == "recording" and "left out 1 copy of" in split.notes[0]
    assert sorted(index for _, test in split.folds for index in test) == list(range(18))
    assert all(sorted(training + test) == list(range(18)) for training, test in split.folds)


def test_sittings_are_held_out_whole_unless_each_is_one_class():
    days = [one for day in range(3) for one in smells.exposures(2, day, sitting=str(day))]
    split = folds.choose(days, seed=0)
    assert [{days[i].sitting for i in test} for _, test in split.folds] == [{"0"}, {"1"}, {"2"}]
    assert folds.choose([replace(one, sitting=one.label) for one in days], seed=0).kind == "recording"


def test_what_cannot_be_scored_is_refused():
    with pytest.raises(EnoseError, match="second recording"):
        folds.choose(smells.exposures(1), seed=0)
    with pytest.raises(EnoseError, match="also in the training data"):
        folds.given(smells.exposures(1) * 2, 3)


@pytest.mark.parametrize("baseline", [0, 20])
def test_the_controls_are_quiet_without_a_leak(baseline):
    assert leaking(with_climate(smells.exposures(10, baseline=baseline), leak=0)) == []


def test_a_leak_in_the_climate_is_flagged():
    assert leaking(with_climate(smells.exposures(10), leak=8)) == ["climate alone"]


@pytest.mark.parametrize("marked", [True, False])
def test_a_leak_in_the_clean_air_is_flagged_with_or_without_phases(marked):
    rng = np.random.default_rng(0)
    recordings = [smells.exposure(name, rng, baseline=20, offset=LEVELS[name]) for name in [*LEVELS] * 10]
    assert leaking([one if marked else replace(one, phase=None) for one in recordings]) == ["clean air alone"]


def test_a_slow_response_is_not_taken_for_clean_air():
    slow = [replace(one, values=np.cumsum(one.values - 10, axis=0)) for one in smells.exposures(5)]
    assert leaks.baseline_alone(slow, folds.choose(slow, 0).folds, 0).rate is None


def test_the_default_recipe_is_scored_by_sitting_and_the_controls_are_quiet():
    days = [
        one for day in range(3) for one in smells.exposures(3, day, baseline=10, sitting=str(day), offset=day)
    ]
    found = evaluate(with_climate(days, leak=0), [], smells.CHANNELS, recipes.load("auto"), Job()).as_json()
    assert (found["split"], found["accuracy"], found["cautions"]) == ("sitting", 1, [])
    assert [control["leaks"] for control in found["controls"]] == [False] * 4


def test_one_class_is_scored_by_acceptance_and_needs_no_test_recording_of_its_own():
    lemons, others = smells.exposures(8)[:8], smells.exposures(2, seed=1)[2:]
    mislabelled = replace(others[0], label="lemon")
    recipe = recipes.load("factor-map")
    found = evaluate(lemons, [mislabelled, *others[1:]], smells.CHANNELS, recipe, Job()).as_json()
    assert (found["accuracy"], found["controls"]) == (0, [])
    assert evaluate(lemons, lemons + others, smells.CHANNELS, recipe, Job()).as_json()["accuracy"] is None


def test_the_command_scores_and_reports_a_mislabelled_recording(tmp_path):
    hostile = "<b>$x^$"
    for day in range(2):
        recordings = [
            replace(r, label=r.label.replace("mint", hostile))
            for r in smells.exposures(3, day, baseline=10, offset=5 * day)
        ]
        smells.save(recordings, tmp_path / f"day{day}", period_s=1)
    (tmp_path / "day1/lemon/0.csv").rename(tmp_path / "day1/smoke/stray.csv")
    done = enose(
        "evaluate",
        "day0",
        "--test",
        "day1",
        "--recipe",
        "paper-knn",
        "--json",
        "--report",
        "r.html",
        cwd=tmp_path,
    )
    scores = json.loads(done.stdout)
    assert (scores["split"], scores["accuracy"]) == ("test", 8 / 9) and scores["without_baseline"] < 0.7
    page = (tmp_path / "r.html").read_text()
    assert "stray.csv" in page.partition("look mislabelled")[2]
    assert hostile not in page
    assert reports.readable_plots(page) == 5


def test_a_model_whose_verdicts_are_mostly_wrong_is_warned_of():
    moved = {"lemon": "mint", "mint": "smoke", "smoke": "lemon"}
    later = smells.exposures(4, 1)

    def cautions(test):
        return str(evaluate(smells.exposures(4), test, smells.CHANNELS, RECIPE, Job()).cautions())

    assert "Do not rely" in cautions([replace(one, label=moved[one.label]) for one in later])
    assert "Do not rely" not in cautions(later)
