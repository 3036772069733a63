import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from enose.errors import EnoseError
from enose_host.data.prediction import Judge
from enose_host.training import recipes
from enose_host.training.job import Job
from enose_host.training.train import train
from support import smells
from support.micropython import last_json, ulab_command
from support.rigs import with_room

RECIPE = recipes.load("paper-knn")
TRAINING = smells.exposures(rows=300, baseline=40)
MODEL = train(TRAINING, RECIPE, Job())


def mixtures(seed):
    """Exposures between two classes, where a slip in the arithmetic would change the answer."""
    one = smells.exposures(2, seed, baseline=35)
    return [
        (a.exposure * 0.52 + b.exposure * 0.48, a.baseline)
        for a, b in zip(one, one[2:] + one[:2], strict=True)
    ]


def test_it_matches_a_float_implementation():
    def blocks(rows, baseline):
        return (rows - baseline[-30:].mean(axis=0)).reshape(-1, 10, 4).mean(axis=1)

    def smooth(rows):
        return np.array([rows[max(0, i - 5) : i + 6].mean(axis=0) for i in range(len(rows))])

    space = make_pipeline(StandardScaler(), PCA(0.99))
    points = space.fit_transform(np.concatenate([blocks(smooth(r.exposure), r.baseline) for r in TRAINING]))
    labels, search = np.repeat([r.label for r in TRAINING], 30), NearestNeighbors(n_neighbors=3).fit(points)
    for rows, baseline in mixtures(1):
        weights = dict.fromkeys(smells.PATTERNS, 0.0)
        for count, (far, near) in enumerate(
            zip(*search.kneighbors(space.transform(blocks(rows, baseline))), strict=True), 1
        ):
            weights[max(labels[near], key=list(labels[near]).count)] += 1 / far.mean()
            share = max(weights.values()) / sum(weights.values())
            if count >= 5 and share >= 0.8:
                break
        result = MODEL.runner().judge(rows, baseline)
        assert result["best"] == max(weights, key=weights.get)
        assert result["confidence"] == pytest.approx(share, abs=2e-3)


@given(st.integers(1, 80), st.integers(0, 5))
def test_row_by_row_equals_all_at_once(length, which):
    rows, baseline = mixtures(2)[which]
    runner = MODEL.runner()
    results = [runner.push(list(row), "baseline", 0) for row in baseline]
    results += [runner.push(list(row), "sample", 0) for row in rows[:length]] + [runner.end()]
    results = [result for result in results if result]
    assert results[-1] == runner.judge(rows[:length], baseline)
    assert [result["final"] for result in results] == [False] * (len(results) - 1) + [True]
    assert results[-1]["status"] == "decided" or len(results) == length // 10 + 1


def test_micropython_gives_the_same_verdicts(tmp_path):
    cases = mixtures(3) + [
        (one.exposure, one.baseline) for one in smells.exposures(2, 4, rows=55, baseline=5)
    ]
    cases.append((cases[-1][0][-1:], cases[-1][1]))
    (tmp_path / "m.enose").write_bytes(MODEL.data)
    (tmp_path / "cases.json").write_text(json.dumps([[part.tolist() for part in case] for case in cases]))
    script = """
import json
from enose.model.file import load
model = load("m.enose")
model.runner().check(model.vectors)
runner, finals = model.runner(), []
for rows, baseline in json.load(open("cases.json")):
    results = [runner.push(row, "baseline", 0) for row in baseline]
    results += [runner.push(row, "sample", 0) for row in rows] + [runner.end()]
    finals.append([result for result in results if result][-1])
print(json.dumps(finals))
"""
    assert last_json(ulab_command(script, tmp_path)) == [MODEL.runner().judge(*case) for case in cases]


def test_a_model_that_needs_a_baseline_never_decides_without_one():
    result = MODEL.runner().judge(TRAINING[0].exposure)
    assert (result["status"], result["label"]) == ("undecided", None)


def test_single_rows_train_and_are_named():
    singles = [one.take(slice(-1, None)) for one in smells.exposures(3)]
    judge = Judge(train(singles, RECIPE, Job()))
    assert [judge(one)["best"] for one in singles] == [one.label for one in singles]


def test_a_budget_cuts_the_table_and_says_the_cost():
    said = []
    model = train(TRAINING, RECIPE, Job(board=with_room(3000), say=said.append))
    assert len(model.data) <= 3000 < len(MODEL.data)
    assert "accuracy goes from 100% to 100%" in said[0]
    with pytest.raises(EnoseError, match="room for 300"):
        train(TRAINING, RECIPE, Job(board=with_room(300)))


def test_training_repeats_exactly():
    assert train(TRAINING, RECIPE, Job()).data == MODEL.data


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('method = "paper-knn"\nblock_row = 3', "did you mean 'block_rows'"),
        ('method = "paper-knn"\nk = 0', "'k': input should be greater than 0"),
        ('method = "paper_knn"', "did you mean 'paper-knn'"),
        ("method = ", "not valid TOML"),
    ],
)
def test_a_bad_recipe_names_its_key(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(EnoseError, match=message):
        recipes.load(tmp_path / "mine.toml")


def test_a_recipe_need_hold_only_what_it_changes(tmp_path):
    (tmp_path / "mine.toml").write_text('method = "paper-knn"\nk = 5')
    assert recipes.load(tmp_path / "mine.toml").settings == RECIPE.settings.model_copy(update={"k": 5})
