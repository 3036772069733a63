"""A voltage at an ADC's input, such as the supply rail. Every analog sensor builds on this driver."""

from enose.sensors import Fault, Sensor, make_driver

FLOOR_V = 0.002  # an ADC's offset reaches this far


class Driver(Sensor):
    def start(self) -> None:
        self.bus = make_driver(self.rig.config["adcs"][self.spec["adc"]], self.rig)
        self.bus.start()

    def request(self) -> None:
        if hasattr(self.bus, "enqueue"):  # the other ADCs answer at once
            self.bus.enqueue(self.spec["input"])

    def read(self) -> list[list[float]]:
        code, volts = self.bus.convert(self.spec["input"])
        self.raw = (code,)
        if volts < FLOOR_V:
            raise Fault("reads 0 V. Check that it is plugged in and has power")
        top_ohms, bottom_ohms = self.spec["divider_ohms"] or (0, 1)
        return [[self.value(volts * (top_ohms + bottom_ohms) / bottom_ohms)]]

    def value(self, volts: float) -> float:
        return volts
