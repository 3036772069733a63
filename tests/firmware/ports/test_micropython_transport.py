"""The board's MQTT client, on real MicroPython against real Mosquitto."""

import socket
import subprocess
import threading

import pytest

from support import program, wait_for
from support.micropython import last_json
from support.mosquitto import Mosquitto


@pytest.fixture
def server():
    """Starts a server that sends `reply` to its first client and then only listens. Returns its port."""
    listener = socket.create_server(("127.0.0.1", 0))

    def serve(reply):
        with listener.accept()[0] as client:
            client.sendall(reply)
            while client.recv(4096):
                pass

    with listener:
        yield (
            lambda reply: (
                threading.Thread(target=serve, args=[reply], daemon=True).start() or listener.getsockname()[1]
            )
        )


@pytest.fixture
def secure_broker(tmp_path):
    """TLS for the name broker.test, and a login. `other.pem` is a CA that did not sign it."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    for name, subject, more in [
        ("ca", "ca", []),
        ("other", "other", []),
        ("broker", "broker.test", ["-CA", "ca.pem", "-CAkey", "ca.key"]),
    ]:
        files = ["-keyout", f"{name}.key", "-out", f"{name}.pem", "-subj", f"/CN={subject}"]
        request = [program("openssl"), "req", "-x509", *key, *files, *more]
        subprocess.run(request, cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "both.pem").write_text(
        (tmp_path / "other.pem").read_text() + (tmp_path / "ca.pem").read_text()
    )
    subprocess.run(
        [program("mosquitto_passwd"), "-c", "-b", tmp_path / "users", "pico", "sésame"], check=True
    )
    files = f"certfile {tmp_path}/broker.pem\nkeyfile {tmp_path}/broker.key\npassword_file {tmp_path}/users"
    running = Mosquitto(tmp_path, files).start()
    yield running
    running.close()


def test_messages_of_every_size_are_delivered_across_the_number_wrap(command, broker):
    heard = broker.listen()
    script = """
until("up")
link.number = 65530
sizes, tokens = [0, 1, 110, 111, 112, 113, 114, 1023, 1024, 5000, 16384, 40000], []
for size in sizes:
    tokens.append(link.publish("pico/°C", b"x" * size))
    assert until("ack")[1] == tokens[-1]
link.close()
say(sizes, tokens)
"""
    sizes, tokens = last_json(command(script, broker.port))
    wait_for(lambda: len(heard.messages) >= len(sizes))
    assert [(m.topic, m.payload, m.qos) for m in heard.messages] == [("pico/°C", b"x" * n, 1) for n in sizes]
    assert max(tokens) == 65535 and min(tokens) > 0


def test_the_will_is_sent_and_retained_when_the_board_dies(command, broker):
    heard = broker.listen()
    last_json(command('say(until("up"))', broker.port))
    wait_for(lambda: heard.payloads("status") == ["gone"])
    later = broker.listen()
    assert wait_for(lambda: later.messages)[0].retain


def test_commands_show_the_retained_flag_and_one_too_large_for_the_heap_is_passed_over(command, broker):
    sender = broker.listen("none").client
    sender.publish("pico/command", b"old", qos=1, retain=True).wait_for_publish()
    sender.publish("pico/large", bytes(1_000_000), qos=1, retain=True).wait_for_publish()
    script = """
old = until("message")
link.publish("pico/command", b"new" * 900)
new = until("message")
say(old, [new[1], len(new[2]), new[3]], link.connected)
"""
    found = last_json(command(script, broker.port, subscriptions=["pico/large", "pico/command"]))
    assert found == [["message", "pico/command", "old", True], ["pico/command", 2700, False], True]


def test_a_frozen_broker_is_noticed_without_blocking_and_the_link_comes_back(command, broker):
    script = f"""
until("up")
os.system("kill -STOP {broker.process.pid}")
started = clock.uptime_ms()
taken = sum(link.publish("pico/x", bytes(300)) is not None for _ in range(1000))
reason = until("down", 100)[1]
took_ms = clock.uptime_ms() - started
os.system("kill -CONT {broker.process.pid}")
until("up", 5)
say(taken, reason, took_ms)
"""
    taken, reason, took_ms = last_json(command(script, broker.port))
    assert taken == 10
    assert "has not answered" in reason
    assert 15_000 < took_ms < 20_000


def test_an_idle_half_open_connection_is_found_by_a_ping(command, server):
    script = 'until("up"); say(until("down", 200)[1], clock.uptime_ms())'
    reason, at_ms = last_json(command(script, server(b"\x20\2\0\0"), subscriptions=[]))
    assert "has not answered" in reason
    assert 45_000 < at_ms < 55_000


def test_pings_keep_an_idle_link_up(command, broker):
    script = """
until("up")
for _ in range(20):
    spin(lambda: not link.awaited)
    time.skip(31_000)
    events.extend(link.poll())
say(events, clock.uptime_ms() - link.heard_ms)
"""
    events, silent_ms = last_json(command(script, broker.port))
    assert events == [["up"]] and silent_ms < 60_000


@pytest.mark.parametrize(
    ("reply", "tls", "expected"),
    [
        (b"", False, "has not answered for 3"),
        (b"", True, "has not answered for 3"),
        (b"HTTP/1.1 400 Bad Request\r\n" * 4, False, "does not speak MQTT"),
        (b"\x20\xff\xff\xff\xff\xff", False, "does not speak MQTT"),
        (b"\x20\2\0\3", False, "refused the connection with code 3"),
    ],
)
def test_a_server_that_is_not_a_working_broker_is_named(command, server, secure_broker, reply, tls, expected):
    script = f'say(until("down", {0 if reply else 200})[1])'
    assert expected in last_json(command(script, server(reply), tls=tls, ca_file="ca.pem"))[0]


def test_retries_back_off_with_jitter_and_restart_the_radio(command):
    script = """
waits = []
for _ in range(14):
    reason = until("down")[1]
    waits.append(link.retry_at_ms - clock.uptime_ms())
    time.skip(waits[-1])
say(reason, waits, network.WLAN.joins)
"""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        reason, waits, joins = last_json(command(script, closed.getsockname()[1]))
    assert reason.startswith("no connection to the broker 127.0.0.1")
    assert waits[0] <= 1000 and all(29_000 < wait <= 60_000 for wait in waits[6:])
    assert len({wait // 100 for wait in waits[6:]}) > 2
    assert joins == 2


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "up"),
        ({"ca_file": "both.pem"}, "up"),
        ({"ca_file": "other.pem"}, "not correctly signed by the trusted CA"),
        ({"host": "elsewhere.test"}, "does not match"),
        ({"password": "wrong"}, "rejected the login"),
    ],
)
def test_tls_verifies_the_broker_and_the_login_is_checked(command, secure_broker, changes, expected):
    good = {"host": "broker.test", "tls": True, "ca_file": "ca.pem", "user": "pico", "password": "sésame"}
    script = """
spin(lambda: events)
first = events[0]
if link.connected:
    link.publish("pico/x", bytes(20_000))
    until("ack")
say(*first)
"""
    assert expected in last_json(command(script, secure_broker.port, **good | changes))[-1]


def test_the_heap_for_tls_is_held_while_there_is_no_connection(command, secure_broker):
    good = {"host": "broker.test", "tls": True, "ca_file": "ca.pem", "user": "pico", "password": "sésame"}
    script = """
held = []
for _ in range(2):
    held.append(sum(map(len, link.reserved)))
    until("up", 50)
    held.append(sum(map(len, link.reserved)))
    link.close()
say(*held)
"""
    before, connected, between, again = last_json(command(script, secure_broker.port, **good))
    assert before == between > 16_384 + 4096 and connected == again == 0


def test_no_garbage_is_collected_early_during_a_tls_handshake(command, secure_broker):
    good = {"host": "broker.test", "tls": True, "ca_file": "ca.pem", "user": "pico", "password": "sésame"}
    script = """
gc.threshold(8192)
seen, read = set(), link._read
link._read = lambda splitter: (seen.add((link.connected, gc.threshold())), read(splitter))
until("up")
link.poll()
say(sorted(seen), gc.threshold())
"""
    assert last_json(command(script, secure_broker.port, **good)) == [[[False, -1], [True, 8192]], 8192]
