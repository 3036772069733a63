"""The settings of a BME680, BME688 or BME690: its heater profile, which also sets the board's period."""

import re
from collections.abc import Sequence

from enose.errors import EnoseError
from enose.types import Table
from enose_host import heater_profiles
from enose_host.boards.settings import Fields, duration, kind, list_of, one_of

SHORTEST_BASE_MS, LONGEST_BASE_MS = 100, 1900
BME680_STEP_MS = 4200  # its heater stays on for 4,032 ms at most


def _is_step(value: object) -> bool:
    is_pair = isinstance(value, list) and [type(number) for number in value] == [int, int]
    return is_pair and 50 <= value[0] <= 400 and 1 <= value[1] <= 255  # type: ignore[index]


def _steps(value: object, key: str) -> heater_profiles.Steps:
    if isinstance(value, str):
        one_of(heater_profiles.STANDARD_NAME)(value, key)
        return heater_profiles.STANDARD
    step = kind("steps such as [320, 5], with 50 to 400 °C and 1 to 255 time bases", _is_step)
    return list_of(step, 1, 10)(value, key)


FIELDS: Fields = {
    "heater": (_steps, heater_profiles.STANDARD_NAME),
    "time_base_ms": (duration(f"{SHORTEST_BASE_MS}ms"), f"{heater_profiles.TIME_BASE_MS}ms"),
}


def channels(spec: Table, where: str) -> dict[str, str]:
    """Return a channel for each step, and the climate's. This also works out the chip's timing."""
    base_ms, counts = spec["time_base_ms"], [count for _, count in spec["heater"]]
    if base_ms > LONGEST_BASE_MS:
        raise EnoseError(f"{where}.time_base must be at most {LONGEST_BASE_MS}ms")
    if spec["driver"] == "bme680" and base_ms * max(counts) > BME680_STEP_MS:
        raise EnoseError(f"{where}.heater: a BME680 cannot hold a step for more than {BME680_STEP_MS}ms")
    if spec["every_ms"]:
        raise EnoseError(f"{where}.every cannot be set: the heater profile sets the pace")
    spec["scan_ms"], spec["every_ms"] = base_ms * sum(counts), base_ms
    spec["stale_after_ms"] = 3 * spec["scan_ms"] + 5000
    gas = dict.fromkeys(heater_profiles.channel_names(spec["heater"], base_ms, spec["driver"]), "Ω")
    return gas | {"temperature": "°C", "humidity": "%", "pressure": "hPa"}


def period_ms(specs: list[Table], given_ms: int | None) -> int | None:
    """Return the length of a scan if the board has such a chip, or else the period that was given."""
    scans = {f"sensors.{spec['name']}": spec["scan_ms"] for spec in specs if "scan_ms" in spec}
    if len(set(scans.values())) > 1:
        lengths = " and ".join(f"{name} takes {ms}ms" for name, ms in scans.items())
        raise EnoseError(f"the heater profiles of one board must take the same time, but {lengths}")
    for name, scan_ms in scans.items():
        if given_ms not in (None, scan_ms):
            raise EnoseError(f'each row is one heater scan of {name}, so set period = "{scan_ms}ms"')
        return scan_ms
    return given_ms


def check_profile(wanted: Sequence[str], present: Sequence[str], owner: str) -> None:
    """Refuse a model whose channels are the steps of another heater profile, or of another chip."""
    trained, used = (
        set(re.findall(r"gas_\d_(hp\w+)", " ".join(names).lower())) for names in (wanted, present)
    )
    if used and trained - used:
        raise EnoseError(
            f"the model was trained with another heater profile or chip ({min(trained - used)}) than {owner} "
            f"has ({min(used)}). Use the chip and the heater steps that were recorded"
        )
