"""Microchip MCP3008 and MCP3208: eight inputs of 10 or 12 bits on SPI."""

from enose.sensors import Fault, Sensor


class Driver(Sensor):
    def convert(self, number: int) -> tuple[int, float]:
        """Return the code and the volts at one input."""
        bits = self.spec["bits"]
        steps = 1 << bits
        # Start, single-ended and the input's number, placed so that the code ends the third byte.
        reply = self.bus.transfer(((0x18 | number) << bits + 2).to_bytes(3, "big"))
        word = reply[1] << 8 | reply[2]
        if word & steps:  # the chip drives this bit low; SPI has no other way to detect a chip
            raise Fault("no answer from the ADC. Check its power and its SPI wires")
        code = word & steps - 1
        if code == steps - 1:
            raise Fault("saturated: the input is at the top of the ADC's range. Check its divider")
        return code, code * self.spec["reference_volts"] / steps
