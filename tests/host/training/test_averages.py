import json

import numpy as np
import pytest

from enose.model.stages import build
from enose_host.data.prediction import elapsed_ms, rows
from enose_host.data.recording import Recording
from enose_host.training import averages


def ragged_log(seed):
    """A log with gaps in time, missing values, and a valve cycle."""
    rng = np.random.default_rng(seed)
    values = 50 + np.cumsum(rng.standard_normal((200, 3)), axis=0)
    values[rng.random(values.shape) < 0.1] = np.nan
    time_s = np.cumsum(rng.choice([0, 1, 1, 1, 2, 500], 200)).astype(float)
    phase = rng.choice(["baseline", "sample", "sample", "rest"], 200)
    return Recording("log", ("a", "b", "c"), values, time_s=time_s, phase=phase)


@pytest.mark.parametrize("relative", [None, np.array([1, 1, 0])])
@pytest.mark.parametrize("seed", range(3))
def test_training_sees_what_the_stage_gives_even_over_a_restart(seed, relative):
    log = ragged_log(seed)
    spec = averages.fit_stage([log], [3000, 60_000], relative=relative)
    stage, found, times_ms = build(spec), [], elapsed_ms(log, 1000)
    for number, (values, phase, _) in enumerate(rows(log, times_ms)):
        if number == 100:
            kept, stage = json.dumps([getattr(stage, name) for name in stage.KEPT]), build(spec)
            stage.kept, stage.waited_ms = json.loads(kept)
        if stage.step((values, phase, int(times_ms[number] - times_ms[max(number - 1, 0)]))):
            found.append(stage.rows.copy())
    assert np.allclose(found, averages.outputs(spec, log, 1000))


def test_an_average_starts_as_a_plain_mean_and_forgets_during_a_gap():
    log = Recording("log", ("a",), np.array([[1.0], [3.0], [np.nan], [9.0]]), time_s=np.array([0, 1, 2, 1e5]))
    found = averages.outputs(averages.fit_stage([log], [1e7]), log, 1000)[:, :, 0]
    assert found[2, 0] == found[1, 0]
    assert found[2, 1] == pytest.approx(found[:3, 0].mean(), abs=1e-3)
    assert found[3, 1] == pytest.approx(found[3, 0], abs=1e-3)
