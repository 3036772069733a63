"""The manual's broker, set up by the manual's own commands, on loopback and under another name."""

import getpass
import os
import re
import socket
import subprocess
import threading

import pytest

from enose.ports.linux.transport import Transport
from support import ROOT, enose, wait_for
from support.mosquitto import Mosquitto
from support.nodes import KEY, running

PASSWORD = "a password"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mosquitto")
    manual = (ROOT / "docs/mqtt.md").read_text().replace("/etc/mosquitto", str(folder))
    script, settings, rules = re.findall(
        r"```(?:sh|conf)\n(.*?)```", manual.replace("office.local", "localhost"), re.S
    )
    script = re.sub(r"mosquitto_passwd (.*)", rf"mosquitto_passwd -b \1 '{PASSWORD}'", script)
    script = script.replace("chown mosquitto", f"chown {getpass.getuser()}")
    subprocess.run(["sh", "-ec", script], check=True, capture_output=True)
    (folder / "rules").write_text(rules)
    broker = Mosquitto(folder, settings.replace("listener 8883", f"persistence_location {folder}/")).start()
    yield broker.port, folder / "ca.pem"
    broker.close()


def options(secured, user, host="localhost"):
    return ("--broker", f"mqtts://{host}:{secured[0]}", "--user", user, "--ca-file", secured[1])


def test_a_node_reports_over_tls_and_only_the_office_commands_it(tmp_path, secured):
    env = os.environ | {"ENOSE_MQTT_PASSWORD": PASSWORD, "ENOSE_COMMAND_KEY": KEY}
    with running(
        tmp_path, "barn-pi", "--simulate", "--node", "north-barn", *options(secured, "north-barn"), env=env
    ):
        command = [
            "mosquitto_sub",
            "-h",
            "localhost",
            "-p",
            str(secured[0]),
            "--cafile",
            secured[1],
            "-C",
            "1",
        ]
        command += ["-W", "60", "-u", "office", "-P", PASSWORD, "-t", "enose/+/status"]
        assert b"online" in subprocess.run(command, capture_output=True).stdout
        enose("send", "north-barn", "pause", *options(secured, "office"), env=env)
    with running(
        tmp_path, "barn-pi", "--simulate", "--node", "south-barn", *options(secured, "north-barn"), env=env
    ) as node:
        wait_for(node.errors.read_text)
        refusal = enose("send", "south-barn", "status", *options(secured, "office"), env=env, ok=False).stderr
    assert "has not heard of south-barn" in refusal


@pytest.mark.parametrize(
    ("change", "password", "why"),
    [
        (lambda given: given, "wrong", "rejected the login"),
        (lambda given: given[:-2], PASSWORD, "TLS refused the broker"),
        (
            lambda given: (given[0], given[1].replace("localhost", "127.0.0.1"), *given[2:]),
            PASSWORD,
            "mismatch",
        ),
        (lambda given: (given[0], given[1].replace("mqtts", "mqtt"), *given[2:]), PASSWORD, "write mqtts://"),
    ],
)
def test_a_link_that_cannot_work_is_named_and_the_node_goes_on(tmp_path, secured, change, password, why):
    given = change(options(secured, "north-barn"))
    with running(tmp_path, "barn-pi", "--simulate", *given, env={"ENOSE_MQTT_PASSWORD": password}) as node:
        wait_for(lambda: why in node.errors.read_text(), what=why)
        assert node.poll() is None and password not in node.errors.read_text()


@pytest.mark.parametrize(
    "answer", [b"HTTP/1.1 400 Bad Request\r\n\r\n", b"\x20\x02\x00\x00\x30\x01\xff", b"\xff" * 9, b""]
)
def test_a_server_that_is_no_broker_is_dropped(answer):
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve():
            with server.accept()[0] as peer:
                peer.recv(100)
                peer.sendall(answer)

        threading.Thread(target=serve, daemon=True).start()
        place = {"host": "127.0.0.1", "port": server.getsockname()[1], "client_id": "x", "keepalive_s": 30}
        transport = Transport(place | dict.fromkeys(("tls", "user", "will")) | {"subscriptions": []})
        assert (
            "the broker 127.0.0.1" in wait_for(lambda: [e for e in transport.poll() if e[0] == "down"])[0][1]
        )
