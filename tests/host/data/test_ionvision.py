"""Reading IonVision result files."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.errors import EnoseError
from enose.sensors.dispersion import SERIES, channel_names, parse, summarise
from enose_host.data import dataset
from enose_host.data.reader import read
from support import scans

POINTS = {
    "Usv": [200, 200, 200, 300, 300, 300],
    "Ucv": [-1, 0.0, 1.5, -1, 0.0, 1.5],
    "IntensityTop": [1, 2, 3, 4, 5, 6],
    "IntensityBottom": [-10, -20, -30, -40, -50, -60],
}
ROWS = [[200, 1, 2, 3, -10, -20, -30], [300, 4, 5, 6, -40, -50, -60]]


def tiny(**changes):
    return {"FinishTime": "2024-02-01T13:27:40.094Z", "MeasurementData": POINTS | changes}


def test_the_grid_and_both_polarities_come_from_the_file(tmp_path):
    scan = read(scans.save(tmp_path / "a.json", tiny()))
    assert " ".join(scan.channels) == "usv pos_-1.000 pos_0.000 pos_1.500 neg_-1.000 neg_0.000 neg_1.500"
    assert scan.exposure.tolist() == ROWS
    assert scan.time_s.tolist() == [1706794060.094] * 2
    assert scan.period_ms is None


@given(st.permutations(range(6)))
def test_points_may_come_in_any_order(order):
    shuffled = {key: [POINTS[key][index] for index in order] for key in SERIES}
    assert parse(tiny(**shuffled), "it") == ([-1, 0, 1.5], ROWS)


@given(st.floats(-20, 0), st.floats(1, 20), st.integers(2, 200))
def test_a_boards_grid_has_the_names_of_the_instruments_rounded_one(first, last, steps):
    volts = np.linspace(first, last, steps).tolist()
    assert channel_names(volts) == channel_names([round(one, 4) for one in volts])
    assert "pos_-0.000" not in channel_names(volts)


def test_a_summary_has_each_polaritys_current_and_centre_whatever_the_zero():
    rows = [[200, -4, 8, -4, -16, -4, -4], [300, -4, -4, 8, -4, -4, -4]]
    assert summarise(rows, [-1, 0, 2]) == {
        "pos_current": 4,
        "pos_centre": 1,
        "neg_current": -2,
        "neg_centre": -1,
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (tiny(DataValid=False), "marked invalid"),
        (tiny(DataValid="false"), "marked invalid"),
        (tiny(DataPoints=7), "grid of 6 points"),
        (tiny(IntensityBottom=[]), "no IntensityBottom"),
        (tiny(IntensityTop=[1, 2, 3]), "3 IntensityTop values for 6"),
        (tiny(IntensityTop=[1, 2, None, 4, 5, 6]), "finite number in IntensityTop"),
        (tiny(IntensityTop=[1, 2, float("nan"), 4, 5, 6]), "finite number in IntensityTop"),
        (tiny(Usv=[200, 200, 200, 300, 300, 10**400]), "finite number in Usv"),
        (tiny(Ucv=[-1, 0, 1.5, -1, 0, 0]), "not one whole grid"),
        (tiny(Ucv=[0, 1e-5, 1] * 2), "less than 1 mV apart"),
        ({"SystemData": {}}, "no MeasurementData"),
        ([1, 2], "no format that enose knows"),
        (json.dumps(tiny())[:-20], "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_bad_result_is_refused_by_name(tmp_path, content, cause):
    with pytest.raises(EnoseError, match=f"bad.json: .*{cause}"):
        read(scans.save(tmp_path / "bad.json", content))


def test_an_oversized_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("enose_host.data.importers.ionvision.MAX_RESULT_BYTES", 100)
    with pytest.raises(EnoseError, match="a.json: it is over the limit"):
        read(scans.save(tmp_path / "a.json", tiny()))


def test_the_rooms_climate_is_read_but_is_no_smell_channel(tmp_path):
    result = scans.result()
    scans.save(tmp_path / "wine/a.json", result)
    scans.save(tmp_path / "wine/b.json", scans.result(take=1) | {"SystemData": {"Ambient": None}})
    found = dataset.load([tmp_path])
    assert found.channels == channel_names(scans.UCV.tolist())
    humidity = found.recordings[0].select(["humidity"]).values
    assert (humidity == result["SystemData"]["Ambient"]["Humidity"]["Avg"]).all()


def test_in_a_folder_other_json_is_passed_over_but_an_invalid_scan_is_not(tmp_path):
    scans.save(tmp_path / "wine/a.json", tiny())
    scans.save(tmp_path / "wine/preset.json", {"Name": "wide"})
    found = dataset.load([tmp_path])
    assert len(found.recordings) == 1 and "preset.json: it is JSON, but no list" in found.notes[0]
    scans.save(tmp_path / "wine/b.json", tiny(DataValid=False))
    with pytest.raises(EnoseError, match="b.json: it is marked invalid"):
        dataset.load([tmp_path])


def test_other_json_of_many_parts_is_refused_unparsed(tmp_path):
    with pytest.raises(EnoseError, match="over 100,000 lists and objects"):
        read(scans.save(tmp_path / "a.json", [[]] * 100_000))
