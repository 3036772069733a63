"""The crop, the normalised rows and the recipe dms-knn."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.errors import EnoseError
from enose.model.stages import build
from enose_host.data.prediction import Judge
from enose_host.data.recording import Recording
from enose_host.methods.dms import cropping
from support import enose, scans

SETTINGS = scans.recipe("dms-knn").settings


@pytest.fixture(scope="module")
def judge():
    return Judge(scans.fitted([scan for day in range(3) for scan in scans.day(day, 2)]))


@given(st.integers(0, 10), st.integers(0, 20))
def test_the_crop_finds_planted_curves_not_noise_or_one_tall_peak(row, column):
    plot = np.random.default_rng(0).normal(0, 0.1, (20, 40))
    plot[:, column + 10] += 500
    plot[row : row + 10, column : column + 20 : 3] += 50
    plot[row : row + 10, column + 19] += 50
    crop = cropping.crop_stage([Recording("a", tuple(f"c{n}" for n in range(40)), plot)], SETTINGS)
    assert (crop["first"], crop["last"], crop["parts"]) == (row, row + 10, [[column, column + 20]])


@given(st.integers(1, 16))
def test_rows_are_normalised_by_polarity_however_they_arrive(chunk):
    scan = scans.day()[0]
    spec = cropping.crop_stage([scan], SETTINGS) | {"noise": 0}
    stage = build(spec)
    stage.start()
    for at in range(0, 16, chunk):
        stage.step(scan.exposure[at : at + chunk])
    parts = [scan.exposure[spec["first"] : spec["last"], a:b].T for a, b in spec["parts"]]
    assert stage.flush() == pytest.approx(np.hstack([((p - p.mean(0)) / p.std(0)).T for p in parts]))


def test_one_scan_a_class_is_enough():
    judge = Judge(scans.fitted(scans.day()))
    assert [judge(scan)["label"] for scan in scans.day(each=4)[3:]] == list(scans.LABELS) * 3


def test_the_vote_goes_by_distance_not_by_count():
    known = scans.day(each=4)
    one_fish = [known[0], *(scan for scan in known if scan.label != "fish")]
    assert Judge(scans.fitted(one_fish))(known[3])["label"] == "fish"


def test_other_days_are_named_and_untrained_smells_are_not(judge):
    for day in (10, 11, 12):
        assert [judge(scan)["label"] for scan in scans.day(day)] == list(scans.LABELS)
        assert {judge(s)["status"] for s in scans.day(day, labels=("air", "garlic"))} == {"unknown"}


def test_gain_and_zero_do_not_matter_and_a_dead_detector_is_unknown(judge):
    scan = scans.day(10)[0]
    currents = np.arange(len(scan.channels)) > 0
    drifted = judge(replace(scan, values=np.where(currents, scan.values * 2 + 30, scan.values)))
    assert drifted["label"] == "fish"
    assert drifted["confidence"] == pytest.approx(judge(scan)["confidence"], abs=0.02)
    assert judge(replace(scan, values=np.where(currents, 0, scan.values)))["status"] == "unknown"


def test_one_polarity_can_be_chosen():
    model = scans.fitted(scans.day(), polarity="neg")
    ((first, last),) = model.stages[0]["parts"]
    assert {name[:3] for name in model.channels[first:last]} == {"neg"}


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        ({"usv": scans.USV * 0.7}, "140"),
        ({"usv": scans.USV[:-1]}, "15 complete rows, not 16"),
        ({"ucv": scans.UCV + 1}, "46 steps from -4 to 14 V"),
        ({"ucv": np.append(scans.UCV, 13.4)}, "47 steps"),
    ],
)
def test_another_grid_is_refused_by_name(judge, grid, cause):
    odd = replace(scans.day(**grid)[0], source="odd.json")
    with pytest.raises(EnoseError, match=f"odd.json.* another grid.*{cause}"):
        judge(odd)
    with pytest.raises(EnoseError, match=f"odd.json.* another grid.*{cause}"):
        scans.fitted([odd.select(judge.model.channels), *scans.day()])
    assert judge(scans.day()[0])["label"] == "fish"


def test_scans_that_do_not_differ_are_refused():
    scan = scans.day()[0]
    with pytest.raises(EnoseError, match="all the same"):
        scans.fitted([scan, replace(scan, label="other")])


def test_from_the_command_line_bad_scans_are_named_and_the_rest_judged(tmp_path):
    for label in scans.LABELS:
        scans.save(tmp_path / "day" / label / "2026-01-01T09_00_00.094Z.json", scans.result(label))
    enose("train", tmp_path / "day", "-o", tmp_path / "m.enose", "--recipe", "dms-knn")
    invalid = scans.result()
    invalid["MeasurementData"]["DataValid"] = False
    new = {"invalid": invalid, "narrow": scans.result(ucv=scans.UCV[5:]), "good": scans.result("lemon", 1)}
    files = [scans.save(tmp_path / f"{name}.json", result) for name, result in new.items()]
    done = enose("predict", tmp_path / "m.enose", *files, "--json", ok=False)
    assert (
        "invalid.json: it is marked invalid" in done.stderr and "narrow.json has another grid" in done.stderr
    )
    assert [json.loads(line)["label"] for line in done.stdout.splitlines()] == ["lemon"]
