"""Where the stages come from, their order, and the evaluation."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import enose_host
from enose.errors import EnoseError
from support import reports
from support.processes import RIPENING, one_after_another, ripening, share_right

START_S = 1_782_885_600


def write(path, log, start_h=0, label="label"):
    table = pd.DataFrame(log.values, columns=log.channels)
    table.insert(0, "time", (START_S + start_h * 3600 + log.time_s).round())
    if label:
        table[label] = log.row_labels
    table.to_csv(path, index=False)
    return path


def relabelled(log, labels):
    return replace(log, row_labels=np.array(labels))


def trained(*logs, **options):
    return enose_host.train(*logs, recipe="stages", **options)


def assert_as_good_as_from_clean_labels(model, runs):
    assert model.labels == list(RIPENING) and model.about()["recordings"] == runs
    assert share_right(model, ripening(5)) > 0.9


def test_labels_may_be_sparse_or_slip_or_differ_in_case():
    sparse, slipping = ripening(0), ripening(1)
    sparse.row_labels[1:][sparse.row_labels[1:] == sparse.row_labels[:-1]] = ""
    slipping.row_labels[[20, 97, 104, 350]] = ["ripe", "turning", "green", "green"]
    shouted = relabelled(ripening(2), np.char.upper(ripening(2).row_labels))
    assert_as_good_as_from_clean_labels(trained([sparse, slipping, shouted]), 3)


def test_one_slip_does_not_change_the_order():
    log = ripening(0)
    log.row_labels[3] = "overripe"
    assert trained([log]).labels == list(RIPENING)


def test_one_log_may_hold_several_runs():
    assert_as_good_as_from_clean_labels(trained([one_after_another(ripening(0), ripening(1))]), 2)


def test_daily_files_are_joined(tmp_path):
    for day, first in enumerate((240, 0)):
        write(tmp_path / f"day{day}.csv", ripening(0).take(slice(first, first + 240)))
    assert_as_good_as_from_clean_labels(trained(tmp_path), 1)


@pytest.mark.parametrize("form", ["stage column", "words"])
def test_stages_come_from_one_file_of_notes(tmp_path, form):
    notes = [(-0.01, "First fill", ""), (13, "Opened the vents", ""), (99.99, "Second fill", "")]
    notes += [(start_h + 10 * place, "", name) for start_h in (0, 100) for place, name in enumerate(RIPENING)]
    table = pd.DataFrame(notes, columns=["time", "note", "stage"])
    table["time"] = pd.to_datetime(START_S + 3600 * table["time"], unit="s").dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    if form == "words":
        table["note"] += table.pop("stage")
    table.to_csv(tmp_path / "notes.csv", index=False)
    logs = [write(tmp_path / f"{seed}.csv", ripening(seed), 100 * seed, None) for seed in (0, 1, 2)]
    model = trained(*logs, notes=tmp_path / "notes.csv")
    assert_as_good_as_from_clean_labels(model, 2)
    assert f"left out, with no stages: {logs[2]}" in model.notes


def test_each_log_may_have_its_own_notes_in_hours(tmp_path):
    logs, notes = [], []
    for seed, hours in enumerate((40, 60)):
        logs.append(write(tmp_path / f"{seed}.csv", ripening(seed, hours=hours), 0, None))
        rows = "".join(f"{place * hours / 4},{name}\n" for place, name in enumerate(RIPENING))
        notes.append(tmp_path / f"notes{seed}.txt")
        notes[-1].write_text("hours,stage\n" + rows)
    assert_as_good_as_from_clean_labels(trained(*logs, notes=",".join(map(str, notes))), 2)
    with pytest.raises(EnoseError, match="2 files of notes for 1 log"):
        trained(logs[0], notes=notes)


def test_a_column_of_another_name_is_suggested(tmp_path):
    log = write(tmp_path / "fruit.csv", ripening(0), label="stage")
    with pytest.raises(EnoseError, match="--label-column stage"):
        trained(log)
    assert trained(log, label_column="stage").labels == list(RIPENING)


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        ([["ripe"] * 400], "only the stage ripe"),
        ([np.arange(400).astype(str)], "over 20 stages"),
        ([np.random.default_rng(0).choice(["tea", "mint", "rum"], 400)], "do not follow the order"),
        ([np.repeat(["a", "b"], 200), np.repeat(["a", "c"], 200)], "whether b comes before or after c"),
    ],
)
def test_labels_that_give_no_order_are_refused(labels, words):
    with pytest.raises(EnoseError, match=words):
        trained([relabelled(ripening(seed), some) for seed, some in enumerate(labels)])


def test_evaluate_holds_out_whole_logs_and_the_clock_fails_at_other_speeds(tmp_path):
    found = enose_host.evaluate([ripening(0), ripening(1)], recipe="stages")
    own, forest, clock = found.methods
    assert [own["name"], forest["name"], clock["name"]] == [
        "stages",
        "forest on single rows",
        "the clock alone",
    ]
    assert min(own["accuracy"], own["half_speed"], own["double_speed"]) > 0.85 and own["steps_back"] == 0
    assert clock["accuracy"] > 0.98 and max(clock["half_speed"], clock["double_speed"]) < 0.5
    assert forest["steps_back"] > 0 and own["hours_left_error"] < 3
    assert np.sum(found.confusion) == 800 and np.trace(found.confusion) == round(800 * found.accuracy)
    assert json.loads(json.dumps(found.scores, allow_nan=False))["stages"] == list(RIPENING)
    found.save_report(tmp_path / "report.html")
    assert reports.readable_plots((tmp_path / "report.html").read_text()) == 2


def test_evaluate_names_a_copied_log_and_a_new_stage():
    log = relabelled(ripening(0), [*ripening(0).row_labels[:380], *["rotten"] * 20])
    found = enose_host.evaluate([ripening(0)], test=[log], recipe="stages")
    assert "no stage rotten" in str(found) and "same rows" in str(found) and found.accuracy <= 0.95
    with pytest.raises(EnoseError, match="one run cannot be scored on itself"):
        enose_host.evaluate([log], recipe="stages")
