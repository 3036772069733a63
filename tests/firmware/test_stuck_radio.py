"""A flashed board on unix MicroPython, whose radio stops working until the next reset."""

import json
import socket
import subprocess

import pytest

from support.flashed import board_file, flash_to, on_unix

SLOW = 'period = "1min"\nwarmup = "0s"\ncycle = { baseline = "4min", sample = "6min", purge = "7min" }\n'
START = """
time.move_only_in_sleep()
time.speed = 10**9
from enose import node
node.IDLE_MS = 5000
sample, close = node.Node._sample, node.Node.close
def watched(self, row):
    self.phase = row[1]
    {each_row}
    if row[2] >= {minutes} * 60_000:
        self.stop("restart")
    return sample(self, row)
def closing(self):
    found = [self.ending, self.phase, self.source.phase, self.port.clock.uptime_ms() // 60_000]
    print(json.dumps(found + [self.health()["reset_cause"], self.crashes.count, self.port.clock.unix_ms()]))
    close(self)
node.Node._sample, node.Node.close = watched, closing
import main
"""
# Time stands still while the time server is about to answer.
PATIENT = """
from enose.ports.micropython import lookup
ask = lookup.unix_ms
def unix_ms(server, clock):
    steps = ask(server, clock)
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        return stop.value
    yield
lookup.unix_ms = unix_ms
"""
DATE_MS = 1_800_000_000_000


@pytest.fixture
def tree(tmp_path, time_server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"mqtt://127.0.0.1:{closed.getsockname()[1]}"
        yield flash_to(tmp_path / "tree", board_file(tmp_path, time_server.port, SLOW), "--broker", url)


def run(tree, before, each_row="pass", minutes=60):
    script = before + START.format(each_row=each_row, minutes=minutes)
    done = subprocess.run(on_unix(tree, script, "1M"), capture_output=True, text=True, timeout=120)
    return json.loads(done.stdout.splitlines()[-2])


def test_a_stuck_radio_resets_the_board_between_cycles_and_then_seldom(tree):
    dated = f"self.port.clock.unix_ms() or self.port.clock.trust({DATE_MS})"
    *first, before_ms = run(tree, "network.WLAN.stuck = True", dated)
    assert first == ["radio", "purge", "baseline", 34, "power", 0]
    *second, after_ms = run(tree, "network.WLAN.stuck = True\nmachine.cause = machine.WDT_RESET")
    assert (second[0], second[3:]) == ("restart", [60, "radio", 0])
    assert after_ms - before_ms == pytest.approx(3_600_000, abs=5000)


def test_a_broker_that_is_down_is_no_reason_to_reset(tree):
    assert run(tree, PATIENT, minutes=90)[0] == "restart"


@pytest.mark.parametrize("error", ["MemoryError()", "OSError(12)"])
def test_a_heap_that_has_no_room_for_a_connection_resets_the_board(tree, error):
    failing = f"""
from enose.ports.micropython import transport
class Sockets:
    def socket():
        raise {error}
transport.socket = Sockets
"""
    assert run(tree, PATIENT + failing)[:4] == ["radio", "purge", "baseline", 34]
