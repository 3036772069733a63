"""The grid of voltages in a differential mobility scan, as its channels' names spell it."""

import re
from collections.abc import Sequence
from functools import lru_cache

from enose.errors import EnoseError
from enose.model.compatibility import channel_key
from enose.sensors.dispersion import span

POINT = re.compile(r"(pos|neg|ucv)_(-?\d+\.\d+)")


@lru_cache(16)
def compensation_volts(channels: tuple[str, ...]) -> list[float]:
    """Return the compensation voltages in these names. The list is empty if they are not a scan's."""
    found = (POINT.fullmatch(channel_key(name)) for name in channels)
    return sorted({float(match[2]) for match in found if match})


def check_grid(wanted: Sequence[str], channels: tuple[str, ...], source: str) -> None:
    """Refuse a scan whose compensation voltages are not those of the `wanted` channels."""
    expected, found = compensation_volts(tuple(wanted)), compensation_volts(channels)
    if expected and found and expected != found:
        raise EnoseError(
            f"{source} has another grid: its compensation voltage has {span(found)}, "
            f"where {span(expected)} are expected"
        )
