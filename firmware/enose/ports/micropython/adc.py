"""The ADC of a Pico or an ESP32."""

import machine

from enose.types import Table

PICO_VOLTS = 3.3


class Bus:
    def __init__(self, settings: Table, device: Table) -> None:
        self.inputs: dict[int, machine.ADC] = {}

    def sample(self, pin: int) -> tuple[int, float]:
        """Return a code from 0 to 65,535, and the volts."""
        is_esp32 = hasattr(machine.ADC, "ATTN_11DB")
        if pin not in self.inputs:
            widest_range = {"atten": machine.ADC.ATTN_11DB} if is_esp32 else {}
            try:
                self.inputs[pin] = machine.ADC(machine.Pin(pin), **widest_range)
            except ValueError as error:
                raise OSError(str(error))
        code = self.inputs[pin].read_u16()
        # An ESP32's codes are not linear, but it has a calibration from the factory.
        return code, self.inputs[pin].read_uv() / 1e6 if is_esp32 else code * PICO_VOLTS / 65535

    def close(self) -> None:
        """Do nothing, because an ADC holds nothing open."""
