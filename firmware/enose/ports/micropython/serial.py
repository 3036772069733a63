"""A board's UART."""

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
        self.write = self.port.write

    def read(self) -> bytes:
        return self.port.read(256) or b""

    def close(self) -> None:
        """Do nothing. Opening the port again resets it."""
