"""Texas Instruments ADS1115: four 16-bit inputs on I2C.

Each sensor has a driver of its own. They wait in the rig's `conversions`, because a chip converts one input
at a time. A driver that waits for its result serves every chip, so all chips convert at once.
"""

from enose.sensors import Fault, Sensor

RESULT, CONFIG = 0, 1
RANGES_V = (6.144, 4.096, 2.048, 1.024, 0.512, 0.256)
SINGLE_SHOT = 0x0183  # at 128 a second, with the comparator off
IDLE = 0x8000  # writing this bit starts a conversion
CONVERSION_MS = 8  # the chip's clock may be a tenth slow, so it is also asked whether it has finished
EXTRA_POLLS = 10


class Driver(Sensor):
    config = 0  # the settings for the input that is asked for
    ready_ms = 0  # when its conversion ends, or 0 while it waits for the chip
    outcome: "int | Exception" = 0

    def enqueue(self, number: int) -> None:
        """Start converting one input, or wait in line if the chip is busy."""
        self.finish()
        self.config = IDLE | (4 + number) << 12 | RANGES_V.index(self.spec["range_volts"]) << 9 | SINGLE_SHOT
        self.ready_ms = 0
        self.rig.conversions.append(self)
        self.start_next()

    def convert(self, number: int) -> tuple[int, float]:
        """Return the code and the volts at one input."""
        if not self.config:
            self.enqueue(number)
        self.finish()
        code, self.config = self.outcome, 0
        if not isinstance(code, int):
            raise code
        volts = code * self.spec["range_volts"] / 32768
        if code == 32767 or volts >= self.spec["supply_volts"]:
            raise Fault("saturated: the input is at the top of the ADC's range. Check its divider")
        return code, volts

    def finish(self) -> None:
        """Collect results in the order in which they are ready, until this driver has its own."""
        while self in self.rig.conversions:
            first = self
            for other in self.rig.conversions:
                if other.ready_ms and not 0 < first.ready_ms <= other.ready_ms:
                    first = other
            self.rig.conversions.remove(first)
            try:
                first.outcome = first.collect()
            except (Fault, OSError) as error:
                first.outcome = error
            first.start_next()

    def start_next(self) -> None:
        """Start the first conversion that waits for this chip. A busy chip would ignore the start."""
        for driver in self.rig.conversions:
            if driver.spec is self.spec:
                if not driver.ready_ms:
                    driver.begin()
                return

    def begin(self) -> None:
        try:
            self.bus.write(self.spec["address"], bytes((CONFIG, self.config >> 8, self.config & 255)))
            self.ready_ms = self.rig.clock.uptime_ms() + CONVERSION_MS
        except (Fault, OSError) as error:
            self.outcome = error
            self.rig.conversions.remove(self)
            self.start_next()

    def collect(self) -> int:
        self.sleep_until(self.ready_ms)
        for _ in range(EXTRA_POLLS):
            found = self.word(CONFIG)
            if found == self.config:
                return (self.word(RESULT) ^ 0x8000) - 0x8000
            if found | IDLE != self.config:  # a brown-out resets it, and the result is then another input's
                raise Fault("the ADS1115 lost its settings. Check its power, and that it is an ADS1115")
            self.rig.clock.sleep_ms(1)
        raise Fault("the ADS1115 does not finish converting")

    def word(self, register: int) -> int:
        high, low = self.bus.read(self.spec["address"], 2, register)
        return high << 8 | low
