import pytest

from support.board import PARTS, NameServer
from support.micropython import unix_command

START = """
import gc, json, time, machine, network, utime
from enose.ports.micropython import lookup
from enose.ports.micropython.clock import Clock
from enose.ports.micropython.transport import Transport
from enose.ports.micropython.wifi import Wifi

lookup.DNS_PORT, lookup.MDNS = NAME_PORT, ("127.0.0.1", NAME_PORT)
clock = Clock()
wifi = Wifi({"ssid": "barn", "country": "GB", "ntp_host": "time.test:%d" % TIME_PORT}, "barn wifi", clock)
link = Transport(SETTINGS, clock, wifi)
events = []

def spin(done, step_ms=0):
    "Poll until done, with `step_ms` more on the board's clock each time."
    started = utime.ticks_ms()
    while not done():
        assert utime.ticks_ms() - started < 60_000, events
        events.extend(link.poll())
        utime.sleep_ms(1)
        time.skip(step_ms)

def until(kind, step_ms=0):
    events.clear()
    spin(lambda: any(event[0] == kind for event in events), step_ms)
    return [event for event in events if event[0] == kind][0]

def say(*values):
    print(json.dumps(values))
"""


@pytest.fixture
def name_server():
    with NameServer() as server:
        yield server


@pytest.fixture
def command(tmp_path, time_server, name_server):
    """Makes the command that runs a script on a board, whose `link` is to this port."""

    def make(script, port, **changes):
        settings = {
            "host": "127.0.0.1",
            "port": port,
            "tls": False,
            "ca_file": None,
            "user": None,
            "password": None,
            "client_id": "pico",
            "keepalive_s": 60,
            "will": ("pico/status", b'"gone"'),
            "subscriptions": ["pico/command"],
        } | changes
        given = f"SETTINGS, NAME_PORT, TIME_PORT = {settings!r}, {name_server.port}, {time_server.port}"
        return unix_command(
            f"sys.path.insert(0, {str(PARTS)!r})\n{given}\n{START}\n{script}", tmp_path, "256k"
        )

    return make
