"""`enose flash`: to a folder, and through real mpremote to real MicroPython on a pty."""

import json
import os
import subprocess
from hashlib import sha256

import pytest

from enose.errors import EnoseError
from enose_host.deployment import device, tree
from enose_host.deployment.target import prepare
from support import enose, wait_for
from support.board import serial_board
from support.flashed import ASSEMBLE, QUICK, SMELLS, WIFI_PASSWORD, board_file, flash_to, on_ulab, on_unix
from support.micropython import last_json, ulab_command, unix_command

SELF_TEST = "import enose.selftest\nenose.selftest.run()"


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def files():
    return tree.build(prepare("pico-w", "micropython", [], {}))


def test_a_board_that_is_flashed_over_its_port_names_smells_to_the_broker(
    tmp_path, model, broker, time_server
):
    board, flash, heard = board_file(tmp_path, time_server.port, QUICK), tmp_path / "flash", broker.listen()
    environment = os.environ | {"ENOSE_WIFI_PASSWORD": WIFI_PASSWORD}
    with serial_board(flash) as port:
        done = enose(
            "flash", board, "--model", model, "--port", port, "--broker", broker.url, env=environment
        )
    assert "passed its self-test" in done.stdout
    script = f"""
machine.cause = machine.WDT_RESET  # as a Pico reports the reset that ends a flash
{ASSEMBLE}
while node.port.clock.uptime_ms() < 165_000 or node.link.busy():
    node.step()
    yield
    rest(node, 1000)
"""
    subprocess.run(on_ulab(flash, script), check=True, timeout=120)
    wait_for(lambda: heard.payloads("status")[-1]["state"] == "offline")
    verdicts = {r["seq"]: r["best"] for r in heard.payloads("result") if r["final"]}
    assert list(verdicts.values()) == SMELLS
    records = heard.payloads("reading") + heard.payloads("result")
    assert {r["seq"] for r in records} == set(range(max(r["seq"] for r in records) + 1))
    health = heard.payloads("health")[-1]
    assert (health["reset_cause"], health["problems"], health["faults"]) == ("restart", [], {})
    assert health["time"]


def test_a_folder_passes_its_self_test_with_ulab_and_says_so_without(tmp_path, model):
    done = enose("flash", "pico-w", "--model", model, "--out", tmp_path / "out")
    assert "no secrets" in done.stderr and "--wifi" in done.stderr
    assert {name for name in contents(tmp_path / "out") if not name.endswith(".mpy")} == {
        "main.py",
        "config.json",
        "model.enose",
    }
    report = last_json(ulab_command(SELF_TEST, tmp_path / "out", firmware=False))
    assert report["ok"] is True and report["us_per_decision"] > 0 and report["heap_bytes"] > 0
    assert "no ulab" in last_json(unix_command(SELF_TEST, tmp_path / "out", firmware=False))["error"]
    (tmp_path / "out/model.enose").write_bytes(model.read_bytes()[:-1])
    assert "truncated" in last_json(ulab_command(SELF_TEST, tmp_path / "out", firmware=False))["error"]


def test_a_board_without_ulab_is_told_its_image_and_left_alone(tmp_path, model):
    with serial_board(tmp_path / "flash", ulab=False) as port:
        done = enose("flash", "pico-w", "--model", model, "--port", port, "--offline", ok=False)
    assert "needs ulab" in done.stderr and "micropython-builder" in done.stderr
    assert not contents(tmp_path / "flash")


@pytest.mark.parametrize("cut", [0, 3, -1])
def test_a_flash_that_is_cut_short_leaves_a_clear_state_and_is_finished_by_the_next(tmp_path, files, cut):
    flash = tmp_path / "flash"
    changed = sorted(files)[:5]
    tree.write(files | dict.fromkeys([*changed, "lib/enose/stale.mpy"], b"old"), flash)
    (flash / "state").mkdir()
    (flash / "state/outbox-1.v1").write_bytes(b"backlog")
    copied = []

    def unplug(*_):
        if len(copied) == cut % len(changed):
            board.serial.close()
        copied.append(_)

    fails = pytest.raises(EnoseError, match="cut short.*again")
    with serial_board(flash, ulab=False) as port, fails, device.connect(port) as board:
        device.install(board, files, unplug)
    assert b"did not finish" in (flash / "main.py").read_bytes()
    copied.clear()
    with serial_board(flash, ulab=False) as port, device.connect(port) as board:
        device.install(board, files, lambda *step: copied.append(step))
    assert len(copied) == len(changed) - cut % len(changed)
    found = contents(flash)
    assert found.pop("state/outbox-1.v1") == b"backlog"
    assert {name: data for name, data in found.items() if not name.startswith("state/")} == files


def test_a_model_that_fails_on_the_board_leaves_the_node_off(tmp_path, files, model):
    body = model.read_bytes()[:-32]
    wrong = body.replace(b'"best":"', b'"best":"?').replace(b'"tolerance":0.03', b'"tolerance":0.1')
    tree.write(files, tmp_path / "flash")
    fails = pytest.raises(EnoseError, match="fails its self-test.*wrong answer here for its test vector 1")
    with serial_board(tmp_path / "flash") as port, fails, device.connect(port) as board:
        device.install(board, files | {"model.enose": wrong + sha256(wrong).digest()}, print)
    assert (tmp_path / "flash/main.py").read_bytes() == device.UNFINISHED


def test_a_model_whose_stages_cannot_run_is_refused(tmp_path, model):
    body = model.read_bytes()[:-32].replace(b'"looks"', b'"locks"')
    (tmp_path / "odd.enose").write_bytes(body + sha256(body).digest())
    done = enose("flash", "pico-w", "--model", tmp_path / "odd.enose", "--out", tmp_path / "out", ok=False)
    assert "train it again" in done.stderr


def test_a_running_node_is_stopped_safely_and_flashed(tmp_path):
    flash = flash_to(tmp_path / "flash", board_file(tmp_path, 0, QUICK), "--offline")
    script = """
time.each_second.append(lambda: open("running", "w").close())
import main
with open("pins.json", "w") as file:
    json.dump(machine.Pin.levels, file)
"""
    command = on_unix(flash, script)
    with serial_board(flash, ulab=False, arguments=["-i", command[-1]]) as port:
        wait_for((flash / "running").exists)
        enose("flash", tmp_path / "pico.toml", "--offline", "--port", port, "--node", "renamed")
    assert json.loads((flash / "config.json").read_text())["node"] == "renamed"
    assert json.loads((flash / "pins.json").read_text()) == {"14": False, "15": False}


def test_the_owners_own_program_is_kept(tmp_path, files):
    flash = tmp_path / "flash"
    tree.write(files | {"main.py": b"mine"}, flash)
    with serial_board(flash, ulab=False) as port, device.connect(port) as board:
        device.install(board, files, print)
    assert (flash / "main.old").read_bytes() == b"mine"
    (tmp_path / "main.py").write_text("mine")
    with pytest.raises(EnoseError, match="left alone"):
        tree.write(files, tmp_path)


@pytest.mark.parametrize(
    ("more", "options", "said"),
    [
        ("", [], "either --port"),
        ("", ["--port", "PORT"], "no broker"),
        ('memory.heap = "1MB"', ["--port", "PORT", "--broker", "mqtts://127.0.0.1"], "needs --ca-file"),
        ("", ["--port", "PORT", "--broker", "mqtt://127.0.0.1"], "set ENOSE_WIFI_PASSWORD"),
        ("", ["--port", "PORT", "--offline"], "failed to access"),
        ("sensors.mq135 = false", ["--port", "PORT", "--offline"], "lacks the channels mq135"),
        ('memory.heap = "90kB"', ["--out", "PORT"], "will not fit"),
        ('memory.flash = "300kB"', ["--out", "PORT"], "does not fit the flash"),
    ],
)
def test_mistakes_are_refused(tmp_path, model, more, options, said):
    options = [tmp_path / "none" if word == "PORT" else word for word in options]
    command = ["flash", board_file(tmp_path, 0, more), "--model", model, *options]
    assert said in enose(*command, ok=False, stdin=subprocess.DEVNULL).stderr
    assert not (tmp_path / "none").exists()


def test_a_folder_is_written_for_a_model_whose_channels_the_board_lacks(tmp_path, model):
    board = board_file(tmp_path, 0, "sensors.mq135 = false")
    assert (
        "lacks the channels mq135" in enose("flash", board, "--model", model, "--out", tmp_path / "a").stderr
    )
    assert last_json(ulab_command(SELF_TEST, tmp_path / "a", firmware=False))["ok"]
