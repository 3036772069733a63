"""A metal-oxide gas sensor in series with a load resistor. Its channel is its resistance in kilohms."""

from enose.sensors import Fault, voltage

SHORTED = 0.995  # of the supply


class Driver(voltage.Driver):
    def value(self, volts: float) -> float:
        supply_v = self.setting("supply")
        if volts > SHORTED * supply_v:
            raise Fault("saturated: it reads the whole supply. Look for a short, or fit a smaller load")
        # A divider is a load too, in parallel with the load resistor if there is one.
        load_ohms, divider_ohms = self.spec["load_ohms"], sum(self.spec["divider_ohms"] or ())
        siemens = (1 / load_ohms if load_ohms else 0) + (1 / divider_ohms if divider_ohms else 0)
        return 1 / siemens * (supply_v - volts) / volts / 1000
