"""The stages of `auto`, against plain formulas and on MicroPython."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.errors import EnoseError
from enose.model.chain import Chain
from enose.model.stages import build
from enose.model.stages.left_out import squares_without
from enose.model.stages.view import BASIS_UNIT, View
from enose_host.data.prediction import Judge
from enose_host.methods.auto import views
from enose_host.methods.auto.views import Plan
from enose_host.training import recipes
from enose_host.training.job import Job
from enose_host.training.train import train
from support import smells
from support.micropython import last_json, ulab_command


def formulas(rows):
    mean, time = rows.mean(axis=0), np.linspace(-1, 1, len(rows))
    return {
        "mean": mean,
        "pattern": mean / (np.linalg.norm(mean) + 0.1),
        "difference": np.sinh(rows).mean(axis=0),
        "direction": np.sinh(rows).mean(axis=0) / (np.linalg.norm(np.sinh(rows).mean(axis=0)) + 1),
        "first": rows[0],
        "last": rows[-1],
        "low": rows.min(axis=0),
        "high": rows.max(axis=0),
        "spread": rows.std(axis=0),
        "roughness": np.sqrt((np.diff(rows, axis=0) ** 2).sum(axis=0) / max(len(rows) - 1, 1)),
        "slope": time @ (rows - mean) / len(rows),
        "bend": time**2 @ (rows - mean) / len(rows),
        "twist": (time**3 - 0.6 * time) @ (rows - mean) / len(rows),
        "opening": rows[0] - mean,
        "closing": rows[-1] - mean,
    }


@given(st.lists(st.integers(1, 9), min_size=1, max_size=6))
def test_a_summary_follows_its_formulas_however_the_rows_arrive(sizes):
    rows = np.random.default_rng(sum(sizes)).normal(5, 1, (sum(sizes), 6))
    spec = {"parts": list(formulas(rows)), "looks": [4, 7], "copies": 2, "relative": True, "faint": 0.1}
    stage = build({"kind": "format_1_summary"} | spec)  # it has today's parts too
    stage.start()
    outputs = [stage.step(chunk) for chunk in np.split(rows, np.cumsum(sizes)[:-1])] + [stage.flush()]
    ends = [(count, look) for count, look in [(4, 1), (7, 2), (len(rows), 0)] if count <= len(rows)]
    copies = np.hsplit(rows, 2)
    expected = [np.r_[*formulas(copy[:count]).values(), look] for count, look in ends for copy in copies]
    np.testing.assert_allclose(np.vstack([one for one in outputs if one is not None]), expected, atol=1e-7)


@given(st.lists(st.integers(1, 5), min_size=1, max_size=6))
def test_despiking_takes_medians_of_three_however_the_rows_arrive(sizes):
    rows, stage = np.random.default_rng(sum(sizes)).normal(5, 1, (sum(sizes), 3)), build({"kind": "despike"})
    stage.start()
    assert stage.baseline(np.array([[1.0] * 3, [90.0] * 3, [2.0] * 3])).tolist() == [[2.0] * 3]
    assert stage.flush_baseline() is None
    outputs = [stage.step(chunk) for chunk in np.split(rows, np.cumsum(sizes)[:-1])] + [stage.flush()]
    expected = [np.median(rows[at : at + 3], axis=0) for at in range(len(rows) - 2)] or rows
    np.testing.assert_array_equal(np.vstack([one for one in outputs if one is not None]), expected)


def test_air_correction_undoes_a_gain_in_one_copy_and_an_offset_in_the_next():
    air, rows = np.array([10.0, -4.0, 0.1]), np.array([[12.0, -3.0, 5.0], [20.0, -1.0, 7.0]])
    spec = {"air": air, "today": air, "scaled": [True, True, False], "rows": 2, "copies": 3}
    chain = Chain([{"kind": "air_correction"} | spec])
    gains, offsets = np.array([2.0, 0.5, 1.0]), np.array([-10.0, 9.0, 3.0])
    np.testing.assert_allclose(chain.run(rows * gains, np.array([air * gains]))[:, :3], rows)
    found = chain.run(rows + offsets, np.array([air + offsets]))
    np.testing.assert_allclose(found, np.hstack([rows, rows, rows + offsets]))


@pytest.mark.parametrize("left_out", [[], [1], [0, 3]])
def test_a_view_measures_the_mahalanobis_distance_in_the_columns_that_it_has(left_out):
    rng = np.random.default_rng(0)
    points, classes = rng.normal(0, 1, (40, 5)) @ rng.normal(0, 1, (5, 5)), np.arange(40) % 2
    leeway, kept = rng.uniform(0.001, 0.002, 5), np.setdiff1d(range(5), left_out)
    spec = views.fit(points, classes, Plan("level", 1), leeway, 0)
    means = np.array([points[classes == label].mean(axis=0) for label in (0, 1)])
    covariance = np.cov((points - means[classes]).T, bias=True) + np.diag(leeway)
    gaps = (points[:, None] - means)[..., kept]
    expected = np.einsum("nki,ij,nkj->nk", gaps, np.linalg.inv(covariance[np.ix_(kept, kept)]), gaps)
    found = np.array([squares_without(View(spec, 2), point, left_out) for point in points])
    assert 0 < (found - expected).mean() < 0.3
    np.testing.assert_allclose(found - (found - expected).mean(), expected, rtol=0.1, atol=0.1)


@pytest.mark.parametrize("columns", [6, 256])
def test_a_sharp_view_keeps_its_distances_in_float32(columns):
    """Classes that vary mostly along one line, where the subtraction in a distance loses the most."""
    rng = np.random.default_rng(0)
    classes = np.arange(60) % 6
    points = (
        rng.normal(0, 1, (6, columns))[classes]
        + rng.normal(0, 1, (60, 1))
        + rng.normal(0, 0.005, (60, columns))
    )
    spec = views.fit(points, classes, Plan("level", 64), np.full(columns, 0.001), 0.5)
    single, table = View(spec, 6), spec["table"].astype(np.float32)
    basis, single.factors = np.float32(spec["basis"] * BASIS_UNIT), single.factors.astype(np.float32)
    single.project, single.restore = (lambda vector: -vector @ basis), basis.dot
    single.products = lambda vector: vector @ table * np.float32(-2 * spec["unit"])
    found = np.array(
        [single.nearest(single.squares(single.point(point))) for point in points.astype(np.float32)]
    )
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, views.log_distances(spec, points, 6), atol=0.03)


@pytest.mark.parametrize(("baseline", "spike"), [(0, 1), (12, 1), (12, 500)])
def test_micropython_row_by_row_gives_the_laptops_verdicts(tmp_path, baseline, spike):
    recordings = smells.exposures(4, rows=40, baseline=baseline)
    for one in recordings:
        one.values[30, 2] *= spike
    model = train(recordings, recipes.load("auto"), Job())
    assert ({"kind": "despike"} in model.stages) == (spike > 1)
    fresh = smells.exposures(2, seed=5, rows=40, baseline=baseline)
    fresh[0].values[baseline:, 1] *= 3
    fresh[2].values[baseline + 5 :, 3] = np.nan
    (tmp_path / "m").write_bytes(model.data)
    (tmp_path / "rows").write_text(json.dumps([one.values.tolist() for one in fresh]).replace("NaN", "null"))
    script = f"""
import json
from enose.model.file import load
model = load("m")
model.runner().check(model.vectors)
runner, finals = model.runner(), []
for rows in json.load(open("rows")):
    said = [runner.push(row, "baseline" if n < {baseline} else "sample", 0) for n, row in enumerate(rows)]
    finals += [one for one in said + [runner.end()] if one and one.pop("final")]
print(json.dumps([finals, runner.health()]))
"""
    finals, health = last_json(ulab_command(script, tmp_path))
    laptop = [Judge(model)(one) for one in fresh]
    assert finals == [one | {"confidence": pytest.approx(one["confidence"], abs=1e-3)} for one in laptop]
    assert [one["label"] for one in finals[1:]] == [one.label for one in fresh[1:]]
    assert finals[2]["failed"] == ["s4"]
    assert health == {"calibration_due": False}


def test_a_stage_without_one_of_its_settings_is_refused_by_name():
    with pytest.raises(EnoseError, match="stage 'signed_log' lacks its setting 'gain'"):
        build({"kind": "signed_log"})
