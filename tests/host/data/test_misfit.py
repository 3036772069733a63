"""Input in another unit or form is refused, and drift is not."""

from dataclasses import replace

import numpy as np
import pytest

import enose_host
from enose.errors import EnoseError
from enose_host.data import misfit
from enose_host.data.recording import Recording
from support.cures import cure
from support.tables import LEVELS, csv, readings, write


@pytest.fixture(scope="module")
def curve():
    return enose_host.train([cure("cycle", 0).log], recipe="barn", interference_every="6h")


def later(gases=lambda x: x, **climate):
    log = cure("cycle", 1).log.take(slice(1500))
    values = np.c_[gases(log.values[:, :-3]), log.values[:, -3:]]
    for name, change in climate.items():
        values[:, log.channels.index(name)] = change(log.column(name))
    return replace(log, values=values)


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (lambda: later(humidity=lambda x: x / 100), "humidity reads about .* in percent"),
        (lambda: later(temperature=lambda x: x + 273.15), "temperature reads"),
        (lambda: later(temperature=lambda x: x * 1.8 + 32), "temperature reads"),
        (lambda: later(pressure=lambda x: x / 10), "pressure reads"),
        (lambda: later(lambda x: x * 1000), "in the units"),
        (lambda: later(lambda x: 1 / x), "conductance"),
        (lambda: later(lambda x: 1000 / x), "conductance"),
        (lambda: replace(later(), phase=None), "no phase column"),
        (lambda: replace(later(), time_s=None), "no time column"),
    ],
)
def test_a_curve_refuses_a_misfit_with_the_cause(curve, log, cause):
    with pytest.raises(EnoseError, match=f"does not fit the model: .*{cause}"):
        curve.predict(log())


@pytest.mark.parametrize("gain", [0.2, 5, np.geomspace(0.3, 3, 9)])
def test_drift_and_weather_are_no_misfit(curve, gain):
    log = later(lambda x: x * gain, temperature=lambda x: x - 15, pressure=lambda x: x - 150)
    assert len(curve.predict(log.take(slice(300)))) == 300


def test_a_classifier_withholds_its_verdict_and_is_not_calibrated(tmp_path):
    write(
        tmp_path,
        {f"{label}/{n}.csv": csv("a,b,c", readings(label, seed=n)) for label in LEVELS for n in range(3)},
    )
    model = enose_host.train(tmp_path, recipe="paper-knn")
    assert "does not fit" not in str(model.predict(readings() * 4))
    for values in (readings() * 1000, readings() / [1000, 1, 1], 1 / readings()):
        (result,) = model.predict(values)
        assert (result.status, result.label) == ("unknown", None) and "a reads about" in result.reason
    with pytest.raises(EnoseError, match="does not fit the model"):
        enose_host.calibrate(model, enose_host.read(readings() * 1000, labels="mint", channels="a,b,c"))


def test_a_channel_with_a_wide_range_may_move_far():
    def recording(voc):
        return Recording("x", ("voc", "a", "b", "c"), np.c_[voc, readings()])

    trained = misfit.profile([recording(np.geomspace(400, 60_000, 12))])
    assert misfit.cause(recording(np.full(12, 9)), trained, is_log=False) is None


def test_a_models_period_decides_an_ambiguous_unit(tmp_path):
    for label in LEVELS:
        write(tmp_path, {f"{label}.csv": csv("timestamp,a,b,c", 3000 * np.arange(12), readings(label))})
    model = enose_host.train(tmp_path, recipe="paper-knn", time_unit="ms")
    assert model.period_ms == 3000 and model.predict(tmp_path / "mint.csv")[0].best == "mint"
