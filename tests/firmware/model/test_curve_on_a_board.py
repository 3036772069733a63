"""The same curve on MicroPython with ulab, and at a board's precision."""

import json
import math

import numpy as np
import pytest

from enose.model.stages import conductance, smoke_filter
from enose_host.tasks.curve.evaluation import odours
from support.cures import RIGS, cure, fit, model, node_rows
from support.micropython import HEAP_PRELUDE, last_json, ulab_command

SCRIPT = """
def day(curve, file, found):
    for _ in range(DAY_ROWS):
        values, phase, at_ms, expected = json.loads(file.readline())
        result = curve.push(values, phase, at_ms)
        assert (result and result["odour"] is not None or False) == (expected is not None)
        if expected is not None:
            found["worst"] = max(found["worst"], abs(result["odour"] - expected))
            found["count"] += 1

model = load("model.enose")
model.runner().check(model.vectors)
curve, found = model.runner(), {"worst": 0, "count": 0, "heaps": [0] * 7}
with open("rows.jsonl") as file:
    for number in range(7):
        day(curve, file, found)
        found["heaps"][number] = await retained()
again = model.runner()
again.restore(json.loads(json.dumps(curve.state())))
found["restored"] = again.head.odour
print(json.dumps(found))
"""


def trained_by(layout, recipe):
    return fit(cure(layout).log, interference_ms=None) if recipe == "no smoke" else model(layout, recipe)


@pytest.mark.parametrize(
    ("layout", "recipe"),
    [("cycle", "barn"), ("continuous", "barn"), ("cycle", "paper-barn"), ("cycle", "no smoke")],
)
def test_micropython_gives_the_same_curve_with_a_flat_heap(tmp_path, layout, recipe):
    trained, log = trained_by(layout, recipe), cure(layout, 1).log
    expected = odours(trained, log)
    rows = [
        [*row, None if np.isnan(odour) else odour]
        for row, odour in zip(node_rows(log), expected, strict=True)
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "model.enose").write_bytes(trained.data)
    found = last_json(ulab_command(f"{HEAP_PRELUDE}DAY_ROWS = {len(rows) // 7}\n{SCRIPT}", tmp_path))
    assert found["count"] == np.sum(~np.isnan(expected)) and found["worst"] < 2e-4
    # A reading leaves some 100 bytes behind, and a few are off by more. A block lost a tick is 384 a day.
    assert np.median(np.diff(found["heaps"])) < 256
    assert found["restored"] == pytest.approx(expected[~np.isnan(expected)][-1], abs=0.05)


def narrowed(value):
    """Every float in a stage's settings and state as a float32, which then spreads through its arithmetic."""
    if isinstance(value, list | tuple):
        return type(value)(map(narrowed, value))
    if isinstance(value, dict):
        return {key: narrowed(item) for key, item in value.items()}
    return np.float32(value) if isinstance(value, float) else value


@pytest.mark.parametrize("layout", RIGS)
@pytest.mark.parametrize("recipe", ["barn", "paper-barn", "no smoke"])
def test_float32_gives_the_same_curve(monkeypatch, layout, recipe):
    trained = trained_by(layout, recipe)
    log = cure(layout, 1).log
    expected = odours(trained, log)
    for module, name in [
        (conductance, "exp"),
        (conductance, "log"),
        (smoke_filter, "exp"),
        (smoke_filter, "log"),
    ]:
        monkeypatch.setattr(module, name, lambda x, name=name: np.float32(getattr(math, name)(x)))
    for module in ("conductance", "unmix"):
        monkeypatch.setattr(f"enose.model.stages.{module}.floats", lambda values: np.array(values, "f4"))
    curve = trained.runner()
    for stage in curve.stages:
        vars(stage).update(narrowed(vars(stage)))
    results = [curve.push(narrowed(values), phase, at_ms) for values, phase, at_ms in node_rows(log)]
    found = np.array([result and result["odour"] for result in results], float)
    np.testing.assert_allclose(found, expected, atol=2e-3, rtol=1e-3)
    assert isinstance(curve.head.odour, np.float32)
