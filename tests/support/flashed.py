"""Running a flashed tree on real MicroPython, wired to simulated chips and to servers on loopback."""

import json
import subprocess

import mpy_cross
from typer.testing import CliRunner

from enose_host.cli import build_app
from enose_host.simulation.smells import SCHEDULE
from support import ROOT
from support.board import PARTS
from support.micropython import in_turns, ulab_command, unix_command

WIFI_PASSWORD = "barn wifi"
KEY = "0123456789abcdef"
SIMULATOR = ["air", "buses", "random_source", "rig", "smells"]
SIMULATOR += [
    f"chips/{chip}" for chip in ("__init__", "ads1115", "analog", "bme280", "bme688", "sensirion", "sht")
]
SMELLS = list(SCHEDULE)[:3]
QUICK = 'warmup = "0s"\ncycle = { baseline = "10s", sample = "20s", purge = "30s" }\n'
WIRE = """
sys.path.insert(0, "bench")
import gc, json, machine, network, time
with open("config.json") as file:
    machine.wire(json.load(file))
"""
MAIN = "import main"
WASM_PARTS = 'sys.path.insert(0, "bench/wasm")\nsys.modules.pop("os", None)\n'
# After a step: time flies, but not while a server is about to answer.
REST = """
def rest(node, wait_ms):
    link = node.link.transport
    waiting = link.awaited or link.wifi.time_job or not link.connected
    time.speed = 3 if waiting else 10**6
    time.sleep_ms(min(node.source.wait_ms(), 20 if waiting else wait_ms))
    time.speed = 10**6

time.move_only_in_sleep()
"""
ASSEMBLE = """
from enose import boot
from enose.ports.micropython.hardware import Hardware
config = boot.read_config()
node = boot.assemble(config, Hardware(config), lambda: None)
"""


def board_file(folder, time_port, more="", extends="pico-w"):
    """A board whose time server is the test's own."""
    path = folder / "pico.toml"
    wifi = f'wifi = {{ ssid = "barn", ntp_host = "127.0.0.1:{time_port}" }}'
    path.write_text(f'extends = "{extends}"\n{wifi}\n{more}')
    return path


def flash_to(folder, board, *options):
    """`flash --out`, with the secrets that `--port` would add."""
    words = list(map(str, ["flash", board, "--out", folder, *options]))
    done = CliRunner().invoke(build_app(), words, catch_exceptions=False)  # here, the bytecode is built once
    assert done.exit_code == 0, done.output
    (folder / "secrets.json").write_text(json.dumps({"wifi_password": WIFI_PASSWORD, "command_key": KEY}))
    return folder


def on_unix(tree, script=MAIN, heap="256k"):
    """The heap has to hold the simulator too, and 64-bit objects."""
    _add_bench(tree)
    return unix_command(WIRE + script, tree, heap, firmware=False)


def on_ulab(tree, script, start=""):
    """`script` must yield, as `in_turns` says, so it steps the node itself."""
    _add_bench(tree)
    return ulab_command(WASM_PARTS + WIRE + REST + start + in_turns(script), tree, firmware=False)


def _add_bench(tree):
    """As bytecode, since compiling would take more heap than the node does."""
    host = ROOT / "host_tools"
    sources = {path.relative_to(PARTS): path for path in PARTS.rglob("*.py")}
    sources |= {f"enose_host/simulation/{n}.py": host / f"enose_host/simulation/{n}.py" for n in SIMULATOR}
    sources["../lib/enose/sensors/humidity.py"] = ROOT / "firmware/enose/sensors/humidity.py"  # for the twins
    for name, path in sources.items():
        target = (tree / "bench" / name).with_suffix(".mpy")
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            subprocess.run([mpy_cross.mpy_cross, "-s", path.name, "-o", target, path], check=True)
