"""The six-way comparison in `evaluate`, and its report."""

from dataclasses import replace

import numpy as np
import pytest

import enose_host
from enose_host.methods.dms import classifiers, comparison, cropping
from enose_host.training.job import Job
from support import reports, scans

SIX = ["Extra trees", "KNN", "Shrinkage LDA", "MLP", "CNN", "LSTM"]


@pytest.fixture
def without_torch(monkeypatch):
    monkeypatch.setattr(classifiers, "find_spec", lambda name: None)


def compare(recordings, **changes):
    return comparison.compare(
        recordings, scans.recipe("dms-knn", **{"folds": 2, "repeats": 1} | changes).settings, Job()
    )


def test_all_six_learn_by_both_splits_and_the_report_draws_them(tmp_path):
    found = [replace(s, label=s.label.replace("wine", "<b>$x^")) for d in (0, 1) for s in scans.day(d, 3)]
    quick = {"lstm_units": [16], "min_steps": 25, "max_steps": 25, "folds": 2, "repeats": 1}
    lines = [f"{key} = {value}" for key, value in quick.items()]
    done = enose_host.evaluate(
        found, recipe=scans.save(tmp_path / "r.toml", "\n".join(['method = "dms-lstm-small"', *lines]))
    )
    scores = done.comparison
    assert list(scores) == ["2 stratified folds x 1", "Leaving out a sitting"]
    for split in scores.values():
        assert list(split) == SIX and all(
            len(folds) == 2 and np.mean(folds) > 0.7 for folds in split.values()
        )
    done.save_report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert all(f"<td>{name}</td>" in page for name in SIX) and "<b>" not in page
    assert reports.readable_plots(page) >= 8
    assert all(
        f"<h2>{title}</h2>" in page for title in ("Dispersion plots", "Entropy crop", "Classifiers compared")
    )


def test_no_held_out_scan_shapes_its_own_crop_or_components(monkeypatch, without_torch):
    found, seen, crop_stage = scans.day(0, 2) + scans.day(1, 2), [], cropping.crop_stage
    monkeypatch.setattr(
        cropping, "crop_stage", lambda given, *rest: seen.append(given) or crop_stage(given, *rest)
    )
    compare(found)
    for one, other in (seen[:2], seen[2:]):
        assert set(one) == set(found) - set(other)
        assert sorted(scan.label for scan in one) == sorted(scans.LABELS * 2)
    assert [{scan.sitting for scan in fold} for fold in seen[2:]] == [{"day 1"}, {"day 0"}]
    settings = scans.recipe("dms-knn").settings
    first, second = (
        classifiers.PlotFold(found[:6], test, settings, Job()) for test in (found[6:], found[:1])
    )
    assert (first.components[0] == second.components[0]).all()


def test_labels_that_mean_nothing_score_near_chance(without_torch):
    found = scans.day(0, 40, ["wine"])
    scores = compare([replace(scan, label="ab"[n % 2]) for n, scan in enumerate(found)], repeats=2)[0]
    assert all(np.mean(folds) < 0.75 for folds in scores["2 stratified folds x 2"].values())


def test_the_scans_dates_are_the_groups_within_one_folder(without_torch):
    dated = [
        replace(s, sitting="", time_s=np.full(16, 86_400.0 * d)) for d in (0, 1, 2) for s in scans.day(d)
    ]
    assert len(compare(dated)[0]["Leaving out a day"]["KNN"]) == 3


def test_what_cannot_be_compared_is_said(without_torch):
    scores, notes = compare(scans.day(0, 2)[:4])
    assert [list(split) for split in scores.values()] == [SIX[:3]]
    assert "No group could be left out" in notes[0] and "enose[deep]" in notes[1]
    assert compare(scans.day(0, 2), repeats=0)[0] == {}
