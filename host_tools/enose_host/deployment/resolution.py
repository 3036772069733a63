"""How many bits of a float32's fraction a board stores of each channel.

Rounding to B bits gives steps of at most 2**-B of the value. B is chosen so that this step is never larger
than the change that one step of the sensor's own converter makes.
"""

from math import ceil, log2

from enose.types import Table

ALL_BITS, LEAST_BITS = 23, 7
ANALOG_BITS = 16  # no ADC has more codes
# At this driver's oversampling, the steps are 0.005 °C up to 85, about 0.005 % up to 100, and 2.6 Pa.
BME280_BITS = (14, 14, 16)
MOST_SUPPLY_VOLTS = 24
BUILTIN_STEP_VOLTS = 3.1 / 2**16  # the mean of 16 samples of 12 bits


def bits(config: Table) -> list[int]:
    """Return a number for each channel. A mean of several readings has finer steps, so it gets more bits."""
    found = []
    for spec in config["sensors"]:
        extra = ceil(log2(max(config["period_ms"] / spec["every_ms"], 1)))
        found += [min(max(one + extra, LEAST_BITS), ALL_BITS) for one in _sensor_bits(spec, config)]
    return found


def _sensor_bits(spec: Table, config: Table) -> list[int]:
    if spec["driver"] == "mos":
        return [_resistance_bits(spec, config)]
    if spec["driver"] == "bme280":
        return list(BME280_BITS)
    return [ANALOG_BITS if "adc" in spec else ALL_BITS] * len(spec["channels"])


def _resistance_bits(spec: Table, config: Table) -> int:
    """A step of dV changes the resistance by a share of at least 4 dV / supply, at half the supply."""
    supply_volts = spec["supply"]
    if isinstance(supply_volts, str):
        limits = next(one.get("limits") for one in config["sensors"] if supply_volts in one["channels"])
        supply_volts = limits[1] if limits else MOST_SUPPLY_VOLTS
    top_ohms, bottom_ohms = spec["divider_ohms"] or (0, 1)
    step_volts = _step_volts(config["adcs"][spec["adc"]]) * (top_ohms + bottom_ohms) / bottom_ohms
    return ceil(log2(supply_volts / (4 * step_volts)))


def _step_volts(adc: Table) -> float:
    if "range_volts" in adc:
        return adc["range_volts"] / 2**15
    return adc["reference_volts"] / 2 ** adc["bits"] if "bits" in adc else BUILTIN_STEP_VOLTS
