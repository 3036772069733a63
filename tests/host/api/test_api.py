"""The Python API, as a researcher uses it."""

import json
import pickle
import re
import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import enose_host
from enose.errors import EnoseError
from support import ROOT, cures, enose, smells

LABELS = [one.label for one in smells.exposures()]


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    folder = tmp_path_factory.mktemp("days")
    for seed, name in enumerate(("monday", "tuesday")):
        smells.save(smells.exposures(seed=seed, baseline=5), folder / name, period_s=1)
    return folder / "monday", folder / "tuesday"


@pytest.fixture(scope="module")
def model(days):
    return enose_host.train(*map(enose_host.read, days))


def frame_of(recordings):
    tables = [pd.DataFrame(one.values, columns=one.channels).assign(label=one.label) for one in recordings]
    return pd.concat([table.assign(id=number) for number, table in enumerate(tables)])


def test_it_makes_the_same_model_and_results_as_the_command_line(days, model, tmp_path):
    enose("train", *days, "-o", tmp_path / "m.enose")
    assert enose_host.load(tmp_path / "m.enose").id == model.id == enose_host.train(*days).id
    files = sorted(days[1].glob("*/*.csv"))
    printed = enose("predict", tmp_path / "m.enose", *files, "--json").stdout.splitlines()
    assert [vars(result) for result in model.predict(days[1])] == list(map(json.loads, printed))
    assert model.predict(files).to_frame()["best"].tolist() == [path.parent.name for path in files]


def test_it_takes_arrays_and_dataframes():
    training, test = smells.exposures(), smells.exposures(seed=1)
    cube = np.array([one.values for one in training])
    for sitting in (frame_of(training), enose_host.read(cube, labels=LABELS, channels=smells.CHANNELS)):
        trained = enose_host.train(sitting)
        for data in (frame_of(test), [one.values for one in test], np.array([one.values for one in test])):
            assert [result.best for result in trained.predict(data)] == LABELS
    assert [result.best for result in trained.predict(test[0].values)] == LABELS[:1]


def test_a_model_that_follows_a_log_has_a_result_for_each_row_however_it_is_labelled():
    log = cures.cure().log.take(slice(0, 300))
    table = pd.DataFrame(log.values, pd.to_datetime(log.time_s, unit="s"), log.channels).assign(
        phase=log.phase
    )
    curve = enose_host.api.models.TrainedModel(cures.model().data)
    expected = curve.predict(log).to_frame()
    assert len(expected) == 300 and expected["odour"].notna().any()
    for data in (table, table.assign(label=np.repeat(["yellowing", "drying"], 150))):
        pd.testing.assert_frame_equal(curve.predict(data).to_frame(), expected)


def test_features_are_a_dataframe(days):
    table = enose_host.features(days[0])
    assert table["label"].tolist() == LABELS
    assert table.groupby("label")["s1_mean"].mean()["lemon"] == pytest.approx(2.85, abs=0.2)


def test_recipes_are_compared_on_one_split_and_nothing_global_changes(days, tmp_path, capfd):
    style, state = dict(matplotlib.rcParams), np.random.get_state()[1].copy()
    found = enose_host.evaluate(*days, recipe=["auto", "paper-knn"])
    assert found.to_frame().index.tolist() == ["auto", "paper-knn", "plain LDA", "plain forest"]
    assert (found.split, found.accuracy, found.macro_f1) == ("sitting", 1, 1)
    assert all(isinstance(figure, matplotlib.figure.Figure) for figure in found.figures.values())
    found.save_report(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text().count("<img") == len(found.figures) > 3
    assert capfd.readouterr() == ("", "") and (np.random.get_state()[1] == state).all()
    assert {key for key, value in style.items() if matplotlib.rcParams[key] != value} <= {"backend"}


def test_macro_f1_weighs_each_class_alike():
    from enose_host.tasks.classifier.baselines import score

    found = score("x", ["a"] * 9 + ["b"], ["A"] * 10)
    assert (found["accuracy"], found["macro_f1"]) == (0.9, pytest.approx(9 / 19))


def test_calibrate_takes_a_model_or_its_file(days, model, tmp_path):
    model.save(tmp_path / "m.enose")
    new = enose_host.calibrate(model, enose_host.read(days[1]))
    assert new.id == enose_host.calibrate(tmp_path / "m.enose", days[1]).id != model.id
    assert pickle.loads(pickle.dumps(new)).predict(days[1]) == new.predict(days[1])


@pytest.mark.parametrize("form", ["recordings", "cube", "rows", "table"])
def test_the_estimator_works_in_cross_val_score(form):
    recordings = smells.exposures(6)
    last = np.array([one.values[-1] for one in recordings])
    forms = {"recordings": recordings, "cube": np.array([one.values for one in recordings]), "rows": last}
    samples = forms.get(form, pd.DataFrame(last, columns=smells.CHANNELS))
    scores = cross_val_score(
        clone(enose_host.SmellClassifier()), samples, np.repeat([7, 8, 9], 6), cv=2, error_score="raise"
    )
    assert scores.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda day: enose_host.train(), "there is no data"),
        (lambda day: enose_host.train([]), "found no recordings in an empty list"),
        (lambda day: enose_host.train(day, chanels="s1"), "no option 'chanels'.*'channels'"),
        (
            lambda day: enose_host.train(day, climate="a,b,c"),
            "--climate is for an odour curve or .*, not for auto",
        ),
        (lambda day: enose_host.train(np.ones((5, 2))), "no exposure has a label"),
        (lambda day: enose_host.evaluate(day, recipe=["auto", "barn"]), "cannot be compared"),
        (lambda day: enose_host.read(np.ones((5, 2)), labels=["a"]), "1 labels for 5 recordings"),
        (lambda day: enose_host.read({"a": 1}), "not a path"),
        (lambda day: enose_host.load("demo-pico").predict(np.ones((5, 2))), "needs rows of 6 channels"),
    ],
)
def test_mistakes_are_named(days, call, said):
    with pytest.raises(EnoseError, match=said):
        call(days[0])


def test_the_worked_example_runs(tmp_path):
    page = (ROOT / "docs/python.md").read_text()
    (tmp_path / "example.py").write_text("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)))
    for command in re.findall(r"^enose (record .*)", (ROOT / "docs/files.md").read_text(), re.M):
        enose(*command.split(), cwd=tmp_path)
    done = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and not done.stderr, done.stderr
    assert "plain forest" in done.stdout and (tmp_path / "smells.enose").exists()
