"""Clocks, counters and targets are left out, and sensors never are."""

import numpy as np
import pandas as pd
import pytest

import enose_host
from enose.errors import EnoseError
from enose_host.data import dataset
from enose_host.data.settings import from_options
from support.tables import LEVELS, csv, readings, write

ROWS = np.arange(60)


def roles_with(folder, column, header="x,g1,g2,g3", others=readings):
    """`column(kind, file, rng)` gives the first column of each of six files, of two kinds of smell."""
    for file, label in enumerate([*LEVELS] * 3):
        values = np.round(column(file % 2, file, np.random.default_rng(file)), 3)
        write(folder, {f"{label}/{file}.csv": csv(header, values, others(label, len(values), file))})
    return [one.role for one in dataset.load([folder]).columns.values()]


NO_SENSORS = {
    "row number": ("counter", lambda kind, file, rng: ROWS + 1),
    "clock": ("counter", lambda kind, file, rng: 4000 * kind + 600 * file + 10 * ROWS),
    "hours": ("counter", lambda kind, file, rng: kind + ROWS / 60),
    "jittering millis": ("counter", lambda kind, file, rng: np.cumsum(rng.integers(990, 1040, 60))),
    "jittering seconds": (
        "counter",
        lambda kind, file, rng: 30 * file + ROWS / 10 + rng.normal(0, 0.004, 60),
    ),
    "clock with a gap": ("counter", lambda kind, file, rng: 5 * ROWS + 900 * (ROWS > 30)),
    "whole seconds": ("counter", lambda kind, file, rng: 100 * kind + (ROWS + file) // 4),
    "countdown": ("counter", lambda kind, file, rng: 500 * kind - ROWS),
    "wrapping counter": ("counter", lambda kind, file, rng: ROWS % 8),
    "Unix time": ("time", lambda kind, file, rng: 1.77e9 + 900 * file + ROWS + rng.uniform(0, 0.5, 60)),
    "class code": ("target", lambda kind, file, rng: np.full(60, kind + 1)),
    "lab value": ("target", lambda kind, file, rng: np.full(60, 3 * kind + rng.uniform())),
    "valve": ("status", lambda kind, file, rng: (ROWS > 20) * 1),
}
SENSORS = {
    "smooth rise": lambda kind, file, rng: 100 + 50 * (1 + kind) * (1 - np.exp(-ROWS / 30)),
    "the same smooth rise": lambda kind, file, rng: 100 * kind + 50 * (1 - np.exp(-ROWS / 200)),
    "ramp with its own slope": lambda kind, file, rng: 100 + (1 + kind) * ROWS,
    "ramp with noise": lambda kind, file, rng: 100 * kind + 2 * ROWS + rng.normal(0, 0.3, 60),
    "rising counts": lambda kind, file, rng: np.round(300 + 0.4 * ROWS + rng.normal(0, 0.2, 60)),
    "coarse": lambda kind, file, rng: np.round(3 + 4 * kind + rng.normal(0, 0.2, 60)),
    "coarse and slow": lambda kind, file, rng: np.round(3 + 4 * kind + ROWS / rng.uniform(20, 50)),
    "coarse near zero": lambda kind, file, rng: np.round(abs(rng.normal(0, 0.25, 60))),
    "coarse and still": lambda kind, file, rng: np.full(12, 3 + 4 * kind + (file > 3)),
    "read less often": lambda kind, file, rng: rng.normal(400 + 50 * kind, 3, 6).repeat(10),
    "gigaohms": lambda kind, file, rng: 1.5e9 + 2e6 * (1 + kind) * ROWS**0.8,
    "stuck": lambda kind, file, rng: np.full(60, 400),
}


@pytest.mark.parametrize("name", NO_SENSORS)
@pytest.mark.parametrize("header", ["MQ9,g1,g2,g3", ""])
def test_values_show_what_is_no_sensor_whatever_its_name(tmp_path, name, header):
    role, column = NO_SENSORS[name]
    assert roles_with(tmp_path, column, header) == [role, "sensor", "sensor", "sensor"]


@pytest.mark.parametrize("name", SENSORS)
@pytest.mark.parametrize("header", ["CO2_ppm,g1,g2,g3", ""])
def test_a_sensor_is_kept(tmp_path, name, header):
    assert roles_with(tmp_path, SENSORS[name], header) == ["sensor"] * 4


@pytest.mark.parametrize(
    "shape", [np.ones(60), 1 + ROWS / 100, 2 - np.exp(-ROWS / 9)], ids=["flat", "ramp", "rise"]
)
@pytest.mark.parametrize("is_added", [True, False])
def test_data_without_noise_keeps_its_sensors(tmp_path, shape, is_added):
    def values(label, *_):
        return (np.add if is_added else np.multiply).outer(shape, LEVELS[label]).round(3)

    first = lambda kind, *_: values([*LEVELS][kind])[:, 0] + 7  # noqa: E731
    assert roles_with(tmp_path, first, others=values) == ["sensor"] * 4


@pytest.mark.parametrize(("noise", "role"), [(0, "target"), (0.02, "sensor")])
@pytest.mark.parametrize("course", [ROWS / 7, np.sqrt(4 * ROWS + 3)], ids=["line", "curve"])
def test_a_course_that_gives_the_stage_is_a_target_only_without_noise(tmp_path, course, noise, role):
    for day in range(3):
        values = (
            course * (1 + day / 9 * (course[0] == 0)) + np.random.default_rng(day).normal(0, noise, 60)
        ).round(3)
        write(tmp_path, {f"{day}.csv": csv("label,x,a,b,c", ROWS // 20, values, readings(rows=60, seed=day))})
    assert dataset.load([tmp_path]).columns["x"].role == role


def test_a_count_that_steps_through_the_grades_of_a_log(parse):
    minutes = np.arange(240)
    count = (2 + np.sqrt(minutes // 20)).round(2)
    log = parse(csv("Minute,germs,Label,g1,g2,g3", minutes, count, 1 + minutes // 80, readings(rows=240)))
    found = dataset.load([[log]])
    assert (found.channels, found.columns["germs"].role, log.period_ms) == (
        ["g1", "g2", "g3"],
        "target",
        60_000,
    )
    asked = dataset.load([[log]], ["minute", "germs"]).selected()[1]
    assert asked.values[0].tolist() == [80, count[80]]


@pytest.mark.parametrize(
    ("header", "row", "period_ms"),
    [
        ("Timestamp,time", "2026-02-03 10:{n:02}:00,{ms}", 60_000),
        ("Date,time_ms", "2026-02-03 10:00,{ms}", 60_000),
        ("Datum,Uhrzeit", "03.02.2026,10:{n:02}:00", 60_000),
        ("hour,minute,second", "10,{n},7", 60_000),
        ("Elapsed Time (min)", "{n}", 60_000),
        ("storage_hours", "{n}", 3_600_000),
        ("uptime_ms", "{ms}", 60_000),
        ("", "2026-02-03T10:{n:02}:00", 60_000),
        ("time", "2026-02-03 10:{back:02}:00", 60_000),
        ("time", "10:{n}:5", 60_000),
        ("time", "{n:02}:00.0", 60_000),
        ("time", "Tue Feb  3 10:{n:02}:00 2026", 60_000),
        ("elapsed", "0 days 00:{n:02}:00", 60_000),
        ("timestamp", "2026020310{n:02}00", 60_000),
        ("Time,g1,g2,g3\n[min]", "{n}", 60_000),
    ],
)
def test_the_time_is_found(parse, header, row, period_ms):
    times = [row.format(n=n, ms=7312 + 60_000 * n, back=30 - n) for n in range(12)]
    found = parse(csv(header + (",V,V,V" if "[" in header else ",g1,g2,g3"), times, readings()))
    assert (dataset.load([[found]], labelled=False).channels, found.period_ms) == (
        ["g1", "g2", "g3"],
        period_ms,
    )


@pytest.mark.parametrize(
    ("name", "step", "period_ms"),
    [
        *[("timestamp", step, None) for step in (3000, 90, 91, 10, 120, 600)],
        *[("timestamp", step, step) for step in (16, 100, 250, 1000, 1003, 60_000)],
        *[("timestamp", step, 1000 * step) for step in (0.5, 1, 30, 60)],
        *[("time", step, None) for step in (500, 1000, 1002, 3000, 60_000)],
        *[("time", step, 1000 * step) for step in (1, 90, 120, 240, 600, 3600)],
    ],
)
def test_an_ambiguous_unit_stops_and_names_the_option(parse, name, step, period_ms):
    table = csv(f"{name},a,b,c", step * np.arange(12), readings())
    if period_ms:
        assert parse(table).period_ms == period_ms
        return
    with pytest.raises(EnoseError, match="--time-unit s or --time-unit ms"):
        parse(table)
    assert [parse(table, time_unit=unit).period_ms for unit in ("ms", "s")] == [step, 1000 * step]


def test_options_name_the_columns(parse):
    table = csv(
        "", 250 * np.arange(12), np.arange(12) // 3, ["off", "on", "on"] * 4, readings(), np.arange(12) // 6
    )
    found = parse(
        table,
        names="tick,jar,lid,a,b,c,y",
        time_column="TICK",
        time_unit="ms",
        id_column="jar",
        label_column="7",
        phase_column="lid",
        markers=["baseline=off", "sample=on"],
    )
    assert (found.channels, found.period_ms) == (("a", "b", "c"), 250)
    assert [(one.label, len(one.baseline), len(one.exposure)) for one in found.exposures()] == [
        (label, 1, 2) for label in "0011"
    ]
    assert parse(csv("field1,b,c", readings()), names="field1=MQ2").channels == ("MQ2", "b", "c")
    with pytest.raises(EnoseError, match="--names has 2 names, but it has 7 columns"):
        parse(table, names="a,b")


def test_a_column_that_may_hold_the_labels_is_named_with_its_option(tmp_path):
    table = csv("g1,g2,g3,Probe", readings(), ["mint"] * 6 + ["clove"] * 6)
    write(tmp_path, {"day1.csv": table, "day2.csv": table})
    with pytest.raises(EnoseError, match="give --label-column Probe"):
        enose_host.train(tmp_path)
    with pytest.raises(EnoseError, match="no file has the label column 'Prob'"):
        enose_host.train(tmp_path, label_column="Prob")
    assert {one.label for one in enose_host.read(tmp_path, label_column="probe")} == set(LEVELS)


def test_folders_outweigh_a_column_that_only_may_be_the_label(tmp_path):
    write(tmp_path, {f"{label}/1.csv": csv("a,b,c,category", readings(), ["herb"] * 12) for label in LEVELS})
    assert [one.label for one in dataset.load([tmp_path]).recordings] == ["clove", "mint"]


def cycles(*marks):
    rows = iter(csv("", readings(rows=24)).splitlines(True))
    return "".join(
        mark.format(n=n) + "\n" + "".join(next(rows) for _ in range(12 // len(marks)))
        for n in (1, 2)
        for mark in marks
    )


@pytest.mark.parametrize(
    ("marks", "markers", "sizes"),
    [
        (["# baseline", "# sample {n}", "# purge"], [], [(4, 4)] * 2),
        (["=== CYCLE {n} START ===", "=== CYCLE {n} END ==="], [], [(0, 6), (6, 6)]),
        (["Cycle {n}"], [], [(0, 12)] * 2),
        (
            ["LUFT", "PUMPE_AN", "PUMPE_ANHALTEN"],
            ["baseline=luft", "sample=PUMPE_AN", "purge=anhalten"],
            [(4, 4)] * 2,
        ),
        (["# fan start", "# fan stop"], [], [(0, 24)]),
    ],
)
def test_marker_lines_cut_a_log_into_cycles(parse, marks, markers, sizes):
    found = parse(cycles(*marks), markers=markers)
    assert [(len(one.baseline), len(one.exposure)) for one in found.exposures()] == sizes
    assert markers or "--marker" in found.notes[0]


def test_a_code_for_no_reading_is_missing_only_where_no_reading_is_near_it(parse):
    found = parse("a,b\n5,-150\n-200,-200\n7,-190\n")
    assert np.isnan(found.values).sum(axis=0).tolist() == [1, 0] and "-200" in found.notes[0]


def test_a_dataframe_gets_the_same_roles():
    frame = pd.DataFrame(
        readings(rows=24), pd.date_range("2026", periods=24, freq="2s", tz="CET"), ["a", "b", "c"]
    )
    frame = frame.assign(
        n=range(24), TVC=pd.array([3, None] * 12, "Int64"), Gas=pd.Categorical(["x"] * 12 + ["y"] * 12)
    )
    found = dataset.load([enose_host.read(frame)], settings=from_options())
    assert found.channels == ["a", "b", "c"] and found.recordings[0].period_ms == 2000
    assert [one.label for one in found.recordings] == ["x", "y"]
    assert enose_host.read(frame, targets="TVC", ignore="a")[0].columns["a"].role == "status"
