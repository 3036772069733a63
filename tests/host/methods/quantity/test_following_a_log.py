import json

import numpy as np
import pytest

import enose_host
from enose.errors import EnoseError
from enose.model.regressors import Forest, Network
from enose.model.stages.quantities import blend
from enose_host import boards
from enose_host.data.prediction import elapsed_ms, rows
from enose_host.deployment.memory import check_fit
from enose_host.methods.quantity import regressors
from support.gas_logs import LAGS, answers, log, model
from support.micropython import HEAP_PRELUDE, last_json, ulab_command

SCRIPT = """
def lap(runner, file, worst):
    for _ in range(60):
        values, phase, at_ms, expected = json.loads(file.readline())
        found = runner.push(values, phase, at_ms)["quantities"]["co_ppm"]
        worst[0] = max([worst[0]] + [abs(found[key] - expected[key]) for key in found])

model = load("model.enose")
model.runner().check(model.vectors)
runner, worst, heaps = model.runner(), [0], [0] * 7
with open("rows.jsonl") as file:
    for number in range(7):
        lap(runner, file, worst)
        heaps[number] = await retained()
again = model.runner()
again.restore(json.loads(json.dumps(runner.state())))
last = [one.push([60, 90, 130], "sample", runner.uptime_ms) for one in (runner, again)]
print(json.dumps({"worst": worst[0], "heaps": heaps, "last": last}))
"""


def node_rows(table):
    recording = enose_host.read(table)[0].select(model().channels)
    return list(rows(recording, elapsed_ms(recording, 0)))


def test_memory_undoes_the_lag_and_the_intervals_hold_on_another_log():
    later = log(1)
    value, low, high = answers(model(), later)
    plain = np.c_[np.ones(len(later)), later[list(LAGS)], later[list(LAGS)] ** 2]
    least = np.abs(plain @ np.linalg.lstsq(plain, later.co_ppm)[0] - later.co_ppm).mean()
    assert np.abs(value - later.co_ppm).mean() < 0.6 * least
    assert 0.8 < np.mean((low <= later.co_ppm) & (later.co_ppm <= high)) < 0.99
    assert low.min() >= 0


def test_it_declares_its_target_and_fits_the_board():
    assert model().channels == list(LAGS) and len(model().data) <= 16_000
    assert [(one["name"], one["unit"]) for one in model().outputs] == [("co_ppm", "ppm")]
    assert "note" in check_fit(boards.load("pico-w"), [model()])


def test_no_answer_depends_on_a_later_row_or_on_the_target():
    later = log(2, 200)
    short = later[:120].drop(columns="co_ppm")
    assert np.array_equal(answers(model(), short), answers(model(), later)[:, :120])


def test_intervals_widen_for_a_drifted_sensor_and_for_a_stronger_gas():
    def width(table):
        _, low, high = answers(model(), table)
        return np.median(high - low)

    usual = log(3, 200)
    assert width(usual.assign(mq4=usual.mq4 * 1.5)) > 2 * width(usual)
    stronger = log(3, 400, most=400)
    _, low, high = answers(model(), stronger)
    assert np.mean((low <= stronger.co_ppm) & (stronger.co_ppm <= high)) > 0.7


def test_a_missing_sensor_is_named_and_a_row_without_most_sensors_has_no_answer():
    later = log(4, 100)
    later.loc[50, "mq2"] = later.loc[60, ["mq2", "mq7"]] = np.nan
    results = model().predict(later)
    assert results[50].failed == ["mq2"] and results[50].quantities["co_ppm"]["value"] is not None
    assert results[60].quantities == {"co_ppm": {"value": None, "low": None, "high": None}}
    assert results[61].failed == [] and results[61].quantities["co_ppm"]["value"] is not None


def test_a_restart_keeps_the_memory():
    given = node_rows(log(5, 100))
    first, restored, fresh = model().runner(), model().runner(), model().runner()
    for row in given[:45]:
        first.push(*row)
    restored.restore(json.loads(json.dumps(first.state())))
    same_moment = (given[45][0], "sample", given[44][2])
    assert first.push(*same_moment) == restored.push(*same_moment) != fresh.push(*same_moment)


def test_micropython_gives_the_same_answers_with_a_flat_heap(tmp_path):
    later = log(6, 420)
    expected = [one.quantities["co_ppm"] for one in model().predict(later)]
    lines = [json.dumps([*row, one]) for row, one in zip(node_rows(later), expected, strict=True)]
    (tmp_path / "rows.jsonl").write_text("\n".join(lines))
    model().save(tmp_path / "model.enose")
    found = last_json(ulab_command(HEAP_PRELUDE + SCRIPT, tmp_path))
    assert found["worst"] < 0.02 and found["last"][0] == found["last"][1]
    assert np.median(np.diff(found["heaps"])) < 256


@pytest.mark.parametrize("family", ["linear", "network", "forest"])
def test_a_packed_member_gives_what_was_fitted(family):
    rng = np.random.default_rng(0)
    inputs = rng.uniform(-1, 1, (200, 5))
    values = 30 * inputs[:, 0] - 20 * inputs[:, 1] ** 2
    fitted = {
        "linear": lambda: regressors.linear(inputs, values, 0.1),
        "network": lambda: regressors.network(inputs, values, 0.01, rng),
        "forest": lambda: regressors.forest(inputs, values, 5, 30, 0),
    }[family]()
    packed = (Forest if family == "forest" else Network)(fitted.spec())
    found = [packed.predict(np.r_[1, row]) for row in inputs]
    assert found == pytest.approx(fitted.predict(inputs), abs=0.01)
    assert np.abs(found - values).mean() < 0.5 * values.std()


def test_a_wild_member_moves_the_interval_but_not_the_value():
    assert blend([10, 12, 1000], [0.4, 0.4, 0.2]) == pytest.approx((11.5, 198.5))


def test_calibration_corrects_a_changed_gain_from_a_few_values():
    def drifted(seed):
        table = log(seed, 400)
        return table.assign(**{name: 20 + (table[name] - 20) * 0.8 for name in LAGS})

    few, later = drifted(7), drifted(8)
    few.loc[few.index % 40 != 35, "co_ppm"] = np.nan
    revised = enose_host.calibrate(model(), few)
    (old, *_), (new, low, high) = answers(model(), later), answers(revised, later)
    assert np.abs(new - later.co_ppm).mean() < 0.6 * np.abs(old - later.co_ppm).mean()
    assert np.mean((low <= later.co_ppm) & (later.co_ppm <= high)) > 0.8
    assert "co_ppm: from 10 values" in revised.summary and revised.outputs == model().outputs
    assert len(revised.data) <= 16_000
    with pytest.raises(EnoseError, match="'co_ppm' has no numbers"):
        enose_host.calibrate(model(), few.drop(columns="co_ppm"))
