"""`record` and `doctor` through a real broker, with a node that is already running."""

import json
import subprocess
from contextlib import closing, contextmanager
from itertools import groupby

import pytest

from enose.errors import EnoseError
from enose_host import boards
from enose_host.data.reader import read
from enose_host.doctor import services
from enose_host.recorder.display import Guide
from enose_host.recorder.running_node import RunningNode
from enose_host.recorder.session import Session
from support import ENOSE, enose, wait_for

PHASES = {"b": "baseline", "s": "sample", "p": "purge", "r": "rest"}


@contextmanager
def running(broker, *options):
    heard = broker.listen()
    command = [*ENOSE, "run", "pico-w", "--simulate", "--broker", broker.url, *map(str, options)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: heard.payloads("health"))
            yield heard
        finally:
            process.terminate()


def test_a_nodes_whole_cycles_are_recorded_and_the_node_is_not_disturbed(broker, tmp_path):
    with running(broker, "--speed", 400) as heard:
        done = enose(
            "record", "pico-w", "--broker", broker.url, "--label", "a", "--label", "b", "-o", tmp_path
        )
        said = enose("doctor", "pico-w", "--broker", broker.url).stdout
        assert [status["state"] for status in heard.payloads("status")] == ["online"]
    recordings = [read(path) for path in done.stdout.splitlines()]
    for recording in recordings:
        phases = [(phase, len(list(rows))) for phase, rows in groupby(recording.phase)]
        assert phases == [("baseline", 60), ("sample", 120), ("purge", 180)] and recording.period_ms == 1000
    assert [recording.exposures()[0].label for recording in recordings] == ["a", "b"]
    first = dict(zip(recordings[0].channels, recordings[0].values[0], strict=True))
    assert first in [reading["values"] for reading in heard.payloads("reading")]
    assert "pico-w is online" in said and "10 of 10 channels are good" in said
    assert "pico-w is offline" in enose("doctor", "pico-w", "--broker", broker.url, ok=False).stdout


class Script:
    """Publishes as a node would."""

    def __init__(self, broker, **health):
        self.client = broker.listen("none").client
        self.config = boards.load("ims-serial", {"mqtt.broker": broker.url})
        self.channels, self.seq = boards.channels(self.config), 0
        units = dict.fromkeys(reversed(self.channels), "")
        self.send("status", state="online", period_ms=1000, units=units)
        self.send("health", **{"uptime_ms": 0, "phase": "rest", "faults": {}, "problems": []} | health)

    def send(self, kind, **fields):
        payload = json.dumps({"boot": "one"} | fields)
        self.client.publish(f"enose/ims-serial/{kind}", payload, 1, kind != "reading").wait_for_publish(30)

    def readings(self, letters):
        for letter in letters:
            self.seq += 1
            values = dict.fromkeys(self.channels, self.seq)
            self.send("reading", seq=self.seq, uptime_ms=self.seq * 1000, phase=PHASES[letter], values=values)

    def record(self, folder, act, labels="x"):
        """The `seq` of each row in each file."""
        with closing(RunningNode(self.config)) as node:
            act()
            self.session = Session(node, folder, Guide(self.config, node.units, False))
            self.session.run(labels)
        return [read(path).values[:, 0].tolist() for path in self.session.paths]


@pytest.mark.parametrize(
    "letters, expected",
    [
        ("bbspbbssppb", [[5, 6, 7, 8, 9, 10]]),  # joined during a baseline
        ("srsspr", [[3, 4, 5]]),  # a cycle with no baseline
        ("rbbrbsspr", [[2, 3], [5, 6, 7, 8]]),  # paused before the exposure, which is then taken again
    ],
)
def test_a_recording_starts_with_a_cycle(letters, expected, broker, tmp_path):
    script = Script(broker)
    assert script.record(tmp_path, lambda: script.readings(letters)) == expected


def test_a_continuous_node_is_cut_into_exposures(broker, tmp_path):
    script = Script(broker)
    script.config["cycle"] |= {"mode": "continuous", "sample_ms": 3000}
    assert script.record(tmp_path, lambda: script.readings("s" * 7), "xy") == [[1, 2, 3], [4, 5, 6]]


def test_backlogs_repeats_and_junk_are_not_recorded(broker, tmp_path):
    def act():
        script.readings("rbspr" + "rbs")
        script.seq -= 2
        script.readings("bs")
        script.send("reading", boot="older", seq=99, uptime_ms=99_000, phase="sample", values={})
        script.send("reading", seq=98, uptime_ms=99_000, phase="sample", values={"IMS_abs1": "=1"})
        script.send("reading", seq="97")
        script.readings("pr")

    script = Script(broker, uptime_ms=5500)
    assert script.record(tmp_path, act) == [[7, 8, 9]]


def test_a_node_that_goes_offline_ends_the_session_with_its_rows_saved(broker, tmp_path):
    script = Script(broker)
    with pytest.raises(EnoseError, match="has gone offline"):
        script.record(tmp_path, lambda: (script.readings("rbss"), script.send("status", state="offline")))
    assert read(script.session.paths[0]).values[:, 0].tolist() == [2, 3, 4]


def test_doctor_repeats_a_nodes_troubles(broker):
    faults = {"IMS_abs1": "reads 0 V. Check it"}
    script = Script(broker, faults=faults, problems=["the disk is full"], paused=True, time=None)
    found = services.node(script.config)
    assert [next(found)[:2] for _ in range(6)] == [
        ("ok", "broker"),
        ("ok", "node"),
        ("FAIL", "IMS_abs1"),
        ("FAIL", "node"),
        ("warn", "cycle"),
        ("warn", "clock"),
    ]
    found.close()


def test_an_unknown_node_is_named(broker, tmp_path):
    done = enose("record", "pico-w", "--broker", broker.url, "--label", "x", "-o", tmp_path, ok=False)
    assert "has not heard of pico-w" in done.stderr
