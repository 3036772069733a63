"""The manual's first broker, set up by the manual's own commands, on loopback."""

import getpass
import os
import re
import shlex
import subprocess
from contextlib import closing

from support import ROOT, enose
from support.mosquitto import Mosquitto

PASSWORD = "a password"


def test_the_first_broker_takes_its_login_and_nobody_else(tmp_path):
    manual = (ROOT / "docs/broker.md").read_text().replace("/etc/mosquitto", str(tmp_path))
    setup, check = re.findall(r"```sh\n(.*?)```", manual, re.S)
    setup = re.sub(r"(?m)^sudo (apt|systemctl) .*|sudo ", "", setup)
    setup = re.sub(r"mosquitto_passwd (.*)", rf"mosquitto_passwd -b \1 '{PASSWORD}'", setup)
    (tmp_path / "conf.d").mkdir()
    subprocess.run(["sh", "-ec", setup.replace("chown mosquitto", f"chown {getpass.getuser()}")], check=True)
    listener, settings = (tmp_path / "conf.d/enose.conf").read_text().split("\n", 1)
    assert listener == "listener 1883"
    with closing(Mosquitto(tmp_path, settings).start()) as broker:
        words = shlex.split(check.splitlines()[-1].replace("mqtt://office.local", broker.url))[1:]
        said = enose(*words, env=os.environ | {"ENOSE_MQTT_PASSWORD": PASSWORD}).stdout
        assert said.splitlines()[-2].startswith("ok    broker")
        assert "rejected the login" in enose(*words[:-2], ok=False).stdout


def test_every_command_in_the_manual_gives_that_broker_its_login():
    lines = [line for page in ROOT.glob("docs/**/*.md") for line in page.read_text().splitlines()]
    assert [line for line in lines if "--broker mqtt://office" in line and "--user" not in line] == []
