"""The real driver and HTTP client, against the simulated IonVision on loopback."""

import re
import socket
from contextlib import ExitStack, closing

import pytest

from enose.errors import EnoseError
from enose.ports.linux import http
from enose.sensors.dispersion import summarise
from enose.sources.rig import open_source
from enose_host import boards
from enose_host.simulation.clock import SteppedClock
from enose_host.simulation.rig import SimulatedHardware
from support import rigs, scans, wait_for

BOARD = """
platform = "linux"
period = "1s"
warmup = "0s"
cycle = { mode = "%s", baseline = "0s", purge = "0s", rest = "20s" }
buses.lan = { type = "http" }
sensors.dms = { driver = "ionvision", ucv_volts = [-5, 13], ucv_steps = 46, timeout = "1min" }
"""


@pytest.fixture
def opened(monkeypatch):
    monkeypatch.setattr("enose_host.simulation.chips.ionvision.SCAN_MS", 10_000)
    monkeypatch.setattr("enose_host.simulation.chips.ionvision.USV", scans.USV)
    with ExitStack() as stack:

        def open_scanner(mode="cycle"):
            config, clock = rigs.board(BOARD % mode), SteppedClock()
            return stack.enter_context(closing(open_source(config, SimulatedHardware(config, clock), clock)))

        yield open_scanner


def until_rest(scanner):
    """The rows of the next scan; none where it fails."""
    found = []
    for values, phase, _ in rigs.rows(scanner):
        if phase == "rest":
            assert set(values) == {None}
            return found
        found.append(values)
        assert scanner.exposure_ended == (len(found) == len(scans.USV))


def run_for(scanner, ms):
    found, until_ms = [], scanner.clock.uptime_ms() + ms
    while scanner.clock.uptime_ms() < until_ms:
        scanner.clock.sleep_ms(scanner.wait_ms())
        found += filter(None, [scanner.poll()])
    return found


def test_each_scan_is_fetched_once_after_its_result_has_landed(opened):
    scanner = opened()
    first = until_rest(scanner)
    assert [row[0] for row in first] == pytest.approx(scans.USV, abs=1e-3)
    assert {len(row) for row in first} == {len(scanner.channels)} == {93}
    assert scanner.summary == pytest.approx(summarise(first, scans.UCV))
    assert (scanner.clock.uptime_ms(), scanner.phase) == (13_000, "rest")
    assert until_rest(scanner) not in ([], first)
    assert scanner.clock.uptime_ms() == 46_000 and not scanner.faults()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("missing", "no answer from"),
        ("busy", "busy with another scan"),
        ("full", "no room for results"),
        ("invalid", "marked invalid"),
        ("stopped", "left no result"),
        ("stuck", "within its timeout, 60 s"),
        ("garbage", "not a JSON object"),
        ("regridded", "another grid than the board's.* 47 steps"),
    ],
)
def test_a_fault_is_named_gives_no_rows_and_heals(opened, fault, cause):
    scanner = opened()
    scanner.hardware.fail("dms", fault)
    assert until_rest(scanner) == [] and set(scanner.summary.values()) == {None}
    assert re.search(cause, scanner.faults()["usv"])
    scanner.hardware.fail("dms", None)
    assert len(until_rest(scanner)) == len(scans.USV) and not scanner.faults()


def test_a_scan_outlives_a_break_in_the_network(opened):
    scanner = opened("request")
    scanner.sniff()
    run_for(scanner, 4000)
    scanner.hardware.fail("dms", "missing")
    assert {phase for _, phase, _ in run_for(scanner, 10_000)} == {"rest"}
    scanner.hardware.fail("dms", None)
    chip = scanner.hardware.sensors["dms"]
    started = chip.ends_ms
    assert len(until_rest(scanner)) == len(scans.USV) and chip.ends_ms == started


def test_someone_elses_late_result_is_not_taken_for_ours(opened):
    scanner = opened()
    chip = scanner.hardware.sensors["dms"]
    chip.coming.append((2000, b'{"Id": "theirs"}'))
    assert len(until_rest(scanner)) == len(scans.USV)


def test_on_request_nothing_is_scanned_unasked_and_pause_lets_a_scan_finish(opened):
    scanner = opened("request")
    assert run_for(scanner, 60_000) == []
    scanner.sniff()
    run_for(scanner, 4000)
    scanner.pause()
    assert len(until_rest(scanner)) == len(scans.USV)
    assert run_for(scanner, 60_000) == []


def test_the_shipped_board_asks_for_the_instruments_address():
    config = boards.load("dms-pi")
    assert len(config["sensors"][0]["channels"]) == 361
    with pytest.raises(EnoseError, match="buses.lan.url is not set"):
        http.Bus(config["buses"]["lan"], config["sensors"][0])


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (b"", "timed out"),
        (b"hello\r\n\r\n", "hello"),
        (b"HTTP/1.1 200 OK\r\n\r\n" + bytes(2000), "too long"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 90\r\n\r\n{", "is incomplete"),
    ],
    ids=["silent", "not HTTP", "endless", "cut short"],
)
def test_a_bad_server_costs_an_error_and_never_holds_the_node(monkeypatch, sent, cause):
    monkeypatch.setattr(http, "DEADLINE_S", 30 if sent else 0.3)
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 1000)
    with socket.create_server(("127.0.0.1", 0)) as server:
        bus = http.Bus({"url": f"http://127.0.0.1:{server.getsockname()[1]}"}, {})
        bus.request("GET", "/")
        with server.accept()[0] as connection, pytest.raises(OSError, match=cause):
            if sent:
                assert bus.reply() is None
                connection.sendall(sent)
                connection.shutdown(socket.SHUT_WR)
            wait_for(bus.reply)
