"""One of each digital sensor on one simulated rig, on both interpreters."""

import json

import pytest
from pytest import approx

from enose_host import boards
from support import ROOT
from support.every_sensor import BOARD
from support.micropython import last_json, unix_command
from support.rigs import board, last_row, simulated

CONFIG = board(BOARD)
SPECS = {spec["name"]: spec for spec in CONFIG["sensors"]}
REASONS = {
    "a": {"missing": "no answer from bme688 at 0x76 on port 0", "busy": "stopped", "reset": "stopped"},
    "b": {"missing": "no answer from bme680 at 0x76 on port 1", "busy": "stopped", "reset": "stopped"},
    "c": {
        "missing": "no answer from bme690 at chip select 17",
        "busy": "stopped",
        "invalid": "no heater scan",
    },
    "sgp40": {"missing": "no answer from sgp40", "busy": "no answer from sgp40", "crc": "CRC"},
    "sgp41": {"missing": "no answer from sgp41", "busy": "no answer from sgp41", "crc": "CRC"},
    "sgp30": {"missing": "no answer from sgp30", "busy": "no answer from sgp30", "crc": "CRC"},
    "ens160": {"missing": "no answer from ens160", "busy": "stopped", "crc": "checksum", "error": "an error"},
    "grove": {"missing": "no answer from grove", "busy": "timed out", "garbage": "damaged"},
    "scd4x": {"missing": "no answer from scd4x", "busy": "no answer", "crc": "CRC", "reset": "stopped"},
    "wet": {
        "missing": "no answer from ds18b20 28-0",
        "busy": "not finish",
        "crc": "CRC",
        "reset": "lost power",
    },
    "barn": {
        "missing": "Modbus device 2",
        "busy": "only 3 of 7 bytes",
        "crc": "CRC",
        "refusing": "lacks that",
    },
}


@pytest.fixture(scope="module")
def rig():
    made = simulated(CONFIG, warmup_ms=10**9)
    made.hardware.sensors["ens160"].warm_up_ms = 0
    return made


def until_good(rig):
    return next(row for row in (last_row(rig) for _ in range(100)) if None not in row.values())


def test_each_reads_the_simulated_air(rig):
    row = until_good(rig)
    celsius, percent, hpa = rig.hardware.climate()
    for name, role in boards.roles(CONFIG).items():
        wanted = {"temperature": (celsius, 0.2), "humidity": (percent, 1), "pressure": (hpa, 0.2)}.get(role)
        if wanted and name != "wet":
            assert row[name] == approx(wanted[0], abs=wanted[1]), name
    gas = [name for name in row if "gas_" in name]
    assert [row[name] for name in gas[2:]] == approx([row[name] for name in gas[:2]] * 2, rel=0.2)


@pytest.mark.parametrize("part, fault", [(part, fault) for part in REASONS for fault in REASONS[part]])
def test_a_fault_names_its_sensor_and_spares_the_others(rig, part, fault):
    until_good(rig)
    own = SPECS[part]["channels"] + (["moisture"] if part == "wet" else [])
    rig.hardware.fail(part, fault)
    try:
        for _ in range(20):
            bad = [name for name, value in last_row(rig).items() if value is None]
            assert set(bad) <= set(own)
            if rig.faults():
                break
        assert [name for name, value in last_row(rig).items() if value is None] == own == list(rig.faults())
        assert REASONS[part][fault] in rig.faults()[own[0]]
    finally:
        rig.hardware.fail(part, None)
    assert until_good(rig) and not rig.faults()


def test_a_missing_multiplexer_is_named_and_spares_the_chips_before_it():
    rig = simulated(CONFIG)
    rig.hardware.fail("i2c.mux70", "missing")
    last_row(rig, 3)
    assert list(rig.faults()) == [
        name for spec in SPECS.values() if "mux_port" in spec for name in spec["channels"]
    ]
    assert all("no answer from the TCA9548A at 0x70" in reason for reason in rig.faults().values())


def test_micropython_reads_the_same_values(tmp_path):
    (tmp_path / "enose_host").mkdir()
    (tmp_path / "enose_host/simulation").symlink_to(ROOT / "host_tools/enose_host/simulation")
    (tmp_path / "config.json").write_text(json.dumps(CONFIG))
    script = """
import json
from enose.sources.rig import open_source
from enose_host.simulation.clock import SteppedClock
from enose_host.simulation.rig import SimulatedHardware
config, clock, rows = json.load(open("config.json")), SteppedClock(start_unix_ms=0), []
rig = open_source(config, SimulatedHardware(config, clock), clock)
while len(rows) < 20:
    clock.sleep_ms(rig.wait_ms())
    if row := rig.poll():
        rows.append(row[0])
print(json.dumps([rows[-1], rig.faults()]))
"""
    row, faults = last_json(unix_command(script, tmp_path))
    wanted = list(last_row(simulated(CONFIG), 20).values())
    assert not faults and row == [value and approx(value, rel=1e-3) for value in wanted]
