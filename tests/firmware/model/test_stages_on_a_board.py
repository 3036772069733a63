"""The same stages on MicroPython with ulab, and at a board's precision."""

import json

import numpy as np
import pytest

from enose.model.stages import progress_filter, tick_scores
from enose_host.data.prediction import elapsed_ms, rows
from support.micropython import HEAP_PRELUDE, last_json, ulab_command
from support.processes import cure, cure_model, lines, one_after_another

SCRIPT = """
def day(runner, file, found):
    for _ in range(288):
        values, phase, at_ms, expected = json.loads(file.readline())
        result = runner.push(values, phase, at_ms) or runner.idle()
        assert result["stage"] == expected["stage"] and result["failed"] == expected["failed"]
        for key in ("confidence", "hours_left"):
            found[key] = max(found[key], abs((result[key] or 0) - (expected[key] or 0)))

model = load("model.enose")
model.runner().check(model.vectors)
runner, found = model.runner(), {"confidence": 0, "hours_left": 0, "heaps": [0] * 10}
with open("rows.jsonl") as file:
    for number in range(10):
        day(runner, file, found)
        runner.restore(json.loads(json.dumps(runner.state())))
        runner.uptime_ms = (288 * number + 287) * 300_000
        found["heaps"][number] = await retained()
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def log():
    """Two cures, of which the first loses a sensor."""
    both = one_after_another(cure(3), cure(4), 1 / 12).select(cure_model().channels)
    both.values[900:1500, 1] = np.nan
    return both.take(slice(2880))


def test_micropython_gives_the_same_stages_with_a_flat_heap(tmp_path, log):
    given = zip(rows(log, elapsed_ms(log, 0)), lines(cure_model(), log), strict=True)
    text = "\n".join(json.dumps([*row, line]) for row, line in given)
    (tmp_path / "rows.jsonl").write_text(text.replace("NaN", "null"))
    (tmp_path / "model.enose").write_bytes(cure_model().data)
    found = last_json(ulab_command(HEAP_PRELUDE + SCRIPT, tmp_path))
    assert found["confidence"] < 0.005 and found["hours_left"] < 0.1
    assert np.median(np.diff(found["heaps"])) < 256


class SinglePrecision:
    """numpy, with new arrays in float32."""

    def __getattr__(self, name):
        if name in ("ones", "zeros"):
            return lambda shape: getattr(np, name)(shape, "f4")
        return getattr(np, name)


def test_float32_gives_the_same_stages(monkeypatch, log):
    expected = lines(cure_model(), log)
    monkeypatch.setattr(progress_filter, "np", SinglePrecision())
    for module in (progress_filter, tick_scores):
        monkeypatch.setattr(module, "floats", lambda values: np.array(values, "f4"))
    runner = cure_model().runner()
    found = [runner.push(*row) or runner.idle() for row in rows(log, elapsed_ms(log, 0))]
    assert runner.head.chances.dtype == runner.head.offsets[0].dtype == np.float32
    assert [line["stage"] for line in found] == [line["stage"] for line in expected]
    hours = np.array([[line["hours_left"] for line in some] for some in (found, expected)], float)
    np.testing.assert_allclose(*hours, atol=0.1)
