"""The settings of a Modbus device. Its register map becomes requests, and places in their replies."""

from struct import calcsize

from enose.errors import EnoseError
from enose.types import Table
from enose_host.boards import settings
from enose_host.boards.settings import LIMITS, REQUIRED, Fields, duration, flag, number, one_of, whole

FUNCTIONS = {"holding": 3, "input": 4}
TYPES = {"uint16": "H", "int16": "h", "uint32": "I", "int32": "i", "float32": "f"}
MAX_CHANNELS = 60  # so that any request stays within the protocol's 125 registers
LONGEST_TIMEOUT_MS = 2000
REGISTER: Fields = {
    "register": (whole(0, 65535), REQUIRED),
    "table": (one_of(*FUNCTIONS), "holding"),
    "type": (one_of(*TYPES), None),
    "swap_words": (flag, False),
    "scale": (number(-1e9, 1e9), 1),
    "offset": (number(-1e9, 1e9), 0),
    "unit": (settings.unit, ""),
    "role": (settings.role, None),
}


def _registers(value: Table, key: str) -> Table:
    if not 1 <= len(settings.table(value, key)) <= MAX_CHANNELS:
        raise EnoseError(f"{key} must name 1 to {MAX_CHANNELS} channels")
    for name in value:
        settings.identifier(name, f"each key of {key}")
    return {name: settings.read(entry, REGISTER, f"{key}.{name}") for name, entry in value.items()}


FIELDS: Fields = {
    "address": (whole(1, 247), 1),
    "registers": (_registers, REQUIRED),
    "timeout_ms": (duration("10ms"), "300ms"),
    "limits": (LIMITS, None),
    "stuck_after_ms": (duration(), "0s"),  # a gas probe may rightly give 0 for days
}


def channels(spec: Table, where: str) -> dict[str, str]:
    """Return the map's channels, and replace the map by what the driver needs."""
    if spec["timeout_ms"] > LONGEST_TIMEOUT_MS:
        raise EnoseError(f"{where}.timeout must be at most {LONGEST_TIMEOUT_MS}ms, because the node waits")
    entries = spec.pop("registers")
    words = sorted({word for name, entry in entries.items() for word in _words(entry, f"{where}.{name}")})
    spec["requests"] = _requests(words)
    spec["values"] = [_value(entry, words) for entry in entries.values()]
    spec["roles"] = [entry["role"] for entry in entries.values()]
    return {name: entry["unit"] for name, entry in entries.items()}


def _code(entry: Table) -> str:
    """A temperature is signed unless the map says otherwise. If it were not, -1 °C would read as 6,552."""
    return TYPES[entry["type"] or ("int16" if entry["unit"] in ("°C", "°F") else "uint16")]


def _words(entry: Table, where: str) -> list[tuple[int, int]]:
    """Return the function and the register of each word of a value."""
    count = calcsize(">" + _code(entry)) // 2
    if entry["register"] + count > 65536 or (entry["swap_words"] and count == 1):
        raise EnoseError(f"{where}: swap_words needs a 32-bit type, and a 32-bit type needs two registers")
    return [(FUNCTIONS[entry["table"]], entry["register"] + step) for step in range(count)]


def _requests(words: list[tuple[int, int]]) -> list[list[int]]:
    """Join neighbouring registers. A request never spans a gap, which many devices refuse."""
    requests: list[list[int]] = []
    for function, register in words:
        if (function, register - 1) in words:
            requests[-1][2] += 1
        else:
            requests.append([function, register, 1])
    return requests


def _value(entry: Table, words: list[tuple[int, int]]) -> list[object]:
    place = 2 * words.index((FUNCTIONS[entry["table"]], entry["register"]))
    return [place, _code(entry), entry["swap_words"], entry["scale"], entry["offset"]]
