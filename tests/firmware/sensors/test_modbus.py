"""The Modbus driver through pyserial, with pymodbus as the devices at the other end of the line."""

import asyncio
import subprocess
import threading

import pytest
from pymodbus.framer import FramerRTU
from pymodbus.server import ModbusSerialServer
from pymodbus.simulator import DataType, SimData, SimDevice
from pytest import approx

from enose.ports.linux.clock import Clock
from enose.ports.linux.hardware import Hardware
from enose.sensors import Fault, modbus
from enose.sources.rig import Rig
from support import program, wait_for
from support.drivers import driver
from support.rigs import board, last_row

PROBES = """
[sensors.ammonia]
driver = "modbus"
timeout = "2s"
registers.nh3 = { register = 10, scale = 0.01, unit = "ppm" }
[sensors.climate]
driver = "modbus"
timeout = "2s"
address = 2
[sensors.climate.registers]
humidity = { register = 0, scale = 0.1, unit = "%" }
temperature = { register = 1, scale = 0.1, unit = "°C" }
co2 = { register = 20, table = "input", type = "float32" }
count = { register = 22, table = "input", type = "int32", swap_words = true, offset = 1 }
"""
VALUES = {"nh3": 12.34, "humidity": 65.8, "temperature": -10.1, "co2": 412.5, "count": -65_533}


def device(number, holding, inputs):
    bits = [SimData(0, values=False, datatype=DataType.BITS)]
    return SimDevice(number, (bits, list(bits), holding, inputs))


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    near, far = (tmp_path_factory.mktemp("line") / name for name in ("near", "far"))
    cable = subprocess.Popen([program("socat"), f"PTY,link={near},rawer", f"PTY,link={far},rawer"])
    wait_for(lambda: near.exists() and far.exists())
    ammonia = [SimData(10, values=1234, datatype=DataType.UINT16)]
    climate = [SimData(0, values=[658, -101], datatype=DataType.INT16)]
    inputs = [
        SimData(20, values=412.5, datatype=DataType.FLOAT32),
        SimData(22, values=[2, -1], datatype=DataType.INT16),
    ]
    devices = [device(1, ammonia, list(ammonia)), device(2, climate, inputs)]

    async def serve():
        server = ModbusSerialServer(devices, port=str(far), baudrate=9600, ignore_missing_devices=True)
        await server.serve_forever(background=True)
        return server

    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        server = asyncio.run_coroutine_threadsafe(serve(), loop).result(30)
        yield near
        asyncio.run_coroutine_threadsafe(server.shutdown(), loop).result(30)
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        cable.terminate()
        cable.wait()


def read(line, more=""):
    config = board(f'period = "200ms"\nbuses.line = {{ type = "serial", port = "{line}" }}\n{more}\n{PROBES}')
    rig = Rig(config, Hardware(config), Clock())
    try:
        return last_row(rig, 2), rig.faults()
    finally:
        rig.close()


def test_two_devices_on_one_line(line):
    assert read(line) == (approx(VALUES), {})


@pytest.mark.parametrize(
    "settings, reason",
    [
        ('address = 9, timeout = "50ms", registers.x.register = 0', "no answer from Modbus device 9 on"),
        ('address = 2, timeout = "2s", registers.x.register = 500', "refuses register 500: it lacks that"),
    ],
)
def test_a_device_at_fault_is_named_and_spares_the_others(line, settings, reason, monkeypatch):
    monkeypatch.setattr("enose_host.boards.conflicts.check", lambda _: None)  # to use an address twice
    row, faults = read(line, f'sensors.bad = {{ driver = "modbus", {settings} }}')
    assert row.pop("x") is None and row == approx(VALUES)
    assert list(faults) == ["x"] and reason in faults["x"]


class Replies:
    """Gives a byte at a time."""

    def __init__(self, reply):
        self.reply, self.waiting = reply, list(b"\x01\x03\x02late")

    def write(self, data):
        self.request, self.waiting = data, list(self.reply)

    def read(self):
        return bytes([self.waiting.pop(0)]) if self.waiting else b""


def answered(reply):
    bus = Replies(reply)
    made = driver(
        'buses.l = { type = "serial", port = "x" }\n'
        'sensors.p = { driver = "modbus", registers.x.register = 0 }',
        bus,
    )
    return made.read()[0][0], bus.request


REQUEST, REPLY = bytes.fromhex("010300000001840a"), modbus.with_crc(bytes.fromhex("0103020292"))


@pytest.mark.parametrize("before", [b"", b"\0", REQUEST, REQUEST + b"\0"])
def test_an_echo_and_noise_before_the_reply_are_skipped(before):
    assert answered(before + REPLY) == (658, REQUEST)
    assert REPLY[-2:] == FramerRTU.compute_CRC(REPLY[:-2]).to_bytes(2, "big")


@pytest.mark.parametrize("bit", range(8 * len(REPLY)))
def test_no_damaged_reply_is_believed(bit):
    with pytest.raises((Fault, OSError)):
        answered((int.from_bytes(REPLY, "big") ^ 1 << bit).to_bytes(len(REPLY), "big"))


def test_another_devices_reply_is_not_believed():
    with pytest.raises(Fault, match="wrong reply"):
        answered(modbus.with_crc(b"\x02" + REPLY[1:-2]))
