"""`normal` as a user meets it."""

import json
from dataclasses import replace

import numpy as np
import pytest

import enose_host
from support import enose, reports
from support.usual_air import cure, model


def test_a_replayed_node_publishes_what_predict_prints(tmp_path):
    bad = cure("cycle", 1, "rot")
    replace(bad, log=bad.log.take(slice(1100, 1500))).write(tmp_path / "log.csv")
    model().save(tmp_path / "m.enose")
    printed = map(
        json.loads, enose("predict", "m.enose", "log.csv", "--json", cwd=tmp_path).stdout.splitlines()
    )
    node = [
        "run",
        "barn-pi",
        "--model",
        "m.enose",
        "--replay",
        "log.csv",
        "--state",
        "state",
        "--speed",
        10**6,
    ]
    published = map(json.loads, enose(*node, cwd=tmp_path).stdout.splitlines())
    keys = ("unusual", "score", "channels")
    expected = [[line[key] for key in keys] for line in printed if line["phase"] == "sample"]
    assert expected[-1][0] and [[line[key] for key in keys] for line in published] == expected


def test_evaluate_lists_each_alarm_and_the_unusual_share_of_each_label(tmp_path):
    bad = cure("continuous", 1, "rot")
    labels = ["<rot>" if time_s > bad.fault_s else "good" for time_s in bad.log.time_s]
    test = replace(bad.log, row_labels=np.array(labels))
    found = enose_host.evaluate([cure("continuous").log], test=[test], recipe="normal")
    [alarm] = json.loads(json.dumps(found.scores))["alarms"]
    assert 0 < alarm["from_h"] - (bad.fault_s - bad.log.time_s[0]) / 3600 < 6 and alarm["to_h"] > 167
    assert found.labels == {"good": 0, "<rot>": pytest.approx(0.97, abs=0.03)}
    found.save_report(tmp_path / "r.html")
    assert reports.readable_plots((tmp_path / "r.html").read_text()) == 1
    assert "&lt;rot&gt;" in (tmp_path / "r.html").read_text() and list(found.figures) == [
        "The score over each run"
    ]


def test_evaluate_holds_out_runs_the_end_of_one_run_or_exposures():
    first, second = (cure("continuous", number).log for number in (0, 1))
    assert enose_host.evaluate([first], [second], recipe="normal").methods[0]["answers"] == 2 * 2016
    alone = enose_host.evaluate([first], recipe="normal")
    assert alone.methods[0]["answers"] == 504 and "only one run" in str(alone)
    references = enose_host.evaluate(cure().log.exposures()[:20], recipe="normal")
    assert (references.follows, references.methods[0]["answers"]) == ("exposures", 20)
    assert list(references.figures) == ["The score of each exposure"]


def test_a_part_of_a_log_is_named_by_the_hour_at_which_it_begins():
    log = replace(cure("continuous", 1, "rot").log, source="june.csv")
    broken = log.take((log.time_s < log.time_s[0] + 50 * 3600) | (log.time_s >= log.time_s[0] + 60 * 3600))
    [alarm] = [a for a in enose_host.evaluate([broken], recipe="normal").scores["alarms"] if a["to_h"] > 100]
    assert alarm["log"] == "june.csv, after its first 60.0 h"
