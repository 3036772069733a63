"""The Linux port: real smbus2 down to its ioctl, and real gpiozero down to its mock pins."""

import ctypes
import os
import sys
from types import SimpleNamespace

import pytest
import smbus2.smbus2
from gpiozero import Device
from gpiozero.pins.mock import MockFactory

from enose.errors import EnoseError
from enose.ports.linux.hardware import Hardware
from enose.sources.rig import Rig
from enose_host import boards
from enose_host.simulation.clock import SteppedClock
from enose_host.simulation.rig import SimulatedHardware
from support.rigs import board, last_row, simulated

CONFIG = board("""
buses = { i2c = { type = "i2c" }, spi = { type = "spi" } }
adcs.ads = { driver = "ads1115" }
adcs.mcp = { driver = "mcp3208", chip_select = 1 }
sensors.one = { driver = "ds600", adc = "ads", input = 2 }
sensors.two = { driver = "ds600", adc = "mcp", input = 6 }
sensors.bosch = { driver = "bme280" }
sensors.sensirion = { driver = "sht4x", channels = ["t", "h"] }
""")


def test_i2c_and_spi_carry_what_the_chips_say(monkeypatch):
    clock = SteppedClock()
    bench = SimulatedHardware(CONFIG, clock)
    chips = {0x48: bench.adcs["ads"], 0x76: bench.sensors["bosch"], 0x44: bench.sensors["sensirion"]}

    def ioctl(_, request, argument):
        if request == smbus2.smbus2.I2C_RDWR:
            *ask, last = argument.msgs[: argument.nmsgs]
            if not last.flags:
                return chips[last.addr].write(last.addr, bytes(last))
            reply = chips[last.addr].read(last.addr, last.len, *(bytes(message)[0] for message in ask))
            ctypes.memmove(last.buf, reply, last.len)

    class SpiDev(SimpleNamespace):
        def open(self, number, chip_select):
            assert (number, chip_select) == (0, 1)

        def xfer2(self, data):
            return list(bench.adcs["mcp"].transfer(bytes(data)))

        def close(self):
            pass

    fake_os = SimpleNamespace(O_RDWR=os.O_RDWR, open=lambda *_: 99, close=lambda _: None)
    monkeypatch.setattr(smbus2.smbus2, "os", fake_os)
    monkeypatch.setattr(smbus2.smbus2, "ioctl", ioctl)
    monkeypatch.setitem(sys.modules, "spidev", SimpleNamespace(SpiDev=SpiDev))
    rig = Rig(CONFIG, Hardware(CONFIG), clock)
    row = last_row(rig)
    rig.close()
    assert None not in row.values() and row == last_row(simulated(CONFIG))


@pytest.fixture
def pins(monkeypatch):
    monkeypatch.setattr(Device, "pin_factory", MockFactory())
    return Device.pin_factory


def test_outputs_are_off_at_the_start_and_the_end(pins):
    config = boards.load("barn-pi")
    config["outputs"]["pump"]["active_low"] = True
    hardware = Hardware(config)
    valve, pump = pins.pin(23), pins.pin(24)
    assert (valve.state, pump.state) == (False, True)
    hardware.switch("valve", True)
    hardware.switch("pump", True)
    assert (valve.state, pump.state) == (True, False)
    hardware.close()
    hardware.close()
    assert [state for _, state in valve.states[-2:]] == [True, False]
    assert [state for _, state in pump.states[-2:]] == [False, True]


def test_a_pin_that_is_taken_is_named(pins):
    first = Hardware(boards.load("barn-pi"))
    with pytest.raises(EnoseError, match="the valve cannot have GPIO 23"):
        Hardware(boards.load("barn-pi"))
    first.close()
