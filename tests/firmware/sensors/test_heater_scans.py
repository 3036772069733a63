"""A finished heater scan is one row, whatever the chip's clock and the node's delays."""

from itertools import pairwise
from math import log

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from enose.sensors.bme688 import MISSED, UNSTABLE
from support.rigs import board, simulated, take

SHORT = "heater = [[320, 2], [100, 9], [200, 4]]"


def numbered(rig, name):
    """Have a twin's resistance say which scan and step it is from."""
    twin, scans = rig.hardware.sensors[name], [0]

    def ohms():
        scans[0] += twin.step == 0
        return 100_000 * 1.01 ** (10 * scans[0] + twin.step)

    twin.ohms = ohms
    return twin


def origins(values):
    return [None if ohms is None else divmod(round(log(ohms / 100_000, 1.01)), 10) for ohms in values]


def rig_of(*sensors):
    entries = "".join(f'{name} = {{ {SHORT}, prefix = "{name}_", {more} }}\n' for name, more in sensors)
    return simulated(board('buses.i2c.type = "i2c"\n[sensors]\n' + entries))


@pytest.mark.parametrize("speed", [0.95, 1, 1.05])
@pytest.mark.parametrize("driver", ["bme680", "bme688", "bme690"])
def test_each_scan_is_in_exactly_one_row(driver, speed):
    rig = rig_of(("a", f'driver = "{driver}"'))
    numbered(rig, "a").speed = speed
    found = [origins(values[:3]) for values, _, _ in take(rig, 40)]
    assert found == [[(scan, step) for step in range(3)] for scan in range(1, 41)]


def test_the_standard_profile_has_the_pace_of_boschs_kit():
    rig = simulated("bme688-pico")
    rows = take(rig, 10)
    assert rig.period_ms == 10_780 and (rows[-1][2] - rows[0][2]) / 9 == approx(10_700, abs=30)
    assert rig.channels == [*(f"gas_{n}_hp354" for n in range(10)), "temperature", "humidity", "pressure"]
    assert all(None not in values for values, _, _ in rows)


def test_chips_with_different_clocks_share_rows_and_repeat_nothing():
    rig = rig_of(("a", 'driver = "bme688"'), ("b", 'driver = "bme688", address = 0x77'))
    numbered(rig, "a"), setattr(numbered(rig, "b"), "speed", 1.03)
    rows = take(rig, 50)
    assert [origins(values[:1])[0][0] for values, _, _ in rows] == list(range(1, 51))
    fast = [{scan for scan, _ in origins(values[6:9])} for values, _, _ in rows]
    assert all(len(scans) == 1 for scans in fast) and all(max(a) < max(b) for a, b in pairwise(fast))


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 5000)), max_size=6))
def test_a_delay_never_mixes_or_repeats_scans(delays):
    rig, rows = rig_of(("a", 'driver = "bme688"')), []
    numbered(rig, "a")
    for polls, delay_ms in delays:
        for wait_ms in [delay_ms] + [140] * polls:
            rig.clock.sleep_ms(wait_ms)
            rows.append(rig.poll())
    rows = [origins(row[0][:3]) for row in rows + take(rig, 3) if row]
    scans = [{origin[0] for origin in row if origin} for row in rows if any(row)]
    assert all(len(one) == 1 for one in scans) and all(max(a) < max(b) for a, b in pairwise(scans))
    assert None not in rows[-1]


def test_a_step_that_was_missed_or_unstable_is_bad_and_the_others_are_good():
    rig = rig_of(("a", 'driver = "bme688"'))
    take(rig, 1)
    rig.clock.sleep_ms(900)
    assert [value is None for value in take(rig, 1)[0][0]] == [True] + [False] * 5
    assert list(rig.faults().values()) == [MISSED]
    rig.hardware.fail("a", "cold")
    assert [value is None for value in take(rig, 2)[1][0]] == [True] * 3 + [False] * 3
    assert list(rig.faults().values()) == [UNSTABLE] * 3


def test_rows_go_on_without_the_chip_and_its_heater_stops_with_the_rig():
    rig = rig_of(("a", 'driver = "bme688"'))
    rig.hardware.fail("a", "missing")
    times_ms = [at_ms for _, _, at_ms in take(rig, 5)]
    assert [b - a for a, b in pairwise(times_ms)] == [rig.period_ms] * 4
    rig.hardware.fail("a", None)
    assert None not in take(rig, 6)[-1][0]
    rig.close()
    assert rig.hardware.sensors["a"].registers[0x74] & 3 == 0
