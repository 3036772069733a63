"""The serial reader through pyserial, on a real pseudo-terminal."""

import os
import select
import tty

import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.ports.linux.hardware import Hardware
from enose.sensors.lines import MAX_LINE_BYTES
from enose.sources.rig import Rig
from enose_host.simulation.clock import SteppedClock
from support.rigs import board, simulated, take

ABC = 'columns = ["a", "b", "c"]'


def line_board(port, settings=ABC):
    return board(
        f'[buses.line]\ntype = "serial"\nport = "{port}"\n[sensors.ims]\ndriver = "serial_ims"\n{settings}'
    )


class Instrument:
    def __init__(self, link):
        self.link = link
        self.plug()

    def plug(self):
        self.far, self.near = os.openpty()
        tty.setraw(self.near)
        self.link.symlink_to(os.ttyname(self.near))

    def unplug(self):
        self.link.unlink()
        os.close(self.far)
        os.close(self.near)

    def connect(self, settings=ABC):
        config = line_board(self.link, settings)
        self.rig = Rig(config, Hardware(config), SteppedClock())
        return self.rig

    def send(self, data):
        os.write(self.far, data)
        assert not data or select.select([self.near], [], [], 30)[0]

    def pause_after(self, data, pause_ms):
        self.send(data)
        for _ in range(pause_ms // 250):
            self.rig.clock.sleep_ms(250)
            self.rig.poll()

    def row_after(self, data):
        self.send(data)
        return take(self.rig, 1)[0][0]


@pytest.fixture
def instrument(tmp_path):
    made = Instrument(tmp_path / "tty")
    yield made
    made.rig.close()
    made.unplug()


@pytest.mark.parametrize(
    "settings, line",
    [
        (ABC, b"1.5,-2,3e1\r\n"),
        (ABC, b" 1.5, -2, +30,\r"),
        (ABC + '\nseparator = ";"', b"1,5;-2;30,0\n"),
        (ABC + '\nseparator = " "', b"  1.5   -2\t30\n"),
        (ABC + '\nseparator = "\\t"', b"1.5\t-2\t30\n"),
        ('columns = ["-", "a", "b", "-", "c"]', b"12:00:01,1.5,-2,OK,30\n"),
        (ABC, b"a:1.5,b:-2,c:30\r\n"),
        (ABC, b"C = 30 ppm\tA = 1.5V  B = -2\tother = 7\r\n"),
        (ABC, b"Sensor a: 1.5\r\nSensor b: -2 ppm\r\nSensor c: 30%\r\n"),
        (ABC, b'{"time": "12:00:01", "a": 1.5, "gas": {"b": -2, "c": "30"}}\n'),
        (ABC + '\nseparator = ";"', b"a=1,5;b=-2;c=30,0\n"),
        (ABC + '\nchecksum = "xor"', b"$1.5,-2,30*36\r\n"),
        (ABC + '\nchecksum = "sum"', b"1.5,-2,30*ae\n"),
    ],
)
def test_line_formats(instrument, settings, line):
    instrument.connect(settings)
    assert instrument.row_after(b"\n" + line) == [1.5, -2, 30]


def test_the_profile_picks_its_14_channels_from_16(instrument):
    rig = instrument.connect(f'profile = "chempro100i"\ncolumns = {[f"IMS_abs{n}" for n in range(1, 17)]}')
    row = instrument.row_after(b"\n" + ",".join(map(str, range(1, 17))).encode() + b"\n")
    assert row == [1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15]
    assert rig.channels == [f"IMS_abs{value:g}" for value in row]


def test_a_line_joined_half_way_is_not_believed(instrument):
    instrument.connect()
    assert instrument.row_after(b"5.3,2,3\n85.3,2,3\n") == [85.3, 2, 3]


def test_the_first_line_after_a_gap_is_whole_and_may_come_in_pieces(instrument):
    instrument.connect()
    assert instrument.row_after(b"") == [None] * 3
    instrument.pause_after(b"85.", 500)
    assert instrument.row_after(b"3,2,3\n") == [85.3, 2, 3]


@pytest.mark.parametrize("pause_ms", [1250, 2500, 4000])
@pytest.mark.parametrize("cut", [b"41", b"-", b"410.", b"410.0,", b"410.0,3", b"a:41", b'{"a":41'])
def test_a_line_that_broke_off_is_never_joined_to_the_next(instrument, cut, pause_ms):
    rig = instrument.connect('columns = ["a", "b"]')
    instrument.row_after(b"")
    instrument.pause_after(cut, pause_ms)
    assert instrument.row_after(b"410.0,300.0\r\n") == [None, None] and "garbage" in rig.faults()["a"]
    assert instrument.row_after(b"410.0,300.0\r\n") == [410, 300]


@pytest.mark.parametrize("first, second", [(b"1,", b"2,3\n"), (b"1", b",2,3\n"), (b"a:1 b:2", b" c:3\n")])
def test_a_sketch_may_pause_between_two_fields(instrument, first, second):
    instrument.connect()
    instrument.row_after(b"")
    instrument.pause_after(first, 2000)
    assert instrument.row_after(second) == [1, 2, 3]


@pytest.mark.parametrize("word", [b"ovf", b"nan", b"inf", b"ERR"])
@pytest.mark.parametrize("line", [b"1,%s,3\n", b"a:1 b:%s c:3\n", b'{"a":1,"b":%s,"c":3}\n'])
def test_one_bad_field_spares_the_others(instrument, line, word):
    rig = instrument.connect()
    assert instrument.row_after(b"\n" + line % word) == [1, None, 3]
    assert list(rig.faults()) == ["b"] and word.decode() in rig.faults()["b"]
    assert "baud" not in rig.faults()["b"]


@pytest.mark.parametrize("remark", [b"Warming up, 20 s left\n", b"a,b,c\n", b"Wait, please, 20\n"])
def test_a_remark_between_lines_is_not_a_fault(instrument, remark):
    rig = instrument.connect()
    instrument.row_after(b"\n1,2,3\n")
    assert instrument.row_after(remark) == [1, 2, 3] and not rig.faults()


def test_a_name_that_stops_coming_is_not_repeated_for_ever(instrument):
    rig = instrument.connect()
    instrument.row_after(b"\na:1,b:2,c:3\n")
    assert [instrument.row_after(b"a:4,c:6\n") for _ in range(6)][-1] == [4, None, 6]
    assert list(rig.faults()) == ["b"] and "lack this name" in rig.faults()["b"]


@pytest.mark.parametrize("units", ['["ppm", "", "°C"]', '{ a = "ppm", c = "°C" }'])
def test_units(instrument, units):
    assert instrument.connect(f"{ABC}\nunits = {units}").units == {"a": "ppm", "b": "", "c": "°C"}


@pytest.mark.parametrize("preheat_s, every_s", [(90, 1), (2, 10), (1200, 30)])
def test_an_arduino_is_never_reset_for_being_slow(preheat_s, every_s):
    rig = simulated("arduino-serial")
    twin = rig.hardware.sensors["arduino"]
    twin.boot_ms, twin.line_ms = 1000 * preheat_s, 1000 * every_s
    twin.open()
    rows = [values for values, _, _ in take(rig, preheat_s + 20 * every_s - 1)]
    assert len({tuple(row) for row in rows if None not in row}) == 20
    assert all(None not in row for row in rows[preheat_s + every_s :])


def test_an_instrument_is_polled(instrument):
    instrument.connect(ABC + '\npoll = "READ\\r"')
    for value in (1, 2):
        assert os.read(instrument.far, 100) == b"READ\r"
        assert instrument.row_after(b"%d,0,0\n" % value) == [value, 0, 0]


@pytest.mark.parametrize(
    "garbage, said",
    [
        (b"1,2\n", "2 columns instead of 3 in '1,2'"),
        (b"1;2;3\n", "none of the columns in '1;2;3'. Check the line format"),
        (b'{"a":1,"b":2\n', "broken JSON"),
        (b"\xff\xfe,\x00,\x80\n", r"no text in '\xff\xfe,\x00,\x80'. Check the baud rate"),
        (b"\xf8\x80" * 20, "no line end"),
    ],
)
def test_garbage_is_named_and_the_reader_goes_on(instrument, garbage, said):
    rig = instrument.connect()
    instrument.row_after(b"\n1,2,3\n")
    assert [instrument.row_after(garbage) for _ in range(6)][-1] == [None] * 3
    assert f"garbage on {instrument.link}: {said}" in rig.faults()["a"]
    instrument.row_after(b"")
    assert instrument.row_after(b"\n4,5,6\n") == [4, 5, 6] and not rig.faults()


def test_silence_is_named_and_the_reader_goes_on(instrument):
    rig = instrument.connect()
    instrument.row_after(b"\n1,2,3\n")
    assert take(rig, 6)[-1][0] == [None] * 3
    assert f"silence on {instrument.link}" in rig.faults()["a"]
    assert instrument.row_after(b"\n4,5,6\n") == [4, 5, 6]


def test_an_adapter_is_found_again_after_replugging(instrument):
    rig = instrument.connect()
    instrument.row_after(b"\n1,2,3\n")
    instrument.unplug()
    assert take(rig, 2)[-1][0] == [None] * 3 and "no answer from" in rig.faults()["a"]
    instrument.plug()
    take(rig, 3)
    assert instrument.row_after(b"4,5,6\n") == [4, 5, 6]


def test_a_second_reader_cannot_steal_lines(instrument):
    first = instrument.connect()
    assert "lock" in instrument.connect().faults()["a"]
    first.close()


@given(st.lists(st.binary(max_size=60) | st.just(b"9" * 900), max_size=12))
def test_no_bytes_stop_the_reader_or_pile_up(chunks):
    rig = simulated(line_board("line"))
    twin = rig.hardware.sensors["ims"]
    twin.fault = "silent"
    for chunk in chunks:
        twin.buffer = chunk
        take(rig, 1)
        assert len(rig.watches[0].driver.pending) <= MAX_LINE_BYTES + 900
    twin.fault = None
    assert None not in take(rig, 4)[-1][0]
