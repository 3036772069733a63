"""The files that kits and services export."""

import json

import numpy as np
import openpyxl
import pytest

from enose.errors import EnoseError
from enose_host import heater_profiles
from enose_host.data import dataset
from enose_host.data.settings import from_options
from support.tables import LEVELS, csv, kit, readings, write

VALUES = readings()
NAMES = ("g1", "g2", "g3")


def stamp(seconds):
    return f"{np.datetime64('2026-02-03T10:00:00.000') + int(1000 * seconds)}Z"


def test_a_kits_steps_are_channels_and_its_sensors_are_devices(parse_all):
    log = kit([0] * 4)
    log["rawDataBody"]["dataBlock"][27][-1] = 1  # an error in sensor 1's second scan
    del log["rawDataBody"]["dataBlock"][:2]
    first, second = parse_all(json.dumps(log), "x.bmerawdata")
    assert first.channels == (*(f"gas_{step}_hp354" for step in range(10)), "temperature")
    assert first.values[:, :10].tolist() == [[100 * scan + step for step in range(10)] for scan in (1, 2, 3)]
    assert second.values[:, 0].tolist() == [1200, 1300] and second.part == "sensor1"
    assert first.period_ms == second.period_ms == 10_780 and first.time_s[0] == pytest.approx(
        1_770_000_010.78
    )


def test_the_first_scans_after_a_sleep_are_left_out(parse_all):
    def sleeping(awake_scans):
        log = kit([0] * 10, ["standard"])
        for row in log["rawDataBody"]["dataBlock"]:
            row[1] += 107_800 * (row[4] // 100 // awake_scans)
        return json.dumps(log)

    (found,) = parse_all(sleeping(5), "x.bmerawdata")
    assert found.values[:, 0].tolist() == [300, 400, 800, 900] and found.period_ms == 10_780
    assert "duty cycle" in found.notes[0]
    with pytest.raises(EnoseError, match="slept too often"):
        parse_all(sleeping(2), "x.bmerawdata")


def test_a_kits_log_that_ends_anywhere_keeps_its_whole_scans(parse_all):
    whole = json.dumps(kit(profiles=["standard"]), indent=1)
    for cut in range(2, 200, 7):
        (found,) = parse_all(whole[:-cut], "x.bmerawdata")
        assert found.values[:2, 9].tolist() == [9, 109] and "power cut" in found.notes[0]


def test_sensors_with_another_heater_profile_are_not_mixed_in(parse_all):
    log = json.dumps(kit(profiles=["standard", "hot", "standard"]))
    found = parse_all(log, "x.bmerawdata")
    assert [one.part for one in found] == ["sensor0", "sensor2"] and "--sheet sensor1" in found[0].notes[0]
    (hot,) = parse_all(log, "x.bmerawdata", sheet="sensor1")
    assert hot.channels[0] != found[0].channels[0] and "heater = [[400, 7]" in hot.notes[0]


def tag_names(**names):
    return json.dumps(
        {"labelInformation": [{"labelTag": int(tag[1:]), "labelName": names[tag]} for tag in names]}
    )


def test_a_kits_labels_are_its_named_tags_or_else_the_folders(tmp_path):
    log = json.dumps(kit([0, 1, 1, 2, 2]))
    named = {"day/x.bmerawdata": log, "day/x.bmelabelinfo": tag_names(t0="Initial", t1="mint", t2="clove")}
    found = dataset.load([write(tmp_path / "a", named)])
    assert [(one.label, len(one.values)) for one in found.recordings] == [("mint", 2), ("clove", 2)] * 2
    assert len({one.sitting for one in found.recordings}) == 2
    plain = {f"{label}/x.bmerawdata": log for label in LEVELS}
    plain["mint/x.bmelabelinfo"] = tag_names(t1="Button 1", t2="Specimen 1002")
    assert {one.label for one in dataset.load([write(tmp_path / "b", plain)]).recordings} == set(LEVELS)


def test_a_specimen(tmp_path):
    keys = ["resistance_gassensor", "timestamp_since_poweron", "error_code", "cycle_step_index", "cycle_id"]
    for number, label in enumerate(LEVELS):
        data = {
            "specimenData": {"label": label},
            "sensors": [{"id": 7, "index": 0}, {"id": 8, "index": 1}],
            "cycles": [{"id": n, "sensorId": 7 + n % 2, "dropped": n == 2} for n in range(6)],
            "dataColumns": [{"key": key} for key in keys],
            "specimenDataPoints": [[100 * n + s, 5000 * n + s, 0, s, n] for s in range(10) for n in range(6)],
        }
        write(tmp_path, {f"export_{number}.bmespecimen": json.dumps({"meta": {}, "data": data})})
    found = dataset.load([tmp_path]).recordings
    assert [one.label for one in found] == ["mint", "mint", "clove", "clove"]
    assert [one.values[:, 3].tolist() for one in found[:2]] == [[3, 403], [103, 303, 503]]


def test_a_specimen_of_a_bme690_has_that_chips_channels(parse_all):
    data = {
        "boardType": {"uid": "board_690"},
        "heaterProfiles": [{"id": 1, "steps": heater_profiles.STANDARD}],
        "dataColumns": [{"key": "resistance_gassensor"}, {"key": "cycle_step_index"}],
        "specimenDataPoints": [[100 + step, step] for step in range(10)],
    }
    (found,) = parse_all(json.dumps({"data": data}), "x.bmespecimen")
    assert found.channels == tuple(f"gas_{step}_hp354_bme690" for step in range(10))


def impulse(values, names=NAMES):
    payload = {"interval_ms": 62.5, "sensors": [{"name": name} for name in names], "values": values}
    return json.dumps({"protected": {"ver": "v1", "alg": "none"}, "signature": "0", "payload": payload})


def test_edge_impulse(parse, tmp_path):
    found = parse(impulse(VALUES.tolist()), "x.json")
    assert (found.channels, found.values.tolist(), found.period_ms) == (NAMES, VALUES.tolist(), 62)
    assert parse(impulse([1, 2, 3], ["g"]), "x.json").values.tolist() == [[1], [2], [3]]
    labels = {"files": [{"path": "a.1.json", "label": {"type": "label", "label": "clove"}}]}
    files = dict.fromkeys(
        ["training/a.1.json", "training/mint.1.json", "testing/mint.2.json"], impulse([[1, 2, 3]])
    )
    write(tmp_path, files | {"training/info.labels": json.dumps(labels)})
    assert [one.label for one in dataset.load([tmp_path]).recordings] == ["mint", "clove", "mint"]


def test_thingspeak_gives_the_same_from_csv_and_json(parse):
    stamps = [stamp(20 * n)[:19].replace("T", " ") + " CET" for n in range(12)]
    table = csv(
        "created_at,entry_id,field1,field2,field3,latitude,status", stamps, range(12), VALUES, [","] * 12
    )
    feeds = [
        {"created_at": stamp(20 * n), "entry_id": n} | {f"field{i}": str(v) for i, v in enumerate(row, 1)}
        for n, row in enumerate(VALUES)
    ]
    fields = ["field1", "field2", "field3"]
    for found in (parse(table), parse(json.dumps({"channel": {"field1": "MQ2"}, "feeds": feeds}), "x.json")):
        assert [name for name, one in found.columns.items() if one.role == "sensor"] == fields
        assert (found.select(fields).values.tolist(), found.period_ms) == (VALUES.tolist(), 20_000)


def long_rows(form, jitter=0.0):
    return "".join(
        form.format(name=name, value=value, time=stamp(30 * row + jitter * place), row=row) + "\n"
        for place, name in enumerate(NAMES)
        for row, value in enumerate(VALUES[:, place])
    )


INFLUX = (
    "#datatype,string,long\n#default,_result,\n,result,table,_start,_time,_value,_field,_measurement,host\n"
)


@pytest.mark.parametrize(
    "content",
    [
        "entity_id,state,last_changed\n" + long_rows("sensor.{name},{value},{time}"),
        "entity_id,state,last_changed\n" + long_rows("sensor.{name},{value},{time}", jitter=0.4),
        "entity_id,state,last_changed\n" + long_rows("sensor.{name},{value},{time}", jitter=7),
        INFLUX + long_rows(",,0,2026-01-01T00:00:00Z,{time},{value},{name},air,pi"),
        INFLUX.replace("host", "entity_id") + long_rows(",,0,,{time},{value},value,ppm,{name}", jitter=0.1),
        "name,tags,time,value\n" + long_rows("{name},,{time},{value}"),
        "time,sensor,reading,unit\n"
        + "".join(sorted(long_rows("{time},{name},{value},ppm").splitlines(True))),
        "time,channel,resistance\n" + long_rows("{time},{name},{value}"),
        "Zeit,Messstelle,Wert\n" + long_rows("{time},{name},{value}"),
        "".join(sorted(long_rows("{time},{name},{value}", jitter=9).splitlines(True))),
    ],
    ids=range(10),
)
def test_long_tables(parse, content):
    found = parse(content)
    assert (found.channels, found.values.tolist(), found.period_ms) == (NAMES, VALUES.tolist(), 30_000)


def test_home_assistant_holds_a_state_until_it_changes(parse):
    states = [("sensor.a", n, 10 * n) for n in range(6)]
    states += [("sensor.b", 7, 0), ("sensor.b", "unavailable", 30), ("sensor.b", 8, 41)]
    states += [
        ("input_select.label", "mint", 0),
        ("input_select.label", "clove", 29),
        ("switch.fan", "on", 0),
    ]
    found = parse("entity_id,state,last_changed\n" + "".join(f"{a},{b},{stamp(c)}\n" for a, b, c in states))
    np.testing.assert_array_equal(found.values.T, [range(6), [7, 7, 7, np.nan, 8, 8]])
    assert found.row_labels.tolist() == ["mint"] * 3 + ["clove"] * 3


def test_devices_in_one_table_are_kept_apart(parse_all):
    long = INFLUX + "".join(long_rows(f",,0,,{{time}},{{value}},{{name}},air,{host}") for host in "ab")
    wide = csv("time,node,g1,g2,g3", np.arange(24) // 2, ["a", "b"] * 12, VALUES.repeat(2, axis=0))
    for content in (long, wide):
        assert [(one.part, one.values.tolist()) for one in parse_all(content)] == [
            (n, VALUES.tolist()) for n in "ab"
        ]


def test_json_records_and_columns(parse):
    rows = [dict(zip(NAMES, row, strict=True)) for row in VALUES]
    columns = dict(zip(NAMES, VALUES.T.tolist(), strict=True))
    for content in (
        *map(json.dumps, [rows, {"rig": 2, "data": rows}, columns]),
        "\n".join(map(json.dumps, rows)),
    ):
        assert parse(content, "x.json").values.tolist() == VALUES.tolist()


def save_book(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    book.save(path)
    return path


def test_each_sheet_is_a_recording(tmp_path):
    sheets = {f"{label} {n}": [NAMES, *readings(label, seed=n)] for label in LEVELS for n in (1, 2)}
    path = save_book(
        tmp_path / "x.xlsx", {"About": [["Two smells"]], **sheets, "Plan": [["day", "kg"], [1, 2]]}
    )
    found = dataset.load([path])
    assert [one.label for one in found.recordings] == ["mint", "mint", "clove", "clove"]
    assert "x.xlsx#Plan" in found.notes[0] and "the sheet 'About'" in found.notes[1]
    assert len(dataset.load([path], settings=from_options(sheet="Clove 2")).recordings) == 1
    with pytest.raises(EnoseError, match="no sheet 'tea'. Its sheets are About, mint 1"):
        dataset.load([path], settings=from_options(sheet="tea"))


@pytest.mark.parametrize("place", ["S1000000", "XFD1000", "XFD1048576"])
def test_a_stray_far_cell_is_refused_before_the_sheet_is_loaded(tmp_path, monkeypatch, place):
    book = openpyxl.Workbook()
    book.active.append([1, 2])
    book.active[place] = "x"
    book.save(tmp_path / "x.xlsx")
    monkeypatch.setattr("enose_host.data.importers.workbook.CalamineWorkbook", None)
    with pytest.raises(EnoseError, match="Delete (the|any) stray cell"):
        dataset.load([tmp_path])
