"""What a column is, going by its name."""

import re
from collections.abc import Sequence
from functools import lru_cache

TIME_UNITS = {
    **dict.fromkeys(("us", "µs", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ms", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600.0),
}
UNIT = "|".join(TIME_UNITS)
# Each pattern is matched against a name's words, joined by single spaces. The first match wins.
ROLES = {
    "label": r"label|class",
    "phase": r"phase",
    "date": r"date",
    "time": rf"(date ?time|time ?stamp|time|elapsed|unix|epoch|ts)( time)?( ({UNIT}|utc|local|iso|unix))?"
    rf"|(t|step) ({UNIT})|millis|ms|seconds|minutes|hours",
    "id": r"((recording|exposure|sample|run|trial) ?)?id|recording|exposure|run|trial",
    "count": r"(index|idx|row|nr|step|sample|cycle|seq|boot|node|day|batch|unnamed)( (\d+|no|number))?"
    r"|uptime.*|.* id",
    "temperature": r"(.* )?(temp(erature)?|(dry|wet) ?bulb)\d*( .*)?|t( (deg ?)?[cfk])?|t (air|amb|ambient)",
    "humidity": r"(.* )?((rel)?hum(d|i|id|idity)?|rh)\d*( .*)?|h",
    "pressure": r"(.* )?(press?(ure)?|baro(meter)?)\d*( .*)?|p( ([hk]?pa|mbar))?",
    "conditions": r"ah|(altitude|dew ?point|supply|flow|battery|rssi)( .*)?",
}
CLIMATE = ("temperature", "humidity", "pressure")
CHEMPRO = [f"ims_abs{number}" for number in range(1, 16) if number != 8]


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


@lru_cache(1024)
def role(name: str) -> str:
    """One of ROLES, or "smell"."""
    spaced = " ".join(words(name))
    return next((key for key, pattern in ROLES.items() if re.fullmatch(pattern, spaced)), "smell")


def roles(names: Sequence[str]) -> list[str]:
    """Like `role`, but among channels named A, B, C and so on, H is not humidity."""
    lettered = any(len(name) == 1 and role(name) == "smell" for name in names)
    return ["smell" if lettered and len(name) == 1 and name.lower() != "t" else role(name) for name in names]


def smell_channels(names: Sequence[str]) -> list[str]:
    chosen = [name for name, kind in zip(names, roles(names), strict=True) if kind == "smell"]
    # A ChemPro100i's export has more columns than its 14 ion currents. A node's own log has only those.
    lower = {name.lower() for name in names}
    if lower >= {*CHEMPRO, "ims_abs8"}:
        return [name for name in chosen if name.lower() in CHEMPRO]
    return chosen


def climate_channels(names: Sequence[str]) -> list[str]:
    """The first temperature, humidity and pressure. Without pressure, absolute humidity is the third."""
    kinds = roles(names)
    found = [names[kinds.index(kind)] for kind in CLIMATE if kind in kinds]
    spare = [n for n in names if words(n) in (["ah"], ["absolute", "humidity"]) and n not in found]
    return (found + spare)[:3]
