"""The drivers, the cycle and the board's buses under real MicroPython."""

import json
import shutil

import pytest
from pytest import approx

from enose_host import boards
from support import ROOT
from support.micropython import last_json, ulab_command, unix_command
from support.rigs import board, simulated, take

QUICK = {"mode": "cycle", "baseline_ms": 60_000, "sample_ms": 60_000, "purge_ms": 30_000, "rest_ms": 30_000}
START = """
import gc, json
from enose.sources.rig import Rig
from enose_host.simulation.clock import SteppedClock
from enose_host.simulation.rig import SimulatedHardware

def take(rig, count):
    rows = []
    while len(rows) < count:
        rig.clock.sleep_ms(rig.wait_ms())
        row = rig.poll()
        rows += [row] if row else []
    return rows

config = json.load(open(FOLDER + "config.json"))
clock = SteppedClock(None, 0)
hardware = SimulatedHardware(config, clock)
"""


def run(script, config, folder, wasm=False, heap="4M"):
    (folder / "config.json").write_text(json.dumps(config))
    skip = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "host_tools/enose_host/simulation", folder / "enose_host/simulation", ignore=skip)
    script = f"FOLDER = {'/work/' if wasm else ''!r}\n{START}{script}"
    return last_json(ulab_command(script, folder) if wasm else unix_command(script, folder, heap))


@pytest.mark.parametrize(
    "name, wasm",
    [("barn-ims-pi", False), ("pico-w", False), ("pico2-w", False), ("esp32-s3", False), ("pico-w", True)],
)
def test_a_cycle_gives_the_rows_that_it_gives_on_cpython(name, wasm, tmp_path):
    config = boards.load(name) | {"warmup_ms": 30_000, "cycle": QUICK}
    count = 240_000 // config["period_ms"]
    found = run(
        f"json.dump(take(Rig(config, hardware, clock), {count}), sys.stdout); print()", config, tmp_path, wasm
    )
    assert found == [
        [approx(values, rel=1e-9), phase, ms] for values, phase, ms in take(simulated(config), count)
    ]
    assert {phase for _, phase, _ in found} == {"warmup", "baseline", "sample", "purge", "rest"}


@pytest.mark.parametrize(
    "name, part, fault, said",
    [
        ("ims-serial", "ims", "garbage", "garbage on"),
        ("ims-serial", "ims", "silent", "silence on"),
        ("ims-serial", "ims", "unplugged", "no answer"),
        ("ims-serial", "ims", "impossible", "impossible value nan"),
        ("esp32-s3", "climate", "crc", "failed CRC"),
        ("pico-w", "adc1", "missing", "no answer from ads1115 at 0x48"),
        ("pico-w", "mq135", "stuck", "stuck"),
    ],
)
def test_faults_are_named_and_cleared(name, part, fault, said, tmp_path):
    script = f"""
rig = Rig(config, hardware, clock)
take(rig, 150)
hardware.fail({part!r}, {fault!r})
take(rig, 35)
faults = rig.faults()
hardware.fail({part!r}, None)
print(json.dumps([list(faults.values()), take(rig, 35)[-1][0], rig.faults()]))
"""
    reasons, row, left = run(script, boards.load(name), tmp_path)
    assert reasons and all(said in reason for reason in reasons)
    assert None not in row and not left


def test_the_heap_does_not_grow_while_faults_come_and_go(tmp_path):
    script = """
rig, used = Rig(config, hardware, clock), []
for lap in range(12):
    for fault in ("missing", None):
        hardware.fail("adc1", fault)
        for _ in range(100):
            take(rig, 1)
    gc.collect()
    used.append(gc.mem_alloc())
print(json.dumps(used))
"""
    used = run(script, boards.load("pico-w"), tmp_path, heap="200k")
    assert max(used[6:]) - max(used[:6]) < 1000


EVERY_BUS = board("""
platform = "micropython"
memory = { heap = "150kB", flash = "1MB", model = "20kB" }
outputs = { valve = { pin = 14 }, pump = { pin = 15, active_low = true } }
cycle.mode = "continuous"
buses.i2c = { type = "i2c", sda = 4, scl = 5 }
buses.spi = { type = "spi", sck = 18, mosi = 19, miso = 16 }
buses.line = { type = "serial", tx = 8, rx = 9, framing = "7E2" }
adcs.adc = { driver = "mcp3008", chip_select = 17 }
sensors.gas = { driver = "mos", input = 5, supply = 5, divider_ohms = [4700, 4700] }
sensors.one = { driver = "bme280" }
sensors.two = { driver = "sht3x", channels = ["t2", "h2"] }
sensors.ims = { driver = "serial_ims", columns = ["a", "b"], poll = "?", checksum = "sum" }
""")
MACHINE = """
levels, chips = {}, {0x76: hardware.sensors["one"], 0x44: hardware.sensors["two"]}

class machine:
    class Pin:
        OUT = 1
        def __init__(self, number, mode=None, value=None):
            self.number = number
            if mode:
                self.value(value)
        def value(self, level):
            levels[self.number] = int(level)
    class I2C:
        def __init__(self, number, *, sda, scl, freq):
            self.writeto = lambda address, data: chips[address].write(address, data)
            self.readfrom = lambda address, count: chips[address].read(address, count)
            self.readfrom_mem = lambda address, at, count: chips[address].read(address, count, at)
    class SPI:
        def __init__(self, number, *, baudrate, polarity, phase, sck, mosi, miso):
            assert (polarity, phase) == (0, 0)
        def write_readinto(self, data, reply):
            assert levels[17] == 0
            reply[:] = hardware.adcs["adc"].transfer(data)
    class UART:
        def __init__(self, number, *, baudrate, bits, parity, stop, tx, rx, rxbuf, timeout):
            assert (bits, parity, stop, timeout) == (7, 0, 2, 0)
            self.line = hardware.sensors["ims"].open()
            self.write = self.line.write
        def read(self, count):
            return self.line.read() or None

sys.modules["machine"] = machine
from enose.ports.micropython.hardware import Hardware
pins = Hardware(config)
seen = [dict(levels)]
rig = Rig(config, pins, clock)
row = take(rig, 2)[-1][0]
seen.append(dict(levels))
rig.close()
print(json.dumps([row, [[state[14], state[15]] for state in seen + [levels]], levels[17]]))
"""


def test_the_port_drives_each_bus_and_an_output_that_is_active_low(tmp_path):
    row, valve_and_pump, chip_select = run(MACHINE, EVERY_BUS, tmp_path)
    assert len(row) == 8 and None not in row and row[1] == approx(row[4], abs=0.1)
    assert valve_and_pump == [[0, 1], [1, 0], [0, 1]] and chip_select == 1
