"""The board's Wi-Fi, name look-ups and clock, on real MicroPython."""

import time

import pytest

from support.micropython import last_json


@pytest.mark.parametrize(
    ("host", "step_ms", "expected"),
    [
        ("pi.local", 0, "up"),
        ("missing.test", 0, "address of missing.test"),
        ("silent.test", 50, "address of"),
    ],
)
def test_names_are_looked_up_without_blocking(command, broker, host, step_ms, expected):
    script = f"spin(lambda: events, {step_ms}); say(*events[0])"
    assert expected in last_json(command(script, broker.port, host=host))[-1]


def test_wifi_faults_are_named_and_the_radio_rejoins(command, broker):
    script = """
wifi.password = "wrong"
refused = until("down")[1]
wifi.password, network.WLAN.in_range = "barn wifi", False
time.skip(31_000)
absent = until("down", 500)[1]
network.WLAN.in_range = True
spin(wifi.radio.isconnected, 500)
spin(lambda: link.connected, 20)
say(refused, absent)
"""
    assert last_json(command(script, broker.port)) == [
        "the Wi-Fi network 'barn' refused the password",
        "the Wi-Fi network 'barn' cannot be joined",
    ]


@pytest.mark.parametrize("unix_s", [1_800_000_000.25, 2_200_000_000.25])  # the second is past NTP's wrap
def test_the_clock_is_null_until_ntp_sets_it(command, broker, time_server, unix_s):
    time_server.unix_s = lambda: unix_s
    script = "before = clock.unix_ms(); spin(clock.unix_ms); say(before, clock.unix_ms(), machine.RTC.date)"
    before, after, date = last_json(command(script, broker.port))
    assert before is None
    assert 0 <= after - unix_s * 1000 < 2500
    assert tuple(date[:3]) + tuple(date[4:6]) == time.gmtime(unix_s)[:5]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda reply: b"\xe4" + reply[1:],
        lambda reply: b"\x24\0" + reply[2:],
        lambda reply: reply[:24] + bytes(8) + reply[32:],
        lambda reply: reply[:40],
    ],
    ids=["unsynchronised", "kiss of death", "another's reply", "short"],
)
def test_a_bad_time_is_not_trusted(command, broker, time_server, spoil):
    asked = []
    time_server.spoil = lambda reply: asked.append(reply) or spoil(reply)
    script = "spin(lambda: wifi.time_at_ms and not wifi.time_job, 10); say(clock.unix_ms())"
    assert last_json(command(script, broker.port)) == [None]
    assert asked


def test_uptime_goes_on_across_tick_wraps(command):
    script = """
for _ in range(40 * 24):
    time.skip(3_600_000)
    uptime_ms = clock.uptime_ms()
say(uptime_ms)
"""
    assert last_json(command(script, 1))[0] // 3_600_000 == 40 * 24
