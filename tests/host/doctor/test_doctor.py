"""`enose doctor`, on simulated chips, a real pseudo-terminal and a real broker."""

import os
import subprocess

import pytest

from enose_host import shipped
from enose_host.doctor import wiring
from enose_host.simulation.clock import SteppedClock
from enose_host.simulation.rig import SimulatedHardware
from support import enose, free_port, program
from support.instrument import BOARD, Streaming
from support.mosquitto import Mosquitto
from support.rigs import simulated


def findings(board, **faults):
    config, clock = simulated(board).config, SteppedClock()
    hardware = SimulatedHardware(config, clock)
    for part, fault in faults.items():
        hardware.fail(part, fault)
    found = list(wiring.parts(config, hardware, clock))
    assert not hardware.chamber.pump and not hardware.chamber.valve
    return found


@pytest.mark.parametrize("board", [name for name in shipped.names("board") if name != "dms-pi"])
def test_a_sound_rig_passes_a_check_for_each_part(board):
    config = simulated(board).config
    parts = [*config["outputs"], *(spec["name"] for spec in config["sensors"])]
    assert [finding[:2] for finding in findings(board)] == [("ok", part) for part in parts]


@pytest.mark.parametrize("board", ["barn-ims-pi", "pico-w", "pico2-w"])
def test_every_fault_that_shows_at_once_fails_with_advice(board):
    hardware = simulated(board).hardware
    for part, twin in (hardware.adcs | hardware.sensors).items():
        for fault in (
            set(twin.FAULTS) - {"stuck"} - ({"crc"} if part == "ims" else set())
        ):  # it has no checksum
            failed = [finding for finding in findings(board, **{part: fault}) if finding.status == "FAIL"]
            assert failed and all(finding.advice for finding in failed), (part, fault)


def test_a_gas_sensor_far_from_its_load_is_warned_of():
    config, clock = simulated("pico-w").config, SteppedClock()
    hardware = SimulatedHardware(config, clock)
    hardware.sensors["mq135"].element.clean_ohms = 2e6  # as with a cold heater
    [warning] = [finding for finding in wiring.parts(config, hardware, clock) if finding.status != "ok"]
    assert warning[:2] == ("warn", "mq135") and "heater" in warning.advice


def test_a_scanning_instrument_must_answer():
    assert "ok    dms: " in enose("doctor", "dms-pi", "--simulate").stdout
    assert (
        "FAIL  dms: no answer"
        in enose("doctor", "dms-pi", "--simulate", "--fault", "dms=missing", ok=False).stdout
    )


def test_a_serial_instrument_a_log_and_a_broker(tmp_path, broker):
    with Streaming(tmp_path, board=BOARD + 'log.folder = "new/logs"\n') as instrument:
        said = enose("doctor", instrument.board, "--broker", broker.url).stdout
    assert "ok    ims: IMS_abs1 1, IMS_abs2 2, IMS_abs3 3 and 11 more" in said
    assert f"ok    log: {tmp_path}/new/logs" in said and f"ok    broker: {broker.url}" in said
    assert " clock: " in said and "5 checks: none failed" in said


def test_each_fault_is_told_once_and_the_checks_go_on(tmp_path):
    (tmp_path / "file").touch()
    text = f'extends = "ims-serial"\nbuses.line.port = "{tmp_path}/tty"\nlog.folder = "file/logs"'
    (tmp_path / "b.toml").write_text(text)
    url = f"mqtt://127.0.0.1:{free_port()}"
    said = enose(
        "doctor", tmp_path / "b.toml", "--broker", url, "--model", tmp_path / "file", ok=False
    ).stdout
    failed = [line[6:].partition(":")[0] for line in said.splitlines() if line.startswith("FAIL")]
    assert failed == ["bus line", "model", "log", "broker"] and "4 failed" in said


def test_the_wrong_line_format_is_shown(tmp_path):
    with Streaming(tmp_path, b"1;2;3\n", board=BOARD + 'sensors.ims.stale_after = "1s"\n') as instrument:
        said = enose("doctor", instrument.board, ok=False).stdout
    assert "in '1;2;3'\n      Check the line format" in said


def test_a_login_and_its_rights_are_tried_and_its_password_is_not_shown(tmp_path):
    passwords, rules = tmp_path / "passwords", tmp_path / "rules"
    subprocess.run(
        [program("mosquitto_passwd"), "-c", "-b", passwords, "ims-serial", "right-one"], check=True
    )
    rules.write_text("pattern readwrite enose/%u/#\n")
    broker = Mosquitto(tmp_path, f"password_file {passwords}\nacl_file {rules}").start()

    def said(board, password, ok):
        command = ("doctor", board, "--simulate", "--broker", broker.url, "--user", "ims-serial")
        done = enose(*command, env=os.environ | {"ENOSE_MQTT_PASSWORD": password}, ok=ok)
        assert password not in done.stdout + done.stderr
        return done.stdout

    try:
        assert "accepts ims-serial" in said("ims-serial", "right-one", True)
        assert "rejected the login" in said("ims-serial", "wrong-one", False)
        assert "enose/barn-pi/reply did not come back" in said("barn-pi", "right-one", False)
    finally:
        broker.close()
