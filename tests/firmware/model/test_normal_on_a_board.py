"""The same answers from `normal` on MicroPython with ulab, and at a board's precision."""

import json

import numpy as np
import pytest

import enose_host
from enose.model.stages import unusual_log
from support.cures import changed, hours, node_rows
from support.micropython import HEAP_PRELUDE, last_json, ulab_command
from support.usual_air import cure, fit, model

SCRIPT = """
def day(runner, file, found):
    for _ in range(DAY_ROWS):
        row, expected = json.loads(file.readline())
        result = runner.push(*row)
        if result and result["score"] is not None:
            assert abs(result.pop("score") - expected.pop("score")) < 0.01, row
            found["unusual"] += result["unusual"]
        assert result == expected, (result, expected)

model = load("model.enose")
model.runner().check(model.vectors)
runner, found = model.runner(), {"unusual": 0, "heaps": [0] * 7}
with open("rows.jsonl") as file:
    for number in range(7):
        day(runner, file, found)
        found["heaps"][number] = await retained()
        if number == 4 and runner.state():
            state, runner = json.dumps(runner.state()), model.runner()
            runner.restore(json.loads(state))
            runner.first_step_ms = STEP_MS
print(json.dumps(found))
"""


def replayed(trained, log, folder):
    """Run the log on MicroPython, with a restart in it, and compare each result with this computer's."""
    runner, rows = trained.runner(), node_rows(log)
    rows = [([None if np.isnan(x) else x for x in values], *rest) for values, *rest in rows]
    (folder / "rows.jsonl").write_text("\n".join(json.dumps([row, runner.push(*row)]) for row in rows))
    (folder / "model.enose").write_bytes(trained.data)
    settings = f"DAY_ROWS, STEP_MS = {len(rows) // 7}, {log.period_ms}\n"
    return last_json(ulab_command(HEAP_PRELUDE + settings + SCRIPT, folder))


@pytest.mark.parametrize(("columns", "fault"), [(12, "rot"), (9, "scorching")])
def test_micropython_follows_a_log_alike_with_a_flat_heap(tmp_path, columns, fault):
    names = cure().log.channels[:columns]
    trained, log = fit(cure().log.select(names), board="pico-w"), cure("cycle", 1, fault).log
    log = changed(log, abs(hours(log) - 30) < 5, slice(1, 3), np.nan).select(trained.channels)
    found = replayed(trained, log, tmp_path)
    assert found["unusual"] > 100 and np.median(np.diff(found["heaps"])) < 256


def test_micropython_judges_exposures_alike(tmp_path):
    trained = enose_host.train(cure().log.exposures()[:40], recipe="normal", board="pico-w")
    found = replayed(trained, cure("cycle", 1, "rot").log.select(trained.channels), tmp_path)
    assert trained.follows == "exposures" and found["unusual"] > 80
    assert np.median(np.diff(found["heaps"])) < 256


def test_float32_gives_the_same_alarm(monkeypatch):
    log = cure("continuous", 1, "rot").log

    def scores():
        return [line["score"] for line in model("continuous").lines([log])]

    expected = scores()
    monkeypatch.setattr(unusual_log, "floats", lambda values: np.array(values, "f4"))
    np.testing.assert_allclose(scores(), expected, atol=0.01)
