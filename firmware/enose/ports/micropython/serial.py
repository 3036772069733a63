"""A board's UART."""

import time

import machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

UART_BUFFER_BYTES = 1024


class Bus:
    def __init__(self, settings: "dict[str, Any]", device: "dict[str, Any]") -> None:
        bits, parity, stop = settings["framing"]
        self.port = machine.UART(
            settings["number"],
            baudrate=settings["baud"],
            bits=int(bits),
            parity={"N": None, "E": 0, "O": 1}[parity],
            stop=int(stop),
            tx=machine.Pin(settings["tx"]),
            rx=machine.Pin(settings["rx"]),
            rxbuf=UART_BUFFER_BYTES,
            timeout=0,
        )
        self.character_us = 11_000_000 // settings["baud"]
        self.direction = None
        if settings["direction"] is not None:
            self.direction = machine.Pin(settings["direction"], machine.Pin.OUT, value=0)

    def write(self, data: bytes) -> None:
        if self.direction is None:
            self.port.write(data)
            return
        self.direction.value(1)  # an RS-485 transceiver drives the line only while this is high
        try:
            self.port.write(data)
            self.port.flush()
            time.sleep_us(self.character_us)  # type: ignore[attr-defined]  # a Pico is still sending
        finally:
            self.direction.value(0)

    def read(self) -> bytes:
        return self.port.read(256) or b""

    def close(self) -> None:
        """Do nothing. Opening the port again resets it."""
