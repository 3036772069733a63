"""Working out the columns of an instrument's lines, and writing them as a board file."""

import json
import re
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from enose.sensors import line_formats
from enose.sensors.line_formats import is_value, number
from enose_host.boards.conflicts import COLUMNS
from enose_host.boards.lines import MAX_COLUMNS, name_key

REPEATS = 3
SEPARATORS = (",", ";", "\t", "|", " ")
CLOCKS = {*COLUMNS, "millis", "ms", "micros", "uptime", "timestamp", "timems"}
LEAST_PHASE_ROWS = 6
SLOW_S = 1.5


@dataclass
class Layout:
    columns: list[str]
    separator: str
    lines: list[bytes]  # those that it was found in
    period_s: float

    def board_lines(self, sensor: str, bus: str, port: str, baud: int) -> list[str]:
        """Return the lines for a board file. JSON's strings and lists are also TOML's."""
        lines = []
        if self.period_s > SLOW_S:
            lines.append(f'period = "{round(self.period_s)}s"')
        if (least_s := LEAST_PHASE_ROWS * round(self.period_s)) > 60:
            lines.append(
                f'cycle = {{ baseline = "{least_s}s", sample = "{2 * least_s}s", purge = "{3 * least_s}s" }}'
            )
        lines += [f"buses.{bus}.port = {json.dumps(port, ensure_ascii=False)}", f"buses.{bus}.baud = {baud}"]
        lines.append(f"sensors.{sensor}.columns = {json.dumps(self.columns)}")
        return [*lines, f"sensors.{sensor}.separator = {json.dumps(self.separator)}"]


def find(lines: list[bytes], times_s: list[float]) -> Layout | None:
    """Return the layout once it has repeated."""
    return _named(lines, times_s) or _plain(lines, times_s)


def _named(lines: list[bytes], times_s: list[float]) -> Layout | None:
    """The names may be spread over several lines. A name that comes only once is part of a remark."""
    seen: dict[str, list[int]] = {}
    spellings: dict[str, str] = {}
    for index, line in enumerate(lines):
        found = (_name(name) for name, value in line_formats.pairs(line) if is_value(value))
        for key, name in {name_key(name): name for name in found}.items():
            if key and key not in CLOCKS:
                seen.setdefault(spellings.setdefault(key, name), []).append(index)
    commonest = max(seen.values(), key=len, default=[])
    if len(commonest) < REPEATS:
        return None
    names = [name for name, places in seen.items() if len(places) >= REPEATS - 1][:MAX_COLUMNS]
    separator = ";" if re.search(rb"[:=] ?-?\d+,\d+ ?;", lines[commonest[-1]]) else ","
    return Layout(names, separator, lines[commonest[0] :], _period_s([times_s[i] for i in commonest]))


def _plain(lines: list[bytes], times_s: list[float]) -> Layout | None:
    """Take the separator that gives the most numbers in each of the last lines that have any."""
    options = [option for separator in SEPARATORS if (option := _split(lines, separator))]
    if not options:
        return None
    separator, places, rows = max(options, key=lambda option: _score(option[2]))
    elapsed_s = times_s[places[-1]] - times_s[places[0]]
    columns = []
    for name, fields in zip(_header(lines, separator, len(rows[0])), zip(*rows, strict=True), strict=True):
        is_clock = name_key(name) in CLOCKS or _counts_ms(fields, elapsed_s)
        columns.append(name if all(map(is_value, fields)) and not is_clock else "-")
    if set(columns) == {"-"}:
        return None
    return Layout(columns, separator, [lines[i] for i in places], _period_s([times_s[i] for i in places]))


def _split(lines: list[bytes], separator: str) -> tuple[str, list[int], list[list[bytes]]] | None:
    rows = {i: _fields(line, separator) for i, line in enumerate(lines) if i}  # the first may be cut
    rows = {i: row for i, row in rows.items() if any(map(is_value, row)) and not _is_remark(lines[i])}
    places = list(rows)[-REPEATS:]
    if len(places) < REPEATS or len({len(rows[i]) for i in places}) > 1 or len(rows[places[0]]) > MAX_COLUMNS:
        return None
    return separator, places, [rows[i] for i in places]


def _is_remark(line: bytes) -> bool:
    """Such as `Warming up, 80 s left`, or a line of `name: value`."""
    has_names = any(_name(name) and is_value(value) for name, value in line_formats.pairs(line))
    return has_names or bool(re.match(rb"\s*[A-Za-z]+ [a-z]+", line))


def _fields(line: bytes, separator: str) -> list[bytes]:
    fields = line_formats.fields(line, separator.encode())
    return fields if fields[-1].strip() else fields[:-1]


def _score(rows: list[list[bytes]]) -> tuple[bool, int]:
    return all(map(is_value, rows[-1])) and len(rows[-1]) > 1, sum(map(is_value, rows[-1]))


def _header(lines: list[bytes], separator: str, count: int) -> list[str]:
    for line in reversed(lines):
        fields = _fields(line, separator)
        names = [_name(field) for field in fields]
        is_header = count > 1 and all(
            field.strip(b' "')[:1].isalpha() and not is_value(field) for field in fields
        )
        if is_header and len(names) == len(set(map(name_key, names))) == count:
            return names
    return [f"ch{number}" for number in range(1, count + 1)]


def _name(text: bytes) -> str:
    """Return a channel's name for this text, or "" if it has no letters."""
    return "_".join(word.decode() for word in line_formats.words(text)).lstrip("0123456789_")[:48]


def _counts_ms(fields: tuple[bytes, ...], elapsed_s: float) -> bool:
    """Whether a column rises as `millis()` does."""
    values = [number(field) or 0 for field in fields]
    is_rising = all(before < after for before, after in pairwise(values))
    return (
        is_rising
        and abs(values[-1] - values[0] - 1000 * elapsed_s) < 150 + 100 * elapsed_s < 1000 * elapsed_s
    )


def _period_s(times_s: list[float]) -> float:
    return median(after - before for before, after in pairwise(times_s))
