"""The settings of an instrument that sends lines of numbers."""

from enose.errors import EnoseError
from enose.types import Table
from enose_host.boards import settings
from enose_host.boards.settings import LIMITS, Fields, duration, identifier, list_of, matching, one_of, text

PROFILES = {"chempro100i": [f"IMS_abs{n}" for n in (*range(1, 8), *range(9, 16))]}
MAX_COLUMNS = 128
STREAM_EVERY_MS = 250  # often enough to see a pause within a line
POLL_EVERY_MS = 1000
GAPS_TO_STALE = 3


def _column(value: object, key: str) -> object:
    return value if value == "-" else identifier(value, key)


def _units(value: object, key: str) -> object:
    if isinstance(value, dict):
        return {name: settings.unit(unit, f"{key}.{name}") for name, unit in value.items()}
    return list_of(settings.unit, 1, MAX_COLUMNS)(value, key)


FIELDS: Fields = {
    "profile": (one_of(*PROFILES), None),
    "columns": (list_of(_column, 1, MAX_COLUMNS), None),
    "units": (_units, {}),
    "separator": (matching(r"[^\w.+\-\r\n]{1,4}", 'a separator, such as ",", ";", " " or "\\t"'), ","),
    "poll": (text, None),
    "checksum": (one_of("xor", "sum"), None),
    "limits": (LIMITS, None),
    "stale_after_ms": (duration("100ms"), None),
}


def channels(spec: Table, where: str) -> dict[str, str]:
    """Return the profile's channels, or else every column that is not "-"."""
    wanted = PROFILES.get(spec["profile"])
    columns = spec["columns"] = spec["columns"] or wanted
    if not columns:
        raise EnoseError(f"{where} needs columns, or a profile. `enose doctor --port PORT` finds the columns")
    named = [column for column in columns if column != "-"]
    if lacking := [channel for channel in wanted or [] if channel not in named]:
        raise EnoseError(f"{where}.columns lacks {', '.join(lacking)}, of the profile {spec['profile']}")
    if not named or len({name_key(column) for column in named}) < len(named):
        raise EnoseError(f"{where}.columns must name at least one column, and none twice")
    spec["wanted"] = wanted or named
    spec["gaps_to_stale"] = 0 if spec["stale_after_ms"] else GAPS_TO_STALE
    spec["usual_every_ms"] = POLL_EVERY_MS if spec["poll"] else STREAM_EVERY_MS
    units = _units_by_name(spec, where)
    return {name: units.get(name, "") for name in spec["wanted"]}


def name_key(name: str) -> str:
    """A name in a line matches a column by its letters and digits, in any case."""
    return "".join(filter(str.isalnum, name.lower()))


def _units_by_name(spec: Table, where: str) -> dict[str, str]:
    units = spec["units"]
    if isinstance(units, dict):
        for name in units:
            one_of(*spec["wanted"])(name, f"a name in {where}.units")
        return units
    for names in (spec["columns"], spec["wanted"]):
        if len(names) == len(units):
            return dict(zip(names, units, strict=True))
    raise EnoseError(f"{where}.units has {len(units)} units, but there are {len(spec['wanted'])} channels")
