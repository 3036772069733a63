"""An output pin of a Raspberry Pi."""

import warnings
from pathlib import Path
from typing import Protocol

from enose.errors import EnoseError

DEVICES = Path("/dev")
HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")


class Output(Protocol):
    def on(self) -> None: ...
    def off(self) -> None: ...
    def close(self) -> None: ...


class LgpioOutput:
    def __init__(self, handle: int, pin: int, active_low: bool) -> None:
        import lgpio

        self.lgpio, self.handle, self.pin, self.active_low = lgpio, handle, pin, active_low
        lgpio.gpio_claim_output(handle, pin, int(active_low))

    def on(self) -> None:
        self.lgpio.gpio_write(self.handle, self.pin, int(not self.active_low))

    def off(self) -> None:
        self.lgpio.gpio_write(self.handle, self.pin, int(self.active_low))

    def close(self) -> None:
        self.lgpio.gpiochip_close(self.handle)


def open_output(name: str, pin: int, active_low: bool) -> Output:
    """Return an output that is off. gpiozero is used where lgpio does not find a Pi's header."""
    import gpiozero

    try:
        if (handle := _open_header()) is not None:
            return LgpioOutput(handle, pin, active_low)
        with warnings.catch_warnings(action="ignore"):  # one for each GPIO library that it tries
            return gpiozero.OutputDevice(pin, active_high=not active_low)
    except gpiozero.BadPinFactory:
        raise EnoseError(
            f"the {name} needs GPIO {pin}, but no GPIO can be opened here. "
            "On a Raspberry Pi, join the group gpio; elsewhere, add --simulate"
        ) from None
    except Exception as error:  # each GPIO library has an exception of its own
        raise EnoseError(f"the {name} cannot have GPIO {pin} ({error}). Is a node already running?") from None


def _open_header() -> int | None:
    """Find the header's chip by its label. gpiozero tries only chips 0 and 4, but a Pi 5's number varies."""
    try:
        from lgpio import error, gpio_get_chip_info, gpiochip_close, gpiochip_open
    except (ImportError, OSError):  # lgpio makes a pipe in the working folder, which may be read-only
        return None
    for path in sorted(DEVICES.glob("gpiochip[0-9]*")):
        try:
            handle = gpiochip_open(int(path.name.removeprefix("gpiochip")))
        except error:
            continue
        if gpio_get_chip_info(handle)[3] in HEADER_LABELS:
            return handle
        gpiochip_close(handle)
    return None
