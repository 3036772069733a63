"""The ADC that is built into a Pico or an ESP32. An input's number is its GPIO number."""

from enose.sensors import Fault, Sensor

SAMPLES = 16  # these ADCs are noisy
TOP_CODE = 65_400  # of 65,535


class Driver(Sensor):
    def convert(self, number: int) -> tuple[int, float]:
        """Return the sum of the codes, and the mean volts, at one input."""
        codes, volts = zip(*[self.bus.sample(number) for _ in range(SAMPLES)])
        if sum(codes) >= TOP_CODE * SAMPLES:
            raise Fault("saturated: the input is at the top of the ADC's range. Check its divider")
        return sum(codes), sum(volts) / SAMPLES
