"""Odd files and odd ends for `enose run`."""

import json
import subprocess

import pytest

from enose.errors import EnoseError
from enose_host.data.reader import read
from enose_host.demo.models import curve
from enose_host.running.replay import Replay
from enose_host.simulation import cure
from enose_host.simulation.clock import SteppedClock
from support import enose, free_port, wait_for
from support.nodes import running


def replay(folder, times):
    (path := folder / "rows.csv").write_text("time,a\n" + "".join(f"{time},1\n" for time in times))
    return Replay(read(path), SteppedClock(), 1000)


@pytest.mark.parametrize(
    ("times", "expected_s"),
    [
        ([900, 901, 902, 0, 904, 905], [0, 1, 2, 3, 4, 5]),
        ([0, 1, 2, 9000, 4, 5], [0, 1, 2, 3, 4, 5]),
        ([0, 1, 2, "", 602, 603], [0, 1, 2, 302, 602, 603]),
        (["", 1, 2, 3, 4, ""], [0, 1, 2, 3, 4, 5]),
        ([0, 1, 2, 0, 1, 2], [0, 1, 2, 3, 4, 5]),
    ],
)
def test_a_bad_time_moves_no_other_row(tmp_path, times, expected_s):
    assert (replay(tmp_path, times).times_ms / 1000).tolist() == expected_s


def test_times_that_no_log_can_have_are_refused(tmp_path):
    with pytest.raises(EnoseError, match="more than 100 years"):
        replay(tmp_path, [0, 1, 2, 5e9])


def test_a_curve_is_that_of_predict_though_times_are_missing(tmp_path):
    simulated = cure.simulate(0, 0, days=2, **cure.BARN_PI | {"period_s": 300})
    (model := tmp_path / "barn.enose").write_bytes(curve(simulated).data)
    lines = simulated.write(tmp_path / "log.csv").read_text().splitlines()
    lines[200:300] = ["," + line.partition(",")[2] for line in lines[260:300]]
    (log := tmp_path / "log.csv").write_text("\n".join(lines))
    predicted = map(json.loads, enose("predict", model, log, "--json").stdout.splitlines())
    replayed = enose("run", "barn-pi", "--model", model, "--replay", log).stdout.splitlines()
    odours = [json.loads(line)["odour"] for line in replayed]
    assert any(odours) and odours == [line["odour"] for line in predicted if line["phase"] == "sample"]


def test_a_replay_is_not_thinned_by_the_boards_outbox(tmp_path, broker):
    (board := tmp_path / "tiny.toml").write_text('extends = "ims-serial"\noutbox.max = "1kB"')
    (path := tmp_path / "rows.csv").write_text("a,b\n" + "1,2\n" * 2000)
    listener = broker.listen()
    enose("run", board, "--replay", path, "--broker", broker.url)
    wait_for(lambda: listener.payloads("status")[1:])
    assert [reading["seq"] for reading in listener.payloads("reading")] == list(range(2000))


def test_a_reader_that_leaves_is_no_crash(tmp_path):
    options = ("ims-serial", "--simulate", "--speed", 1000, "--state", tmp_path / "state")
    with running(tmp_path, *options, stdout=subprocess.PIPE) as node:
        node.stdout.readline()
        node.stdout.close()
        assert node.wait(60) == 0
    assert '"cause": "stop"' in (tmp_path / "state/crashes.v1").read_text()


def test_a_trial_says_that_it_keeps_nothing(tmp_path):
    (path := tmp_path / "rows.csv").write_text("a,b\n1,2\n")
    broker = f"mqtt://127.0.0.1:{free_port()}"
    with running(tmp_path, "ims-serial", "--replay", path, "--broker", broker) as node:
        wait_for(lambda: "no connection" in node.errors.read_text())
        node.terminate()
        node.wait()
    assert "Lost 1 undelivered record: a trial keeps nothing without --state" in node.errors.read_text()


def test_a_speed_is_a_number():
    assert "must be a number" in enose("run", "ims-serial", "--simulate", "--speed", "nan", ok=False).stderr
