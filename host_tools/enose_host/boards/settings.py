"""Checking a table of settings. A check takes a value and its key, and returns the value to use."""

import re
from collections.abc import Callable
from typing import Any

from enose.errors import EnoseError
from enose.types import Table
from enose_host.durations import parse_ms
from enose_host.shipped import suggestion

Check = Callable[[Any, str], Any]
Fields = dict[str, tuple[Check, object]]  # key: (check, default as a user would write it)
REQUIRED = object()
OPTIONAL = object()  # the key is left out unless it is given, which saves a board's heap
ROLES = ("smell", "temperature", "humidity", "pressure", "other")
SIZE_UNITS = {"B": 1, "kB": 1000, "MB": 10**6, "GB": 10**9}


def read(found: Table, fields: Fields, where: str) -> Table:
    """Check a table. Users write `period = "30s"` for `period_ms`, and `heap = "150kB"` for `heap_bytes`."""
    keys = {re.sub("_(ms|bytes)$", "", field): field for field in fields}
    prefix = f"{where}." if where else ""
    for key in table(found, where):
        if re.search("password|secret|token|psk|(^|_)key$", key, re.IGNORECASE):
            raise EnoseError(
                f"{prefix}{key}: secrets do not belong in a board file. "
                "Set ENOSE_MQTT_PASSWORD, ENOSE_WIFI_PASSWORD or ENOSE_COMMAND_KEY"
            )
        if key not in keys:
            hint = suggestion(key, list(keys)) or f"; there are {', '.join(keys)}"
            raise EnoseError(f"{prefix}{key} is not a setting{hint}")
    settings = {}
    for key, field in keys.items():
        check, default = fields[field]
        value = found.get(key, default)
        if value is REQUIRED:
            raise EnoseError(f"{prefix}{key} is missing")
        if value is not OPTIONAL:
            settings[field] = None if value is None else check(value, prefix + key)
    return settings


def kind(wanted: str, test: Callable[[Any], object]) -> Check:
    def check(value: object, key: str) -> object:
        if not test(value):
            raise EnoseError(f"{key} must be {wanted}, not {repr(value)[:60]}")
        return value

    return check


def matching(pattern: str, wanted: str) -> Check:
    return kind(wanted, lambda value: isinstance(value, str) and re.fullmatch(pattern, value))


table = kind("a table", lambda value: isinstance(value, dict))
flag = kind("true or false", lambda value: isinstance(value, bool))
text = matching(r"[^\0]{1,500}", "text in quotes")
identifier = matching(
    r"(?a)[A-Za-z][\w.-]{0,47}", "a name of letters, digits, _, . and -, starting with a letter"
)


def whole(low: int, high: int) -> Check:
    return kind(f"a whole number from {low} to {high}", lambda v: type(v) is int and low <= v <= high)


def number(low: float, high: float) -> Check:
    return kind(f"a number from {low:g} to {high:g}", lambda v: type(v) in (int, float) and low <= v <= high)


def one_of(*choices: object, show: Callable[[Any], str] = str) -> Check:
    def check(value: object, key: str) -> object:
        if not any(value == choice and type(value) is type(choice) for choice in choices):
            shown = show(value) if type(value) is int else repr(value)[:60]
            hint = suggestion(value, list(map(str, choices))) if isinstance(value, str) else ""
            options = ", ".join(map(show, choices)) or "those listed, and none is"
            raise EnoseError(f"{key} is {shown}{hint}; it must be one of {options}")
        return value

    return check


def list_of(item: Check, low: int, high: int) -> Check:
    count = low if low == high else f"{low} to {high}"
    whole_list = kind(f"a list of {count}", lambda v: isinstance(v, list) and low <= len(v) <= high)
    return lambda value, key: [item(entry, key) for entry in whole_list(value, key)]


def section(fields: Fields) -> Check:
    return lambda value, key: read(value, fields, key)


def duration(least: str = "0s") -> Check:
    def check(value: object, key: str) -> int:
        if (ms := parse_ms(value, key)) < parse_ms(least, key):
            raise EnoseError(f"{key} must be at least {least}, not {value}")
        return ms

    return check


def size(value: object, key: str) -> int:
    match = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?([kMG]?B)", str(value))
    if not match or not (count := round(float(match[1]) * SIZE_UNITS[match[2]])):
        raise EnoseError(f"{key}: {value!r} is not a size. Write a number and B, kB, MB or GB: 64kB")
    return count


unit = matching(r"[^\x00-\x1f]{0,16}", 'a unit in quotes, such as "ppm"')
role = one_of(*ROLES)
LIMITS = list_of(number(-1e30, 1e30), 2, 2)


class Measured:
    """A setting that is a fixed number, or the name of a channel that measures it in this unit."""

    def __init__(self, unit: str, low: float, high: float) -> None:
        self.unit, self.fixed = unit, number(low, high)

    def __call__(self, value: object, key: str) -> object:
        return value if isinstance(value, str) else self.fixed(value, key)
