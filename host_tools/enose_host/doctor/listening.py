"""Listening to a serial port, to find its baud rate and its lines."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import cycle

import serial

from enose.errors import EnoseError
from enose.sensors.line_formats import is_text, shown
from enose.sensors.lines import MAX_LINE_BYTES
from enose_host.doctor import layouts
from enose_host.durations import format_ms

BAUD_RATES = (9600, 115200, 57600, 38400, 19200, 74880, 4800, 2400, 1200, 230400, 250000, 500000, 1000000)
LEAST_JUDGED_BYTES, JUDGED_BYTES = 6, 48
MAX_LINES = 400


@dataclass
class Heard:
    """The whole lines that came at one baud rate, and when each came."""

    baud: int
    lines: list[bytes] = field(default_factory=list)
    times_s: list[float] = field(default_factory=list)
    data: bytes = b""  # the last bytes
    pending: bytes = b""

    def add(self, data: bytes) -> None:
        self.data = (self.data + data)[-JUDGED_BYTES:]
        *whole, pending = (self.pending + data).replace(b"\r", b"\n").split(b"\n")
        self.pending = pending[: MAX_LINE_BYTES + 1]
        lines = [line for line in whole if line.strip() and is_text(line) and len(line) <= MAX_LINE_BYTES]
        self.lines = (self.lines + lines)[-MAX_LINES:]
        self.times_s = (self.times_s + [time.monotonic()] * len(lines))[-MAX_LINES:]

    def is_noise(self) -> bool:
        return len(self.data) >= LEAST_JUDGED_BYTES and not is_text(self.data)


def listen(path: str, first_baud: int, framing: str, wait_ms: int) -> tuple[int, layouts.Layout]:
    """Return the baud rate and the lines' layout. The port is opened once, since that resets an Arduino."""
    ends_s = time.monotonic() + wait_ms / 1000
    best = Heard(first_baud)
    try:
        bits, parity, stop = int(framing[0]), framing[1], int(framing[2])
        with serial.Serial(path, first_baud, bits, parity, stop, timeout=0.05, exclusive=True) as port:
            for baud in _rates(port, first_baud):
                heard = Heard(baud)
                if layout := _listen_at(port, heard, ends_s):
                    return baud, layout
                best = (
                    heard if (len(heard.lines), len(heard.data)) > (len(best.lines), len(best.data)) else best
                )
                if time.monotonic() >= ends_s:
                    break
    except (OSError, ValueError) as error:
        advice = "Check the cable, and that no node or serial monitor has the port open"
        raise EnoseError(f"{path} cannot be read ({error}). {advice}") from None
    raise EnoseError(_why_not(best, path, wait_ms))


def _rates(port: serial.Serial, first_baud: int) -> Iterator[int]:
    """Set the port to each rate, again and again. Noise at a board's start can hide the right one."""
    for baud in cycle(dict.fromkeys((first_baud, *BAUD_RATES))):
        try:
            if baud != port.baudrate:
                port.baudrate = baud
                port.reset_input_buffer()
        except ValueError:  # the adapter lacks this rate
            continue
        yield baud


def _listen_at(port: serial.Serial, heard: Heard, ends_s: float) -> layouts.Layout | None:
    while time.monotonic() < ends_s and not heard.is_noise():
        if data := port.read(4096):
            heard.add(data)
            if layout := layouts.find(heard.lines, heard.times_s):
                return layout
    return None


def _why_not(heard: Heard, path: str, wait_ms: int) -> str:
    if heard.lines:
        found = f"the lines on {path}, such as {shown(heard.lines[-1])}, have no steady columns of numbers"
        return f"{found}. Print one line for each measurement, or give a longer --wait"
    if heard.is_noise():
        return f"{path} sends no text at any usual baud rate. Check that it prints text, and its framing"
    if heard.data:
        return f"{path} sends {shown(heard.data)} with no line end. End each line with Serial.println()"
    return f"silence on {path} for {format_ms(wait_ms)}. Check that it is sending, or give a longer --wait"
