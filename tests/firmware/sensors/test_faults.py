"""Faults injected into simulated chips, and met by the real drivers."""

from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.sensors.channel import Channel
from enose_host import boards
from support.rigs import board, last_row, simulated, take

IMS = boards.channels(boards.load("ims-serial"))
CLIMATE = ["temperature", "humidity", "pressure"]
PICO_ADC1 = ["tgs822", "tgs2600", "tgs2602", "mq135"]
CHECKED = board("""
[buses]
line = { type = "serial", port = "line" }
[sensors]
ims = { driver = "serial_ims", profile = "chempro100i", checksum = "xor", poll = "?\\r" }
""")


@pytest.mark.parametrize(
    "config, part, fault, channels, reason",
    [
        ("pico-w", "adc1", "missing", PICO_ADC1, "no answer from ads1115 at 0x48"),
        ("pico-w", "adc1", "busy", PICO_ADC1, "does not finish"),
        ("pico-w", "adc1", "reset", PICO_ADC1, "lost its settings"),
        ("pico-w", "tgs822", "open", ["tgs822"], "reads 0 V"),
        ("pico-w", "tgs822", "saturated", ["tgs822"], "saturated"),
        ("pico-w", "tgs822", "impossible", ["tgs822"], "the whole supply"),
        ("pico-w", "tgs822", "stuck", ["tgs822"], "stuck"),
        ("pico-w", "climate", "missing", CLIMATE, "no answer from bme280 at 0x76"),
        ("pico-w", "climate", "reset", CLIMATE, "skipped"),
        ("pico-w", "climate", "busy", CLIMATE, "busy"),
        ("pico-w", "climate", "impossible", ["temperature"], "impossible value 150"),
        ("esp32-s3", "climate", "crc", CLIMATE[:2], "failed CRC"),
        ("esp32-s3", "climate", "stuck", CLIMATE[:2], "stuck"),
        ("pico2-w", "climate", "missing", CLIMATE[:2], "no answer from sht4x at 0x44"),
        ("pico2-w", "climate", "impossible", ["temperature"], "impossible"),
        ("pico2-w", "mq138", "saturated", ["mq138"], "saturated"),
        ("barn-pi", "pressure", "impossible", ["pressure"], "impossible"),
        ("barn-ims-pi", "ims", "unplugged", IMS, "no answer from /dev/ttyUSB0"),
        ("ims-serial", "ims", "silent", IMS, "silence on /dev/ttyUSB0"),
        ("ims-serial", "ims", "garbage", IMS, "garbage on /dev/ttyUSB0"),
        ("ims-serial", "ims", "stuck", IMS, "stuck"),
        ("ims-serial", "ims", "impossible", IMS[:1], "impossible value nan"),
        (CHECKED, "ims", "crc", IMS, "failed checksum"),
    ],
)
def test_a_fault_marks_its_channels_only_and_clears_when_mended(config, part, fault, channels, reason):
    rig = simulated(config, warmup_ms=3_600_000)
    assert None not in last_row(rig, 200 if fault == "stuck" else 3).values() and not rig.faults()
    rig.hardware.fail(part, fault)
    row = last_row(rig, 32 if fault == "stuck" else 8)
    assert [name for name, value in row.items() if value is None] == channels == list(rig.faults())
    assert all(reason in text for text in rig.faults().values()), rig.faults()
    rig.hardware.fail(part, None)
    assert None not in last_row(rig, 12).values() and not rig.faults()


def test_a_channel_that_depends_on_a_bad_one_is_bad_and_recovers_with_it():
    rig = simulated("barn-pi")
    rig.hardware.fail("temperature", "open")
    take(rig, 1)
    assert list(rig.faults()) == ["temperature", "humidity", "absolute_humidity"]
    assert rig.faults()["humidity"] == "needs temperature, which is bad"
    rig.hardware.fail("temperature", None)
    assert None not in last_row(rig).values()


def test_a_missing_spi_chip_is_told_from_a_saturated_one():
    rig = simulated("pico2-w")
    rig.hardware.fail("adc", "missing")
    assert last_row(rig)["temperature"] is not None
    assert "no answer" in rig.faults()["supply"]


def test_retries_back_off_to_a_minute_and_start_short_again_after_a_recovery():
    rig = simulated("ims-serial")
    twin, tries_s = rig.hardware.sensors["ims"], []
    real_open = twin.open
    twin.open = lambda: (tries_s.append(rig.clock.uptime_ms() // 1000), real_open())[1]
    for _ in range(2):
        tries_s.clear()
        rig.hardware.fail("ims", "unplugged")
        take(rig, 250)
        assert [b - a for a, b in pairwise(tries_s)] == [2, 4, 8, 16, 32, 60, 60, 60]
        rig.hardware.fail("ims", None)
        assert None not in last_row(rig, 62).values()


def test_an_instrument_is_heard_at_once_after_a_long_silence():
    rig = simulated("ims-serial")
    rig.hardware.fail("ims", "silent")
    take(rig, 1000)
    rig.hardware.fail("ims", None)
    assert None not in last_row(rig, 2).values()


def test_a_row_is_missing_rather_than_repeated_when_its_only_line_is_garbage():
    rig = simulated("ims-serial")
    take(rig, 3)
    rig.hardware.fail("ims", "garbage")
    assert set(last_row(rig).values()) == {None}


def test_chips_that_time_out_do_not_hold_the_node_up():
    rig = simulated("barn-pi")

    def time_out(address):
        rig.clock.sleep_ms(1000)
        raise OSError(110, "Connection timed out")

    rig.hardware.adcs["adc1"].acknowledge = rig.hardware.adcs["adc2"].acknowledge = time_out
    row = None
    while row is None:
        rig.clock.sleep_ms(rig.wait_ms())
        before_ms, row = rig.clock.uptime_ms(), rig.poll()
        assert rig.clock.uptime_ms() - before_ms < 1300
    assert row[0].count(None) == 8


def test_chips_convert_at_once_and_each_sensor_gets_its_own_input():
    rig = simulated("pico-w")
    for number, twin in enumerate(rig.hardware.sensors.values()):
        twin.volts = lambda number=number: 2.5 - number / 8
    rig.clock.sleep_ms(rig.wait_ms())
    values, _, at_ms = rig.poll()
    assert None not in values and rig.clock.uptime_ms() - at_ms == 4 * 8
    assert [watch.driver.raw[0] for watch in rig.watches[:7]] == list(range(20_000, 13_000, -1000))


def test_a_conversion_that_was_never_read_is_not_taken_for_a_later_one():
    rig = simulated("pico-w")
    rig.hardware.fail("supply", "impossible")
    assert last_row(rig, 3)["mq135"] is None
    rig.hardware.fail("supply", None)
    rig.hardware.sensors["mq135"].volts = lambda: 1.25
    assert last_row(rig)["mq135"] == pytest.approx(9.4, rel=0.02) and not rig.conversions


def first_stuck(codes, period_ms=1000, stuck_after_ms=12 * 3_600_000):
    channel = Channel("gas", "", {"stuck_after_ms": stuck_after_ms})
    for index, code in enumerate(codes):
        channel.add(code, code, index * period_ms)
        if channel.fault:
            return index
    return None


@given(st.integers(0, 1000), st.floats(0, 3), st.floats(0, 1), st.floats(0, 300))
def test_a_quiet_sensor_is_not_stuck(seed, noise_steps, offset, response_steps):
    chance = Random(seed)
    levels = [100 + offset + response_steps * 0.97 ** (second % 1500) for second in range(3000)]
    assert first_stuck(round(level + chance.gauss(0, noise_steps)) for level in levels) is None


def test_a_sensor_that_never_moves_is_stuck_in_the_end_unless_that_is_turned_off():
    assert first_stuck([512] * 2000, period_ms=30_000) == 1440
    assert first_stuck([512] * 2000, period_ms=30_000, stuck_after_ms=0) is None
