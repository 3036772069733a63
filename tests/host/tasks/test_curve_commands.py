"""The curve as a user meets it."""

import csv
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import enose_host
from enose.errors import EnoseError
from enose_host.data import reader
from enose_host.tasks.curve import notes
from support import enose, reports
from support.cures import changed, correlation, cure

SMOKY = ["--recipe", "barn", "--interference-every", "6h"]
PLAIN_INSTALL = """
import sys
sys.modules.update(dict.fromkeys(["scipy", "sklearn", "pydantic", "matplotlib", "pandas"]))
from enose_host.cli import main
main()
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cures")
    for number in (0, 1):
        cure("cycle", number).write(folder / f"{number}.csv")
    columns = ["--channels", "TGS826,tgs813,mq135,mq138", "--climate", "temperature,humidity,pressure"]
    enose("train", "0.csv", *SMOKY, *columns, "-o", "barn.enose", cwd=folder)
    return folder


def test_predict_gives_a_line_a_row_with_only_the_plain_install(folder):
    command = [sys.executable, "-c", PLAIN_INSTALL, "predict", "barn.enose", "1.csv", "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    found = np.array([json.loads(line)["odour"] for line in done.stdout.splitlines()], float)
    assert correlation(found, cure("cycle", 1).odour) > 0.96


def test_cure_writes_a_log_and_never_overwrites(tmp_path):
    assert "every 6h" in enose("cure", "-o", tmp_path / "cure.csv").stdout
    assert len((tmp_path / "cure.csv").read_text().splitlines()) == 20161
    assert "left alone" in enose("cure", "-o", tmp_path / "cure.csv", ok=False).stderr


def test_a_replayed_node_publishes_what_predict_prints(folder, tmp_path):
    day = tmp_path / "day.csv"
    day.write_text("".join((folder / "1.csv").read_text().splitlines(True)[:601]))
    printed = map(json.loads, enose("predict", folder / "barn.enose", day, "--json").stdout.splitlines())
    options = [
        "--model",
        folder / "barn.enose",
        "--replay",
        day,
        "--state",
        tmp_path / "state",
        "--speed",
        10**6,
    ]
    published = map(json.loads, enose("run", "barn-pi", *options).stdout.splitlines())
    keys = ("odour", "climate", "smoke", "quality", "failed")
    expected = [[line[key] for key in keys] for line in printed if line["phase"] == "sample"]
    assert len(expected) == 100 and [[line[key] for key in keys] for line in published] == expected


def test_the_report_has_every_part_and_keeps_the_notes_as_text(folder):
    later = cure("cycle", 1)
    rated = [
        f'{h},{later.stage[h * 60]},"<b>sweet</b>, $x",{later.odour[h * 60]:.0f}' for h in range(3, 168, 9)
    ]
    others = ["-300,older stage,older cure,1", "50,,'+2 racks,"]
    (folder / "notes.csv").write_text("\n".join(["Hours,Stage,Notes,Strength", *rated, *others]))
    options = ["--test", "1.csv", "--notes", "notes.csv", "--report", "cure.html"]
    barn, paper = enose("evaluate", "0.csv", *SMOKY, *options, cwd=folder).stdout.splitlines()[1:3]
    assert float(barn.split()[-2]) > 0.98 > float(paper.split()[-2]) and float(barn.split()[-1]) > 0.7
    page = (folder / "cure.html").read_text()
    for part in ("Raw channels", "Spectra", "Contribution", "Loading of", "After ICA", "spells of smoke"):
        assert part in page
    assert "Hindsight uses later rows" in page and "the stages that were noted" in page
    assert "&lt;b&gt;sweet" in page and "<b>" not in page and reports.readable_plots(page) == 4
    assert "Left out 1 note" in page and "older" not in re.sub(r'base64,[^"]*', "", page)
    assert ">+2 racks<" in page and ">colour-fixing</text>" in reports.plots(page)[0]


def download(path, remarks):
    """A cure as the monitor gives it. `remarks` has the note and the strength of some rows."""
    whole = cure("samples")
    log, stages = whole.log.take(slice(None, None, 7)), whole.stage[::7]
    times = np.datetime_as_string(log.time_s.astype("datetime64[s]"), "ms", "UTC")
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["time", "phase", *log.channels, "label", "note", "strength"])
        for row, values in enumerate(log.values.round(3)):
            stage = stages[row].replace("stem", "'+stem") if row > 5 else ""
            writer.writerow([times[row], "sample", *values, stage, *remarks.get(row, ("", ""))])
    return log


REMARKS = st.tuples(
    st.sampled_from(["", "12", "mean", "'=1+1", 'hay, "sweet"', "two\nlines", "a;b;c", "干草", "t=3"]),
    st.sampled_from(["", 2, 3.5]),
)


@settings(max_examples=25)
@given(st.dictionaries(st.sampled_from([0, 1, 30, 500, 958, 959]), REMARKS))
def test_notes_in_a_log_are_never_channels_and_lose_no_row(tmp_path_factory, remarks):
    path = tmp_path_factory.getbasetemp() / "download.csv"
    log, found = download(path, remarks), reader.read(path)
    assert found.channels == log.channels and np.array_equal(found.values, log.values.round(3))
    assert not found.notes and {row: found.row_notes[row] for row in remarks} == {
        row: note for row, (note, _) in remarks.items()
    }


def test_a_cure_from_the_monitor_trains_and_reports_as_it_is(tmp_path):
    log = download(tmp_path / "cure.csv", {60: ("'+2 racks", 2), 300: ("", 4), 600: ("hay", 3)})
    for recipe in ("stages", "normal"):
        assert set(enose_host.train(tmp_path / "cure.csv", recipe=recipe).channels) <= set(log.channels)
    found = enose_host.evaluate(tmp_path / "cure.csv", recipe="barn")
    assert found.methods[0]["r_curer"] is not None
    assert [(note["note"], note["stage"], note["strength"]) for note in found.scores["cure_notes"]] == [
        ("", "yellowing", None),
        ("+2 racks", "", 2),
        ("", "", 4),
        ("", "colour-fixing", None),
        ("hay", "", 3),
        ("", "+stem-drying", None),
    ]
    (tmp_path / "notes.csv").write_text("hours,note\n900,tar\n")
    with pytest.raises(EnoseError, match="has no note from the time of"):
        enose_host.evaluate(tmp_path / "cure.csv", recipe="barn", notes=tmp_path / "notes.csv")


def test_a_report_says_what_it_lacks(tmp_path):
    log = cure("samples").log
    found = enose_host.evaluate(
        log, test=changed(log, slice(None), 0, np.nan), recipe="barn", channels=log.channels
    )
    found.save_report(tmp_path / "cure.html")
    said, page = str(found), (tmp_path / "cure.html").read_text()
    for words in ("no curve from paper-barn", "failed at some time: tgs826"):
        assert words in said and words in page
    assert "no peak counts as smoke" in page and "No stages were noted" in page


def test_without_a_test_log_the_scores_say_so():
    found = enose_host.evaluate(cure("samples").log, recipe="paper-barn")
    said, scores = str(found), json.loads(json.dumps(found.scores, allow_nan=False))
    assert [one["name"] for one in scores["methods"]] == ["paper-barn", "barn"]
    assert said.splitlines()[1].startswith("paper-barn") and "of the training log" in said


@pytest.mark.parametrize(
    "text",
    [
        "hours,note,strength\n30.5,hay,n/a\n  \n2,grass,1.5\n",
        "\ufeffTime;Note;Strength\r\n01.07.2026 08:00;grass;1,5\r\n02.07.2026 12:30;hay;\r\n",
        "time\tnote\tstrength\n1782892800\tgrass\t1.5\n1782995400\thay\n",
    ],
)
def test_notes_as_people_save_them(tmp_path, text):
    (tmp_path / "notes.csv").write_text(text)
    first, second = notes.read(tmp_path / "notes.csv", 1_782_885_600)
    assert (first.hours, first.words, first.strength, second.hours, second.words) == (
        2,
        "grass",
        1.5,
        30.5,
        "hay",
    )


def test_notes_that_are_mostly_prose(tmp_path):
    (tmp_path / "notes.csv").write_text(
        "time,note\n2026-07-01 08:00,grass in 2 of 3 racks\n2026-07-02 08:00,hay\n"
    )
    assert notes.read(tmp_path / "notes.csv", 1_782_885_600)[0].words == "grass in 2 of 3 racks"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a header"),
        ("hours,note\n", "must have 1 to 1000 notes"),
        ("hours,note\nsoon,hay\n", "line 2 has the text 'soon' in the number column"),
        ("hours,note\n3,hay\n,tar\n", "line 3 has no time"),
        ("hours,note\n3,hay, sweet\n", "line 2 has too many cells"),
    ],
)
def test_bad_notes_are_refused(tmp_path, text, message):
    (tmp_path / "notes.csv").write_text(text)
    with pytest.raises(EnoseError, match=message):
        notes.read(tmp_path / "notes.csv", 0)


@pytest.mark.parametrize(
    "text",
    [
        "Barn 7, July\n\nTime;Note;Strength (1-5)\n-;text;-\n01/07/2026 08:00;grass;1,5\n",
        "Date,Time,Notes,Strength\n7/1/2026,8:00 AM,grass,1.5\n",
        "time,note,strength\n46204.333333333,grass,1.5\n",
        "Date,Time,note,strength\n46204,08:00,grass,1.5\n",
        "Elapsed (h)\tnote\tstrength\n[h]\t\t\n2\tgrass\t1.5\n",
    ],
)
def test_notes_may_have_titles_units_and_a_spreadsheets_dates(tmp_path, text):
    (tmp_path / "notes.csv").write_text(text)
    assert notes.read(tmp_path / "notes.csv", 1_782_885_600) == [notes.Note(2, "grass", "", 1.5)]
