"""The serial reader through pyserial, on a real pseudo-terminal."""

import os
import select
import tty

import pytest
from enose.sensors.lines import MAX_LINE_BYTES
from hypothesis import given
from hypothesis import strategies as st

from enose.ports.linux.hardware import Hardware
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

    def row_after(self, data):
        os.write(self.far, data)
        assert not data or select.select([self.near], [], [], 30)[0]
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
    assert instrument.row_after(b"") == instrument.row_after(b"85.") == [None] * 3
    assert instrument.row_after(b"3,2,3\n") == [85.3, 2, 3]


def test_an_instrument_is_polled(instrument):
    instrument.connect(ABC + '\npoll = "READ\\r"')
    for value in (1, 2):
        assert os.read(instrument.far, 100) == b"READ\r"
        assert instrument.row_after(b"%d,0,0\n" % value) == [value, 0, 0]


@pytest.mark.parametrize(
    "garbage, said",
    [
        (b"1,2\n", "2 columns instead of 3 in '1,2'"),
        (b"1,ERR,3\n", "text instead of a number in '1,ERR,3'"),
        (b"\xff\xfe,\x00,\x80\n", "text instead of a number"),
        (b"\xf8\x80" * 20, "no line end"),
    ],
)
def test_garbage_is_named_and_the_reader_goes_on(instrument, garbage, said):
    rig = instrument.connect()
    instrument.row_after(b"\n1,2,3\n")
    assert [instrument.row_after(garbage) for _ in range(5)][-1] == [None] * 3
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
