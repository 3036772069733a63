"""`enose record`, as its users run it."""

import json
import os
import signal
import subprocess
from itertools import groupby

import numpy as np
import pytest

from enose.model.compatibility import columns
from enose.model.file import load
from enose_host import boards
from enose_host.data.reader import read
from enose_host.recorder.display import Guide
from enose_host.simulation.smells import SCHEDULE
from support import ENOSE, enose, wait_for
from support.instrument import Streaming
from support.rigs import simulated, take

LABELS = [word for smell in SCHEDULE for word in ("--label", smell)]


def phases(path):
    return [(phase, len(list(rows))) for phase, rows in groupby(read(path).phase)]


@pytest.mark.parametrize("board", ["pico-w", "ims-serial", "barn-ims-pi"])
def test_a_model_of_simulated_recordings_names_the_rigs_smells_and_notes_a_failed_channel(board, tmp_path):
    enose("record", board, "--simulate", *LABELS, "--count", 3, "-o", tmp_path / "monday")
    enose("train", tmp_path / "monday", "-o", tmp_path / "model.enose")
    model, rig = load(str(tmp_path / "model.enose")), simulated(board)
    runner, places = model.runner(), columns(model.channels, rig.channels, "the rig")

    def next_exposure():
        results = []
        while not results or not rig.exposure_ended:
            [(values, phase, uptime_ms)] = take(rig, 1)
            results.append(runner.push([values[place] for place in places], phase, uptime_ms))
            assert phase != "warmup" or not results[-1]
        return next((one for one in (*results, runner.end()) if one and one["final"]), None)

    found = [next_exposure() for _ in SCHEDULE]
    assert [result["best"] for result in found] == list(SCHEDULE)
    assert sum(result["status"] == "decided" for result in found) >= len(SCHEDULE) / 2
    rig.hardware.fail(*(("mq135", "open") if board == "pico-w" else ("ims", "silent")))
    after = next_exposure()
    if board == "pico-w":
        assert (after["best"], after["failed"]) == (SCHEDULE[0], ["mq135"])
    else:
        assert not (after and after["label"])


def test_each_exposure_is_a_file_with_its_baseline_and_purge(tmp_path):
    done = enose("record", "barn-pi", "--simulate", "--label", "green tea", "--count", 2, "-o", tmp_path)
    paths = done.stdout.splitlines()
    assert sorted(paths) == sorted(map(str, tmp_path.glob("green_tea/*-simulated-*.csv")))
    assert [phases(path) for path in paths] == [[("baseline", 30), ("sample", 20), ("purge", 30)]] * 2
    assert read(paths[0]).exposures()[0].label == "green tea" and read(paths[0]).period_ms == 30_000
    assert "[2/2] sample, 10min: present the green tea now" in done.stderr


@pytest.mark.parametrize(
    "cycle, expected",
    [
        ('mode = "continuous"', [("sample", 120)]),
        ('mode = "request", baseline = "0s"', [("sample", 120), ("purge", 60)]),
        ('purge = "0s", rest = "1h"', [("baseline", 30), ("sample", 120)]),
        ('baseline = "0s", purge = "0s", rest = "5s"', [("sample", 120)]),
    ],
)
def test_every_kind_of_cycle_gives_a_file_an_exposure(cycle, expected, tmp_path):
    (tmp_path / "b.toml").write_text(f'extends = "ims-serial"\ncycle = {{ {cycle} }}')
    done = enose("record", tmp_path / "b.toml", "--simulate", *LABELS[:4], "-o", tmp_path)
    assert [phases(path) for path in done.stdout.splitlines()] == [expected] * 2


def test_a_scan_is_a_recording(tmp_path):
    done = enose("record", "dms-pi", "--simulate", *LABELS[:4], "-o", tmp_path)
    assert [phases(path) for path in done.stdout.splitlines()] == [[("sample", 60)]] * 2
    assert done.stderr.splitlines()[1] == "[2/2] rest, 20s: have the lemon ready"


def test_a_second_simulated_take_is_not_a_copy(tmp_path):
    command = ("record", "ims-serial", "--simulate", "--label", "wine", "-o", tmp_path)
    first, second = (read(enose(*command).stdout.strip()).exposure for _ in range(2))
    assert abs(first - second).mean() > 0.2


@pytest.mark.parametrize(
    "options, said",
    [
        (["--speed", 2], "are for --simulate"),
        (["--simulate", "--sample", "2"], "--sample: '2' is not a duration"),
        (["--simulate", "--sample", "0s"], "cycle.sample must last"),
        (["--node", "x", "--purge", "5s"], "keeps its own cycle"),
    ],
)
def test_bad_options_are_named(options, said, tmp_path):
    assert said in enose("record", "ims-serial", "--label", "x", "-o", tmp_path, *options, ok=False).stderr


@pytest.fixture
def instrument(tmp_path):
    with Streaming(tmp_path) as running:
        yield running


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_an_interruption_loses_no_row(stop, instrument, tmp_path):
    command = [*ENOSE, "record", instrument.board, "--label", "x", "--sample", "1h", "-o", tmp_path / "out"]

    def saved():
        return "".join(path.read_text() for path in tmp_path.glob("out/x/*.csv"))

    def heed_signals():  # a background job inherits "ignore"
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed_signals) as process:
        try:
            wait_for(lambda: saved().count("sample,x,1,2,") >= 3)
        finally:
            before = saved()
            process.send_signal(stop)
        said = process.stderr.read()
    assert saved().startswith(before) and saved().endswith("\n")
    assert stop == signal.SIGKILL or (process.returncode == 130 and "Every row so far is saved" in said)


def test_a_terminal_shows_each_channel_live(instrument, tmp_path):
    screen, terminal = os.openpty()
    command = [*ENOSE, "record", instrument.board, "--label", "x[red]", "-o", tmp_path]
    shown, environment = b"", {"TERM": "xterm", "LANG": "C.UTF-8"}
    with subprocess.Popen(command, stderr=terminal, env=environment) as process:
        os.close(terminal)
        with pytest.raises(OSError):  # how a terminal's end shows
            while True:
                shown += os.read(screen, 65536)
    os.close(screen)
    assert process.returncode == 0
    assert all(text in shown.decode() for text in ("present the x[red] now", "IMS_abs15", "14.000", "trend"))


def test_the_live_heading_changes_with_the_phase_and_not_a_row_later(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    with Guide(boards.load("barn-pi"), {"gas": "kΩ"}) as guide:
        guide.prompt("sample")
        guide.show(([1.0], "sample", 0), {})
        guide.prompt("purge")
        assert "15:00 left: take the" in capsys.readouterr().err


def test_a_rig_that_is_dead_is_not_waited_for(tmp_path):
    text = f'extends = "ims-serial"\nperiod = "10s"\nwarmup = "1h"\nbuses.line.port = "{tmp_path}/tty"'
    (tmp_path / "b.toml").write_text(text)
    done = enose("record", tmp_path / "b.toml", "--label", "x", "-o", tmp_path / "out", ok=False)
    assert f"no sensor works: no answer from {tmp_path}/tty" in done.stderr
    assert not list((tmp_path / "out").iterdir())


def test_chempro_exports_train_a_model_that_names_what_the_serial_rig_records(tmp_path):
    channels = boards.channels(boards.load("ims-serial"))
    header = ",".join(["Flow", *(f"IMS_abs{n}" for n in range(1, 17)), "SC1"])
    for path in enose(
        "record", "ims-serial", "--simulate", *LABELS, "--count", 2, "-o", tmp_path
    ).stdout.split():
        recording = read(path).exposures()[0]
        table = np.insert(recording.exposure, [0, 7, 14, 14], 1.3, axis=1)
        folder = tmp_path / "exports" / recording.label
        folder.mkdir(parents=True, exist_ok=True)
        np.savetxt(folder / f"{os.path.basename(path)}.mat.csv", table, "%g", ",", header=header, comments="")
    enose("train", tmp_path / "exports", "-o", tmp_path / "model.enose")
    assert load(str(tmp_path / "model.enose")).channels == channels
    fresh = enose("record", "ims-serial", "--simulate", *LABELS, "-o", tmp_path / "later").stdout.split()
    lines = enose("predict", tmp_path / "model.enose", *fresh, "--json").stdout.splitlines()
    assert [json.loads(line)["best"] for line in lines] == list(SCHEDULE)
