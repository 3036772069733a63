"""`enose deploy`, over real ssh to a server on loopback, into a folder that stands in for /."""

import getpass
import os
import re
import shlex
import socket
import subprocess
import sys
import tomllib
from contextlib import closing, nullcontext
from pathlib import Path

import httpx2
import pytest

from enose.errors import EnoseError
from enose_host import boards, shipped
from enose_host.deployment import installer, pi
from enose_host.deployment.target import prepare
from support import ENOSE, ROOT, enose, free_port, program, wait_for
from support.monitors import hooked
from support.mosquitto import Mosquitto
from support.nodes import KEY

PASSWORD = 'a "b" $c `d` \\e é'


@pytest.fixture
def ssh(tmp_path):
    """The options that reach a new sshd. There, pip finds the dependencies installed, and has no index."""
    for name in ("host", "user"):
        subprocess.run([program("ssh-keygen"), "-qt", "ed25519", "-N", "", "-f", tmp_path / name], check=True)
    (tmp_path / "packages").mkdir()
    for path in Path(pytest.__file__).parents[1].iterdir():
        if not re.search("enose|^pip", path.name):
            (tmp_path / "packages" / path.name).symlink_to(path)
    port = free_port()
    (tmp_path / "known").write_text(f"[127.0.0.1]:{port} " + (tmp_path / "host.pub").read_text())
    (tmp_path / "sshd.conf").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host\nAuthorizedKeysFile {tmp_path}/user.pub\n"
        "PidFile none\nStrictModes no\nPasswordAuthentication no\n"
        f"SetEnv PIP_NO_INDEX=1 PIP_NO_COMPILE=0 PYTHONPATH={tmp_path}/packages HOME={tmp_path} "
        f"PATH={Path(sys.executable).parent}:/usr/bin:/bin\n"
    )
    if not os.getuid():
        os.makedirs("/run/sshd", exist_ok=True)  # as its service does
    command = [program("sshd"), "-De", "-f", tmp_path / "sshd.conf"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            assert b"listening" in server.stderr.readline()
            options = [
                f"Port={port}",
                f"UserKnownHostsFile={tmp_path}/known",
                f"IdentityFile={tmp_path}/user",
            ]
            options += ["IdentitiesOnly=yes", "BatchMode=yes"]
            yield ["--host", f"{getpass.getuser()}@127.0.0.1", *(f"--ssh-option={o}" for o in options)]
        finally:
            server.terminate()


def start_as_systemd_would(root, notify):
    unit = (root / "etc/systemd/system/enose.service").read_text()
    setting = dict(line.split("=", 1) for line in unit.splitlines() if "=" in line)
    # systemd reads double quotes as the shell does.
    script = f"set -a; . {setting['EnvironmentFile']}; exec {setting['ExecStart']}"
    environment = {"NOTIFY_SOCKET": str(notify), "PYTHONPATH": str(root.parent / "packages")}
    process = subprocess.Popen(["sh", "-c", script], cwd=setting["WorkingDirectory"], env=environment)
    return process, shlex.split(setting["ExecStopPost"]), environment


def test_a_node_that_is_deployed_twice_over_ssh_reports_and_takes_commands(ssh, tmp_path, broker, model):
    root, heard = tmp_path / "pi", broker.listen()
    (tmp_path / "shed.toml").write_text('extends = "barn-pi"\nperiod = "1s"')
    deploy = ["deploy", tmp_path / "shed.toml", *ssh, "--root", root, "--simulate"]
    environment = os.environ | {"ENOSE_MQTT_PASSWORD": PASSWORD}
    first = enose(*deploy, "--broker", broker.url, "--model", model, "--user", "shed", env=environment)
    secrets = (root / "etc/enose/secrets.env").read_text()
    (root / "var/lib/enose/crashes.v1").write_text("")
    (root / "var/lib/enose/kept").write_text("")
    assert f"mqtt.broker = {broker.url}" in enose(*deploy).stderr
    assert [path.name for path in (root / "var/lib/enose").iterdir()] == ["kept"]
    assert sorted((root / "etc/enose/secrets.env").read_text().splitlines()) == sorted(secrets.splitlines())
    assert (root / "etc/enose/secrets.env").stat().st_mode & 0o077 == 0
    assert "$c" not in first.stdout + first.stderr
    assert re.search(r"(?m)^enose:x:[1-9].*nologin$", (root / "etc/passwd").read_text())
    assert (root / "etc/systemd/system/multi-user.target.wants/enose.service").is_symlink()

    verify = [program("systemd-analyze"), "verify", root / "etc/systemd/system/enose.service"]
    verified = subprocess.run(verify, capture_output=True, text=True)
    assert (verified.returncode, verified.stdout + verified.stderr) == (0, "")

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(60)
        node, stop, environment = start_as_systemd_would(root, tmp_path / "notify")
        try:
            assert systemd.recv(99) == b"READY=1\nWATCHDOG=1"
            assert f"ENOSE_MQTT_PASSWORD={PASSWORD}\0" in Path(f"/proc/{node.pid}/environ").read_text()
            assert wait_for(lambda: heard.payloads("status"))[0]["labels"]
            wait_for(lambda: heard.payloads("reading"))
            enose("send", "shed", "status", "--broker", broker.url)
        finally:
            node.terminate()
        assert node.wait() == 0
    subprocess.run(stop, env=environment, check=True)


def installed_by_hand(root, model, changes):
    """The files of a deploy, with a venv whose pip only notes each install."""
    files = pi.plan(prepare("barn-pi", "linux", [str(model)], changes), str(root), False)
    files = {name.replace("etc/", "etc/enose/"): data for name, data in files.items() if "etc/" in name} | {
        "etc/systemd/system/enose.service": files["enose.service"],
        "etc/enose/secrets.env": b"",
        "opt/enose/venv/bin/python": f"#!/bin/sh\ntouch {root}/opt/enose/venv/new\n".encode(),
        "opt/enose/venv/bin/pip": b"",
        "var/lib/enose/models.v1": b"old",
    }
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
        (root / name).chmod(0o700)


@pytest.fixture
def barn_model():
    return ROOT / "tests/released/0.1.0/models/barn.enose"


@pytest.mark.parametrize(
    ("options", "kept", "gone"),
    [
        ([], ["--model", "127.0.0.1:1", 'user = "me"', 'node = "shed"'], []),
        (["--no-model"], ["127.0.0.1:1"], ["--model"]),
        (["--no-broker"], ["--model", 'node = "shed"'], ["127.0.0.1", "user ="]),
        (
            ["--broker", "mqtt://127.0.0.1:2", "--node", "hut"],
            [":2", 'user = "me"', "hut"],
            [".1:1", '"shed"'],
        ),
    ],
)
def test_deploying_again_keeps_what_is_not_given(tmp_path, barn_model, options, kept, gone):
    installed_by_hand(
        tmp_path, barn_model, {"node": "shed", "mqtt.broker": "mqtt://127.0.0.1:1", "mqtt.user": "me"}
    )
    shown = enose("deploy", "barn-pi", "--root", tmp_path, "--dry-run", *options).stdout
    assert all(text in shown for text in kept) and not any(text in shown for text in gone)


@pytest.mark.parametrize("fault", ["", "restart) exit 1", "show) date +%N; exit"])
def test_an_upgrade_that_does_not_come_up_is_rolled_back(tmp_path, barn_model, monkeypatch, fault):
    root, state = tmp_path / "pi", tmp_path / "pi/var/lib/enose"
    installed_by_hand(root, barn_model, {})
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    new_node = f"echo new | tee {state}/models.v1 {state}/format.v2 {state}/outbox-1.v1 >/dev/null"
    programs = {
        "systemctl": f"echo $1 >>{tmp_path}/calls\n"
        f"if [ $1 = restart -a -e {root}/opt/enose/venv/new ]; then {new_node}; fi\n"
        f"case $1 in {fault or 'none)'};; show) echo 7;; esac",
        "journalctl": "",
        "systemd-sysusers": "",
        "raspi-config": "",
    }
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(pi, "TRIAL_S", 0)
    files = pi.plan(prepare("ims-serial", "linux", [], {}), str(root), True)
    files["install.sh"] = files["install.sh"].replace(b"start=''", b"start='yes'")
    with pytest.raises(EnoseError, match="installer stopped") if fault else nullcontext():
        installer.install(files, {}, installer.Computer(None, []))
    is_as_before = all(path.exists() and path.read_bytes() == data for path, data in before.items())
    assert is_as_before == bool(fault) != (root / "opt/enose/venv/new").exists()
    assert (state / "outbox-1.v1").exists() and (state / "format.v2").exists() != bool(fault)
    assert (tmp_path / "calls").read_text().split()[-1] == ("restart" if fault else "show")
    assert [path.name for path in (root / "opt/enose").iterdir()] == ["venv"]


def test_the_monitor_and_its_broker_are_deployed_and_keep_what_is_not_given(tmp_path, monkeypatch):
    root, deploy = tmp_path / "pi", ["deploy", "--monitor", "--root", tmp_path / "pi"]
    (root / "opt/enose-monitor/bin").mkdir(parents=True)
    for name, script in (("pip", ""), ("python", ""), ("enose", f'exec {shlex.join(ENOSE)} "$@"')):
        (root / "opt/enose-monitor/bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (root / "opt/enose-monitor/bin" / name).chmod(0o700)
    secrets = {
        "ENOSE_MQTT_PASSWORD": f"{PASSWORD}:x",
        "ENOSE_MONITOR_PASSWORD": "open sesame",
        "ENOSE_COMMAND_KEY": KEY,
    }
    with hooked() as hook:
        enose(*deploy, "--with-broker", "--steer", "shed", "--webhook", hook.url, env=os.environ | secrets)
        enose(*deploy, "--heartbeat", hook.url)
        private = [
            "etc/enose-monitor/secrets.env",
            "etc/mosquitto/logins",
            "var/lib/enose-monitor/enose/keys/shed",
        ]
        assert [(root / name).stat().st_mode & 0o077 for name in private] == [0, 0, 0]
        unit = root / "etc/systemd/system/enose-monitor.service"
        verified = subprocess.run(
            [program("systemd-analyze"), "verify", unit], capture_output=True, text=True
        )
        assert (verified.returncode, verified.stdout + verified.stderr) == (0, "")
        listener, settings = (root / "etc/mosquitto/conf.d/enose.conf").read_text().split("\n", 1)
        setting = dict(line.split("=", 1) for line in unit.read_text().splitlines() if "=" in line)
        with closing(Mosquitto(tmp_path, settings).start()) as broker:
            script = f"set -a; . {setting['EnvironmentFile']}; {setting['Environment']}; "
            script += f"exec {setting['ExecStart']} --host 127.0.0.1 --port 0 --broker {broker.url}"
            with subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE, text=True) as monitor:
                try:
                    address = f"{monitor.stdout.readline().strip()}/api/monitor"
                    state = httpx2.get(address, auth=("", "open sesame"), trust_env=False).json()
                    wait_for(lambda: hook.calls)  # the heartbeat
                finally:
                    monitor.terminate()
    assert (listener, state["watching"], state["notices"]) == ("listener 1883", True, ["The webhook"])


@pytest.mark.parametrize(
    ("broker", "warns"),
    [("mqtt://office.invalid", True), ("mqtts://office.invalid", False), ("mqtt://[::1]", False)],
)
def test_a_password_that_would_cross_the_network_in_the_clear_draws_a_warning(tmp_path, broker, warns):
    done = enose("deploy", "barn-pi", "--dry-run", "--root", tmp_path, "--broker", broker, "--user", "me")
    assert ("unencrypted" in done.stderr) == warns


def test_a_failure_of_ssh_is_named(ssh, tmp_path):
    (tmp_path / "user.pub").write_text("")
    done = enose("deploy", "barn-pi", *ssh, "--root", tmp_path / "pi", ok=False)
    assert "Permission denied" in done.stderr and "failed, as it says above" in done.stderr
    assert not (tmp_path / "pi").exists()


def test_a_dry_run_shows_the_unit_and_changes_nothing(tmp_path):
    shown = enose("deploy", "barn-pi", "--dry-run", "--root", tmp_path / "pi").stdout
    assert "WatchdogSec=" in shown and f"deployment.stop {tmp_path}/pi/etc/enose/barn-pi.toml" in shown
    assert not list(tmp_path.iterdir())


def test_the_stop_command_turns_the_outputs_off():
    script = """
import runpy, gpiozero
runpy.run_module("enose_host.deployment.stop", run_name="__main__")
print({pin.info.name: pin.states[-1].state for pin in gpiozero.Device.pin_factory.pins.values()})
"""
    environment = os.environ | {"GPIOZERO_PIN_FACTORY": "mock"}
    shown = subprocess.check_output([sys.executable, "-c", script, "barn-pi"], env=environment, text=True)
    assert eval(shown) == {"GPIO23": False, "GPIO24": False}


@pytest.mark.parametrize("name", [n for n in shipped.names("board") if boards.load(n)["platform"] == "linux"])
def test_the_installed_board_is_the_one_that_was_given(name):
    changes = {"node": "shed", "mqtt.user": 'odd "\\\x7f\n☃', "mqtt.broker": "mqtt://127.0.0.1:1"}
    installed = pi.plan(prepare(name, "linux", [], changes), "", False)[f"etc/{name}.toml"]
    assert boards.check(tomllib.loads(installed.decode()), name) == boards.load(name, changes)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--monitor", "--root", "/absent"], "give --with-broker"),
        (["barn-pi", "--heartbeat", "http://127.0.0.1"], "are for --monitor"),
        (["pico-w"], "use `enose flash`"),
        (["barn-pi", "--root", "/a b"], "--root must be"),
        (["barn-pi", "--ca-file", __file__], "is not a certificate"),
        (["ims-serial", "--model", "MODEL"], "lacks the channels"),
    ],
)
def test_mistakes_are_refused(arguments, said, model):
    arguments = [model if word == "MODEL" else word for word in arguments]
    assert said in enose("deploy", *arguments, "--dry-run", ok=False).stderr
