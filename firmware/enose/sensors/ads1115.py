"""Texas Instruments ADS1115: four 16-bit inputs on I2C."""

from enose.sensors import Fault, Sensor

RESULT, CONFIG = 0, 1
RANGES_V = (6.144, 4.096, 2.048, 1.024, 0.512, 0.256)
SINGLE_SHOT = 0x0183  # at 128 a second, with the comparator off
IDLE = 0x8000  # writing this bit starts a conversion
CONVERSION_MS = 9  # the chip's clock may be a tenth slow
EXTRA_POLLS = 10


class Driver(Sensor):
    def convert(self, number: int) -> tuple[int, float]:
        """Return the code and the volts at one input."""
        address, range_v = self.spec["address"], self.spec["range_volts"]
        config = IDLE | (4 + number) << 12 | RANGES_V.index(range_v) << 9 | SINGLE_SHOT
        self.bus.write(address, bytes((CONFIG, config >> 8, config & 255)))
        self.rig.clock.sleep_ms(CONVERSION_MS)
        self.wait(config)
        code = (self.word(RESULT) ^ 0x8000) - 0x8000
        volts = code * range_v / 32768
        if code == 32767 or volts >= self.spec["supply_volts"]:
            raise Fault("saturated: the input is at the top of the ADC's range. Check its divider")
        return code, volts

    def wait(self, config: int) -> None:
        for _ in range(EXTRA_POLLS):
            found = self.word(CONFIG)
            if found == config:
                return
            if found | IDLE != config:  # a brown-out resets it, and the result is then another input's
                raise Fault("the ADS1115 lost its settings. Check its power, and that it is an ADS1115")
            self.rig.clock.sleep_ms(1)
        raise Fault("the ADS1115 does not finish converting")

    def word(self, register: int) -> int:
        high, low = self.bus.read(self.spec["address"], 2, register)
        return high << 8 | low
