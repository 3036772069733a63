"""From an unknown Arduino on a port to its board file, and on to a verdict."""

import json
import re
import subprocess
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import enose_host
from enose_host import boards
from enose_host.doctor import layouts, sketch
from enose_host.recorder.display import Guide
from enose_host.recorder.session import Session
from support import ENOSE, ROOT, enose, wait_for
from support.arduino import Arduino
from support.rigs import board, simulated

LEVELS = {"coffee": (410, 300), "wine": (150, 620)}


def faulty_sketch():
    """It preheats in silence, and then breaks a line off and overflows a field."""
    chance = Random(0)
    yield from (b"Preheating\r\n", 1.5, b"mq2,mq3\r\n")
    for count in range(10**6):
        if count == 12:
            yield from (b"41", 1.5)
        first, second = (b"%.1f" % chance.gauss(level, 2) for level in LEVELS["coffee"])
        yield from (first + b"," + (b"ovf" if 16 < count < 24 else second) + b"\r\n", 0.1)


def test_an_arduino_with_every_fault_goes_from_doctor_to_a_verdict(tmp_path, broker):
    chance, heard = Random(1), broker.listen()
    for label, levels in LEVELS.items():
        (tmp_path / "data" / label).mkdir(parents=True)
        for take in range(4):
            means = [chance.gauss(level, 8) for level in levels]
            rows = (",".join(f"{chance.gauss(mean, 2):.1f}" for mean in means) for _ in range(8))
            (tmp_path / f"data/{label}/{take}.csv").write_text("mq2,mq3\n" + "\n".join(rows) + "\n")
    enose_host.train(tmp_path / "data").save(tmp_path / "m.enose")
    with Arduino(faulty_sketch, 115200) as arduino:
        said = enose("doctor", "--port", arduino.port).stdout
        assert "2 channels at 115200 baud" in said
        quick = 'period = "250ms"\nwarmup = "0s"\ncycle = { mode = "continuous", sample = "2s" }\n'
        quick += 'sensors.arduino.stale_after = "600ms"\n'
        (tmp_path / "nose.toml").write_text(said.split("\n\n")[1] + "\n" + quick)
        command = ["run", "nose.toml", "--model", "m.enose", "--state", "state", "--broker", broker.url]
        with subprocess.Popen([*ENOSE, *command], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as node:
            try:
                wait_for(
                    lambda: any(
                        r["final"] and r["label"] and r["uptime_ms"] > 7000 for r in heard.payloads("result")
                    )
                )
            finally:
                node.terminate()
            faults = node.communicate()[1]
        assert arduino.resets == 2  # once for the doctor, and once for the node
    assert {result["label"] for result in heard.payloads("result")} <= {"coffee", None}
    values = [reading["values"] for reading in heard.payloads("reading")]
    assert all(390 < one["mq2"] < 430 for one in values if one["mq2"]) and "baud" not in faults
    assert any(one["mq2"] and one["mq3"] is None for one in values)


def repeating(*lines):
    def steps():
        while True:
            yield from (*lines, 0.02)

    return steps


def test_a_board_file_that_does_not_fit_is_given_the_lines_that_do():
    with Arduino(repeating(b'{"gas":410,"temp":ovf}\r\n'), 57600) as arduino:
        config = boards.load("arduino-serial")
        config["buses"]["line"]["port"] = arduino.port
        [finding] = sketch.check(config["sensors"][0], config, 30_000)
        assert finding.status == "FAIL"
        config = board(
            'buses.line.type = "serial"\nsensors.arduino.driver = "serial"\n' + "\n".join(finding.lines)
        )
        found = [finding[:3] for finding in sketch.check(config["sensors"][0], config, 30_000)]
    assert found == [
        ("ok", "arduino", "gas 410"),
        ("FAIL", "temp", "the instrument sends 'ovf' instead of a number"),
    ]


@pytest.mark.parametrize(
    "printed, said",
    [(b"", "silence"), (b"hello\n", "no steady columns"), (b"410 ", "no line end"), (b"\xfe" * 9, "no text")],
)
def test_what_cannot_be_read_is_explained(printed, said):
    with Arduino(repeating(printed)) as arduino:
        [finding] = sketch.describe(boards.load("arduino-serial"), arduino.port, 800)
    assert finding.status == "FAIL" and said in finding.found and finding.advice


@pytest.mark.parametrize(
    "start, line, columns, separator",
    [
        ("", "410", ["ch1"], ","),
        ("", "410,300,ovf,", ["ch1", "ch2", "ch3"], ","),
        ("", "410  300", ["ch1", "ch2"], " "),
        ("", "410, 300", ["ch1", "ch2"], ","),
        ("", "41,5;30,1", ["ch1", "ch2"], ";"),
        ("", "{ms},410,OK", ["-", "ch2", "-"], ","),
        ("", "12:00:01\t410\t300", ["-", "ch2", "ch3"], "\t"),
        ("", "DATA,410,300", ["-", "ch2", "ch3"], ","),
        ("Time,MQ-2,Temp (C)\n", "7,410,21.5", ["-", "MQ_2", "Temp_C"], ","),
        (
            "Warming up, 3 s\nWarming up, 2 s\nWarming up, 1 s\nWarming up, 0 s\n",
            "410,300",
            ["ch1", "ch2"],
            ",",
        ),
        ("Ready\nR0 = 9.8\n", "MQ2:410 MQ 3:300", ["MQ2", "MQ_3"], ","),
        ("Ready\nR0 = 9.8\n", "410,300", ["ch1", "ch2"], ","),
        ("", "CO: 4 ppm | Temp: 21.5C", ["CO", "Temp"], ","),
        ("", "mq2=410\nmq3=300", ["mq2", "mq3"], ","),
        ("", '{{"time":{ms},"mq2":410,"ok":true}}', ["mq2"], ","),
    ],
)
def test_the_columns_are_found_and_the_driver_reads_them(start, line, columns, separator):
    lines, times_s = start.encode().splitlines(), [0] * start.count("\n")
    for second in range(0, 100, 10):
        for one in line.format(ms=1000 * second).encode().splitlines():
            lines, times_s = [*lines, one], [*times_s, second]
    found = next(filter(None, (layouts.find(lines[:n], times_s[:n]) for n in range(len(lines)))))
    assert (found.columns, found.separator, found.period_s) == (columns, separator, 10)
    text = "\n".join(found.board_lines("s", "line", "/dev/x", 9600))
    config = board(f'buses.line.type = "serial"\nsensors.s.driver = "serial"\n{text}')
    values = sketch._driver_values(config["sensors"][0], found)
    assert config["period_ms"] == 10_000 and list(values) == [name for name in columns if name != "-"]


@given(st.text('ab_-1.,;:= "{}\t', max_size=14), st.floats(0, 500))
def test_whatever_is_found_makes_a_valid_board(line, period_s):
    if found := layouts.find([line.encode()] * 5, [n * period_s for n in range(5)]) if line.strip() else None:
        text = "\n".join(found.board_lines("s", "line", '/dev/"x\\', 9600))
        assert json.dumps(board(f'buses.line.type = "serial"\nsensors.s.driver = "serial"\n{text}'))


def test_the_manuals_sketch_prints_what_the_shipped_board_reads():
    code = re.search(r"```cpp\n(.*?)```", (ROOT / "docs/wiring.md").read_text(), re.S)[1]
    config = boards.load("arduino-serial")
    assert re.findall(r'"(\w+)"', code) == boards.channels(config)
    assert f"Serial.begin({config['buses']['line']['baud']})" in code


def test_record_waits_for_a_sketch_that_preheats(tmp_path):
    rig = simulated("arduino-serial")
    rig.hardware.sensors["arduino"].boot_ms = 90_000
    rig.hardware.sensors["arduino"].open()
    Session(rig, tmp_path, Guide(rig.config, rig.units)).run(["coffee"])
    [recording] = enose_host.read(tmp_path)
    assert len(recording.exposure) == 120 and not np.isnan(recording.values).any()
