"""Heater profiles of the BME680, BME688 and BME690, and the names of their channels.

A step's resistance depends on all the steps before it. So each channel's name carries the whole profile,
and a model fits only the recordings and the nodes that use the same one.
"""

from collections.abc import Sequence
from zlib import crc32

Steps = Sequence[Sequence[int]]  # each step's temperature in °C, and its length as a count of time bases

TIME_BASE_MS = 140
STANDARD_NAME = "HP-354"
STANDARD = [[320, 5], [100, 2], [100, 10], [100, 30], *[[200, 5]] * 3, *[[320, 5]] * 3]


def channel_names(steps: Steps, time_base_ms: int = TIME_BASE_MS, chip: str = "") -> list[str]:
    """Return a name for each step, such as `gas_0_hp354`. Other profiles have a checksum in place of 354.

    A BME680's heater is off between the steps, and a BME690 is another sensor, for which Bosch has other
    models. So their names end in `_bme680` and `_bme690`.
    """
    text = _text(steps, time_base_ms)
    tag = "354" if text == _text(STANDARD, TIME_BASE_MS) else f"{crc32(text.encode()):08x}"[:6]
    ending = f"_{chip}" if chip in ("bme680", "bme690") else ""
    return [f"gas_{index}_hp{tag}{ending}" for index in range(len(steps))]


def _text(steps: Steps, time_base_ms: int) -> str:
    return " ".join(f"{round(celsius)}:{round(count * time_base_ms)}" for celsius, count in steps)
