"""Scanning buses for known chips: on the simulator, and over USB on real MicroPython."""

import pytest

from enose_host import boards
from enose_host.doctor import chips
from enose_host.simulation.clock import SteppedClock
from enose_host.simulation.rig import SimulatedHardware
from support import enose
from support.board import _await_prompt, serial_board
from support.every_sensor import BOARD
from support.flashed import flash_to, on_unix
from support.rigs import board


def scanned(config, wired):
    hardware = SimulatedHardware(wired, SteppedClock())
    return list(chips.scan(config, hardware, hardware.clock))


def test_every_chip_is_found_in_its_place():
    assert [finding.found for finding in scanned(board(BOARD), board(BOARD))] == [
        "found grove_gas_v2 at 0x8, ens160 at 0x53, sgp30 at 0x58, scd4x at 0x62, tca9548a at 0x70, "
        "sgp40 at 0x59 on port 0, bme688 at 0x76 on port 0, sgp41 at 0x59 on port 1, "
        "bme680 at 0x76 on port 1",
        "found ds18b20 28-000000000001, ds18b20 28-000000000002",
    ]


@pytest.mark.parametrize("name, chip", [("pico-w", "bme280"), ("pico2-w", "sht4x"), ("esp32-s3", "sht3x")])
def test_the_shipped_boards_chips_are_found(name, chip):
    [finding] = scanned(boards.load(name), boards.load(name))
    assert chip in finding.found and finding.found.count("ads1115") == (0 if name == "pico2-w" else 2)


@pytest.mark.parametrize("place", ["address = 0x77", "mux_port = 3, mux_address = 0x77"])
def test_a_chip_that_the_board_file_lacks_is_given_its_settings(place):
    start = 'buses.i2c.type = "i2c"\nsensors.nose = '
    wired = board(f'{start}{{ driver = "bme690", {place} }}')
    _, warning = scanned(boards.load("bme688-pi"), wired)
    assert board(start + warning.advice.partition(": ")[2])["sensors"] == wired["sensors"]


def test_a_micropython_board_is_scanned_over_usb(tmp_path):
    flash = flash_to(tmp_path / "flash", "bme688-pico", "--offline")
    command = on_unix(flash, "print('ready')")
    with serial_board(flash, ulab=False, arguments=["-i", command[-1]]) as port:
        _await_prompt(port)
        said = enose("doctor", "pico-w", "--port", port).stdout
    assert "found bme688 at 0x76" in said and "is not in the board file" in said
