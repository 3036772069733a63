"""A flashed tree's main.py on unix MicroPython: how it starts, ends and lasts."""

import json
import shutil
import subprocess

import pytest

from enose.model.file import load
from enose_host.deployment import device
from support import endurance, enose, wait_for
from support.flashed import ASSEMBLE, KEY, MAIN, QUICK, board_file, flash_to, on_ulab, on_unix
from support.micropython import last_json, unix_command

FAST = "time.move_only_in_sleep()\ntime.speed = 10**9\n"
AT_THE_FIFTH_ROW = """
from enose.node import Node
sample = Node._sample
def faulty(self, *row):
    if self.journal.seq == 5:
        assert machine.Pin.levels[15], "the pump should be running"
        {}
    return sample(self, *row)
Node._sample = faulty
"""


@pytest.fixture(scope="module")
def offline_tree(tmp_path_factory):
    folder = tmp_path_factory.mktemp("offline")
    on_unix(flash_to(folder / "tree", board_file(folder, 0, QUICK), "--offline"))
    return folder / "tree"


@pytest.fixture
def tree(offline_tree, tmp_path):
    return shutil.copytree(offline_tree, tmp_path / "tree")


def start(tree, before="", after=""):
    """The lines that it printed. The last has what reset it, when in ms, and the pins that were high."""
    done = subprocess.run(on_unix(tree, f"{FAST}{before}\n{MAIN}\n{after}"), capture_output=True, timeout=60)
    assert done.returncode in (3, -9), done
    return done.stdout.decode().splitlines()


def test_a_crash_turns_the_outputs_off_and_resets_and_three_lead_to_safe_mode(tree):
    for _ in range(3):
        lines = start(tree, AT_THE_FIFTH_ROW.format("1 / 0"))
        assert json.loads(lines[0])["values"]["mq135"] > 0
        assert "ZeroDivisionError" in lines[-2] and lines[-1].startswith("RESET") and lines[-1].endswith("[]")
    assert "safe mode" in start(tree, AT_THE_FIFTH_ROW.format("1 / 0"))[0]


def test_a_node_that_hangs_is_reset_by_the_watchdog_and_a_slow_one_is_not(tree):
    hang = AT_THE_FIFTH_ROW.format("time.sleep_ms(40_000); print('slow'); time.sleep_ms(10**7)")
    *_, slow, reset = start(tree, hang)
    assert slow == "slow" and reset.startswith("WATCHDOG")
    health = AT_THE_FIFTH_ROW.format("print(self.health()['reset_cause']); self.stop('restart')")
    assert "watchdog" in start(tree, "machine.cause = machine.WDT_RESET" + health)
    assert "restart" in start(tree, "machine.cause = machine.WDT_RESET" + health)


def test_ctrl_c_gives_the_prompt_for_ten_minutes_with_the_outputs_off(tree):
    after = """
stopped_ms = time.total_ms()
time.each_second.append(lambda: print((time.total_ms() - stopped_ms) // 1000))
while True:
    time.sleep_ms(1000)
"""
    *_, seconds, reset = start(tree, AT_THE_FIFTH_ROW.format("raise KeyboardInterrupt"), after)
    assert 600 <= int(seconds) < 660 and reset.startswith("WATCHDOG") and reset.endswith("[]")


@pytest.mark.parametrize("place", ["node import Node", "inference import Inference"])
def test_ctrl_c_while_the_node_starts_is_no_crash(tree, place):
    interrupt = (
        f"from enose.{place} as Part\ndef ctrl_c(*_):\n    raise KeyboardInterrupt\nPart.__init__ = ctrl_c"
    )
    for cause in ("PWRON", "WDT", "WDT", "WDT"):
        start(tree, f"machine.cause = machine.{cause}_RESET\n{interrupt}", "machine.reset()")
    health = AT_THE_FIFTH_ROW.format("print(self.crashes.count, self.crashes.cause); self.stop('restart')")
    assert "0 stop" in start(tree, "machine.cause = machine.WDT_RESET" + health)


def test_a_stopped_nodes_heap_is_free_for_the_self_test_of_a_flash(tree):
    script = f"""
def ctrl_c():
    global running
    gc.collect()
    running = gc.mem_alloc()
    raise KeyboardInterrupt
gc.collect()
before = gc.mem_alloc()
machine.I2C.readfrom_mem = lambda *_: ctrl_c()
{MAIN}
{device.FORGET}
print(json.dumps([running - before, gc.mem_alloc() - before]))
"""
    running, stopped = last_json(on_unix(tree, script))
    assert stopped < running / 2  # names that were interned stay


@pytest.mark.parametrize("text", ["", '{"format": 99}'])
def test_a_bad_config_is_named(tree, text):
    (tree / "config.json").write_text(text)
    script = f"sys.path.insert(0, 'bench')\nimport time\n{FAST}{MAIN}"
    done = subprocess.run(unix_command(script, tree, firmware=False), capture_output=True, text=True)
    assert "enose: config.json" in done.stdout and "run enose flash again" in done.stdout


def test_a_board_takes_signed_commands(tmp_path, broker, time_server, monkeypatch):
    tree = flash_to(tmp_path / "tree", board_file(tmp_path, time_server.port, QUICK), "--broker", broker.url)
    heard = broker.listen()
    monkeypatch.setenv("ENOSE_COMMAND_KEY", KEY)
    with subprocess.Popen(on_unix(tree), stdout=subprocess.PIPE, text=True) as board:
        try:
            wait_for(lambda: heard.payloads("status"))
            enose("send", "pico", "pause", "--broker", broker.url)
            wait_for(lambda: heard.payloads("health")[-1]["paused"])
            enose("send", "pico", "restart", "--broker", broker.url)
            assert board.communicate(timeout=60)[0].splitlines()[-1].startswith("RESET")
        finally:
            board.kill()


def test_a_model_is_sent_to_a_board_with_ulab_and_rolled_back(
    tmp_path, broker, time_server, model, monkeypatch
):
    tree = flash_to(tmp_path / "tree", board_file(tmp_path, time_server.port, QUICK), "--broker", broker.url)
    heard = broker.listen()
    monkeypatch.setenv("ENOSE_COMMAND_KEY", KEY)
    # Only the wait for a first verdict is hurried, since a command's nonce and rate go by this clock.
    script = f"""
{ASSEMBLE}
while True:
    wait_ms = node.step()
    yield
    time.speed = 100 if node.inference.on_trial else 1
    time.sleep_ms(min(wait_ms, node.source.wait_ms()))
"""
    with subprocess.Popen(on_ulab(tree, script)) as board:
        try:
            wait_for(lambda: heard.payloads("status"))
            enose("send", "pico", "update", model, "--broker", broker.url)
            assert wait_for(lambda: heard.payloads("result"))[0]["model"] == load(str(model)).id
            enose("send", "pico", "rollback", "--broker", broker.url)
            wait_for(lambda: heard.payloads("status")[-1]["model"] is None)
        finally:
            board.kill()


def test_no_stored_record_is_lost_to_faults(tmp_path):
    assert endurance.fault_run(tmp_path, 14, seed=2)["records"] > 100


def test_the_heap_is_flat_across_outages_and_a_tick_wrap(tmp_path):
    found = endurance.soak(tmp_path, 8, 600_000)
    assert max(found["heap"][4:]) < max(found["heap"][:4]) + 1000
    assert found["health"]["reconnects"] >= 8 and not found["health"]["dropped"]
    assert len(found["heard"]) >= 4800
    assert all(uptime_ms // 1000 == seq + 1 for seq, uptime_ms in found["heard"].items())
