import csv
import io
import json

import numpy as np
import pytest

from enose_host.data.dataset import load
from enose_host.monitor import cures
from support import enose
from support.monitors import DAY, HOUR, MINUTE, T0, record
from support.smells import CHANNELS, PATTERNS, exposure


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("span_ms", [HOUR, 6 * HOUR, 2 * DAY, 7 * DAY, 200 * DAY])
def test_each_point_has_the_true_low_high_and_mean_with_summaries_and_without(desk, span_ms):
    rng = np.random.default_rng(0)
    dense = rng.choice(2 * HOUR // 1000, 1800, replace=False) + HOUR // 1000
    times = np.union1d(rng.choice(7 * DAY // 1000, 2000, replace=False), dense) * 1000
    values = rng.normal(10, 1, len(times))
    values[5], values[rng.random(len(times)) < 0.1] = 1000, np.nan
    layouts = [{}, {"b": 1}]  # the rig gains a channel now and then
    rows = [
        record(seq, int(at), values={"a": value} | layouts[seq // 700 % 2])
        for seq, (at, value) in enumerate(zip(times, values, strict=True))
    ]
    desk.send("reading", *rows[:1000], *rows[1100:])
    while len(desk.column("SELECT hour FROM hours WHERE stale")) > 1:
        desk.wait(10_000)
    desk.send("reading", *rows[1000:1100])  # late, into hours that have been summarised
    assert len(desk.column("SELECT DISTINCT hour FROM summaries WHERE part_ms = 20000")) == 2
    found = desk.get("series", **{"from": T0, "to": T0 + span_ms, "points": 300})
    places = (T0 + times - found["from_ms"]) // found["step_ms"]
    groups = [values[(places == point) & ~np.isnan(values)] for point in range(found["points"])]
    assert found["points"] <= 302
    for name, reduce in (("low", np.min), ("high", np.max), ("mean", np.mean)):
        expected = [pytest.approx(reduce(group), rel=1e-5) if len(group) else None for group in groups]
        assert found["channels"][0][name] == expected


def test_phases_smoke_and_final_verdicts_are_charted(desk):
    phases = ["baseline", "baseline", "baseline", "sample", "sample", "sample"]
    desk.send("reading", *(record(seq, phase=phase, values={"Temp": 1}) for seq, phase in enumerate(phases)))
    desk.send("result", record(6, 0, odour=1, smoke=False), record(7, 1000, odour=None, smoke=True))
    desk.send("result", *(record(seq, status="unknown", final=seq == 9) for seq in (8, 9)))
    found = desk.get("series", **{"from": T0, "to": T0 + 10_000, "points": 5})
    assert found["phases"][:4] == ["baseline", "mixed", "sample", None]
    assert (found["curve"]["odour"]["mean"][0], found["curve"]["smoke"]["high"][0]) == (1, 1)
    assert [one["time"] for one in found["verdicts"]] == [T0 + 9000]
    assert found["channels"][0]["role"] == "temperature"


def test_labelled_stretches_train_a_model_as_they_are_exported(desk, tmp_path):
    rng, seq = np.random.default_rng(0), 0
    for label in [*PATTERNS] * 4:
        one = exposure(label, rng, rows=30, baseline=10)
        rows = [*zip(one.phase, one.values.tolist(), strict=True), *[("purge", [0] * 4)] * 5]
        bodies = [
            record(seq + n, phase=phase, values=dict(zip(CHANNELS, values, strict=True)))
            for n, (phase, values) in enumerate(rows)
        ]
        desk.send("reading", *bodies)
        # As a finger would: from just inside the sample, to within the purge.
        assert desk.mark("label", bodies[12]["time"], bodies[42]["time"], label).status_code == 200
        seq += len(rows)
    path, model = tmp_path / "n-recordings.csv", tmp_path / "model.enose"
    path.write_text(desk.get("export/recordings.csv"))
    first = [row["phase"] for row in table(path.read_text()) if row["id"] == "1"]
    assert first == ["baseline"] * 10 + ["sample"] * 28 + ["purge"] * 3
    enose("train", path, "-o", model)
    facts = json.loads(enose("inspect", model, "--json").stdout)
    assert (facts["labels"], facts["channels"], facts["period_ms"]) == ([*PATTERNS], [*CHANNELS], 1000)
    enose("calibrate", model, path, "-o", tmp_path / "calibrated.enose")


def test_each_stretch_gets_the_baseline_of_its_own_exposure(desk):
    phases = {"b": "baseline", "s": "sample", "p": "purge"}
    rows = [record(n, phase=phases[key], values={"a": n}) for n, key in enumerate("bbsssssspssbsssss")]
    desk.send("reading", *rows, record(17, 2 * DAY, phase="sample", values={"a": 17}))
    for at_s in (3, 5, 7, 10, 13, 15, 2 * DAY // 1000):
        assert desk.mark("label", T0 + at_s * 1000, None, "mint").status_code == 200
    found = [int(float(row["a"])) for row in table(desk.get("export/recordings.csv"))]
    assert found == [0, 1, 3, 0, 1, 5, 0, 1, 7, 10, 11, 13, 11, 15, 17]


def test_a_node_lists_all_its_own_cures_and_the_newest_of_the_others(desk, monkeypatch):
    monkeypatch.setattr(cures, "MOST_LISTED", 1)
    for node, days in (("n", (0, 2)), ("other", (3, 4))):
        desk.send("reading", *(record(day, day * DAY, values={"a": 1}) for day in range(20)), node=node)
        for day in days:
            desk.mark("cure", T0 + day * DAY, None, "Cure", node)
    spans = [(one["from_ms"] - T0, one["to_ms"] - T0) for one in desk.get("node")["cures"]]
    assert spans == [(4 * DAY, 17 * DAY), (2 * DAY, 15 * DAY), (0, DAY)]


def test_exported_readings_are_read_back_as_a_log(desk, tmp_path):
    rows = [{"tgs": 1.5e-9, "temperature": 20}, {"tgs": -3.25, "temperature": None}, {"tgs": 4e20}]
    desk.send("reading", *(record(n, boot="1e5", phase="sample", values=row) for n, row in enumerate(rows)))
    (tmp_path / "log.csv").write_text(desk.get("export/readings.csv"))
    found = load([tmp_path / "log.csv"], labelled=False)
    log = found.recordings[0].select(["tgs", "temperature"])
    assert (found.channels, log.time_s[0], log.period_ms) == (["tgs"], T0 / 1000, 1000)
    np.testing.assert_array_equal(log.values, [[1.5e-9, 20], [-3.25, np.nan], [4e20, np.nan]])


@pytest.mark.parametrize(
    ("from_s", "to_s", "text", "why"),
    [
        (0, 1, "mint", "no readings of the sample phase"),
        (3, 4, "mint", "already labelled 'lemon'"),
        (5, 4, "mint", "ends before it starts"),
        (4, 5, "=1+1", "must start with a letter"),
        (4, 5, " ", "the label is blank: type a name"),
    ],
)
def test_a_label_that_could_not_train_is_refused(desk, from_s, to_s, text, why):
    desk.send(
        "reading", *(record(n, phase="sample" if n > 1 else "purge", values={"a": 1}) for n in range(6))
    )
    desk.mark("label", T0 + 2000, T0 + 3000, "lemon")
    answer = desk.mark("label", T0 + from_s * 1000, T0 + to_s * 1000, text)
    assert answer.status_code == 400 and why in answer.json()["error"]


@pytest.mark.parametrize(
    ("dragged", "kept"), [((2, 13), (2, 9)), ((8, 21), (12, 21)), ((9, 23), (12, 19)), ((4, 17), (4, 17))]
)
def test_a_label_drops_the_slivers_of_other_exposures(desk, dragged, kept):
    phases = ["baseline"] * 2 + ["sample"] * 8
    desk.send("reading", *(record(n, phase=phase, values={"a": n}) for n, phase in enumerate(phases * 3)))
    desk.mark("label", *(T0 + 1000 * second for second in dragged), "coffee")
    (mark,) = desk.get("node")["marks"]
    assert ((mark["from_ms"] - T0) / 1000, (mark["to_ms"] - T0) / 1000) == kept


@pytest.mark.parametrize("kind", ["note", "stage", "cure", "label"])
def test_a_mark_is_corrected_and_keeps_its_time_and_a_refused_change_keeps_all(desk, kind):
    desk.send("reading", record(1, values={"a": 1}))
    desk.mark(kind, T0, T0 + 2000 if kind == "label" else None, "lemmon")
    (before,) = desk.get("node")["marks"]
    for text, status in (("lemon", 200), (" ", 400)):
        assert desk.web.patch("/api/marks?node=n&id=1", json={"text": text}).status_code == status
        assert desk.get("node")["marks"] == [before | {"text": "lemon"}]


def test_a_cure_has_its_own_end_stages_notes_and_download(desk):
    desk.send("reading", *(record(n, n * HOUR, phase="sample", values={"note": n}) for n in range(8)))
    desk.mark("note", T0, None, "Of an older cure")
    cure = desk.mark("cure", T0 + HOUR, T0 + 5 * HOUR + MINUTE, "July").json()["id"]
    desk.mark("stage", T0 + 2 * HOUR, None, "yellowing", strength=2)
    desk.mark("stage", T0 + 3 * HOUR + MINUTE, None, "drying")
    for at_ms, text in ((2 * HOUR, "+sweet"), (5 * HOUR, "Fire out"), (5 * HOUR + MINUTE, "Node off")):
        desk.mark("note", T0 + at_ms, None, text)
    (listed,) = desk.get("cures")
    assert (listed["to_ms"], len(listed["stages"]), len(listed["notes"])) == (T0 + 5 * HOUR + MINUTE, 2, 3)
    assert [line.partition(",")[2] for line in desk.get("export/cure.csv", id=cure).splitlines()] == [
        "phase,note_,label,note,strength",
        "sample,1.0,,,",
        "sample,2.0,yellowing,'+sweet,2.0",
        "sample,3.0,yellowing,,",
        "sample,4.0,drying,,",
        "sample,5.0,drying,Fire out; Node off,",
    ]


def test_a_stage_that_was_started_just_before_its_cure_belongs_to_it(desk):
    desk.send("reading", record(0, HOUR, phase="sample", values={"a": 1}))
    desk.mark("stage", T0, None, "drying")
    desk.mark("stage", T0 + HOUR - MINUTE, None, "yellowing")
    cure = desk.mark("cure", T0 + HOUR, None, "July").json()["id"]
    assert [one["text"] for one in desk.get("cures", id=cure)["stages"]] == ["yellowing"]
    assert [row["label"] for row in table(desk.get("export/cure.csv", id=cure))] == ["yellowing"]


def test_noted_stages_have_their_own_column(desk):
    desk.send("reading", record(0, values={"a": 1}))
    desk.mark("cure", T0, None, "First fill")
    desk.mark("stage", T0 + 1000, None, "yellowing")
    found = table(desk.get("export/notes.csv", to=T0 + MINUTE))
    assert [(row["note"], row["stage"]) for row in found] == [("First fill", ""), ("", "yellowing")]


def test_plain_exports_keep_every_digit_and_text_stays_text(desk):
    node = "=a'; DROP TABLE nodes; --\"é"
    desk.send("reading", record(0, values={"=cmd": -1.2345678901234, "Time": None}), node=node)
    desk.send("reading", record(1, values={"new": 2}), record(3, DAY, values={"late": 3}), node=node)
    desk.send("result", record(2, status="decided", label="@SUM(1)", confidence=0.5, final=True), node=node)
    desk.mark("note", T0, None, '+1,\n"two"', node)
    readings, results, notes = (
        table(desk.get(f"export/{name}.csv", node=node, to=T0 + MINUTE))
        for name in ("readings", "results", "notes")
    )
    assert [list(row.values())[3:] for row in readings] == [
        ["sample", "-1.2345678901234", "", ""],
        ["sample", "", "", "2.0"],
    ]
    assert list(readings[0]) == ["time", "boot", "seq", "phase", "'=cmd", "Time_", "new"]
    assert (results[0]["label"], results[0]["confidence"]) == ("'@SUM(1)", "0.5")
    assert notes == [{"time": "2026-05-28T21:00:00.000Z", "note": '\'+1,\n"two"'}]
