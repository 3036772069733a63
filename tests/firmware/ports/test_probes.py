"""The ports' 1-Wire buses, built-in ADCs and RS-485 direction pin."""

import pytest

from enose.ports.linux.hardware import Hardware
from enose.sources.rig import Rig
from enose_host.simulation.clock import SteppedClock
from support import wait_for
from support.micropython import last_json, unix_command
from support.rigs import board, last_row

GOOD = "72 01 4b 46 7f ff 0e 10 57 : crc=57 YES\n72 01 4b 46 7f ff 0e 10 57 t=23125\n"


@pytest.mark.parametrize(
    "texts, wanted",
    [
        ([GOOD], 23.125),
        ([GOOD.replace("72", "73")], "failed CRC"),
        ([""], "no answer from ds18b20 probe (the kernel gave no reading)"),
        ([], "no probe is on the bus"),
        ([GOOD, GOOD], "the probes 28-000000000000, 28-000000000001. Give each sensor its id"),
    ],
)
def test_a_probe_on_linux(tmp_path, texts, wanted):
    for number, text in enumerate(texts):
        (tmp_path / f"28-{number:012x}").mkdir()
        (tmp_path / f"28-{number:012x}/w1_slave").write_text(text)
    config = board(f'buses.w = {{ type = "onewire", folder = "{tmp_path}" }}\nsensors.t.driver = "ds18b20"')
    rig = Rig(config, Hardware(config), SteppedClock())
    if len(texts) == 1:
        wait_for(rig.watches[0].driver.bus.reply.done)
    value = last_row(rig)["t"]
    assert value == wanted or (value is None and wanted in rig.faults()["t"])


PARTS = """
import json
events = []
class machine:
    class Pin:
        OUT = 1
        def __init__(self, number, mode=None, value=None):
            self.number = number
        def value(self, level):
            events.append(level)
    class ADC:
        def __init__(self, pin, atten=None):
            assert atten == getattr(self, "ATTN_11DB", None)
        read_u16, read_uv = lambda _: 32768, lambda _: 1_500_000
    class UART:
        def __init__(self, number, **settings):
            self.write, self.flush = lambda data: events.append(data.decode()), lambda: events.append("sent")
class onewire:
    class OneWire:
        def __init__(self, pin):
            self.select_rom, self.writebyte = lambda rom: events.append(rom[1]), events.append
        def scan(self):
            return [bytearray(b"\\x28\\xab\\x89\\x67\\x45\\x23\\x01\\x99")]
        def readinto(self, data):
            data[:] = bytes(range(9))
sys.modules["machine"], sys.modules["onewire"] = machine, onewire
from enose.ports.micropython import adc, onewire, serial
samples = [adc.Bus({}, {}).sample(26)]
machine.ADC.ATTN_11DB = 3
samples.append(adc.Bus({}, {}).sample(1))
wire = onewire.Bus({"pin": 2}, {})
[name] = wire.ids()
wire.convert(name)
data = list(wire.scratchpad(name))
serial.Bus({"number": 1, "baud": 9600, "framing": "8N1", "tx": 8, "rx": 9, "direction": 10}, {}).write(b"ask")
print(json.dumps([samples, name, data, events]))
"""


def test_the_buses_of_a_micropython_board(tmp_path):
    samples, name, data, events = last_json(unix_command(PARTS, tmp_path))
    assert samples == [[32768, pytest.approx(1.65, abs=1e-4)], [32768, 1.5]]
    assert (name, data) == ("28-0123456789ab", list(range(9)))
    assert events == [0xAB, 0x44, 0xAB, 0xBE, 1, "ask", "sent", 0]
