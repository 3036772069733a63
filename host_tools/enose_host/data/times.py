"""A time column as seconds."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from enose.errors import EnoseError
from enose_host.data.names import TIME_UNITS, words
from enose_host.data.numbers import MISSING
from enose_host.data.recording import Array
from enose_host.durations import DAY_S

SAMPLE_DATES = 50
CLOCK = re.compile(
    r"(?:^|(?<=[\sT_]))(\d{1,3})(?::(\d\d)(?::(\d\d(?:[.,]\d+)?))?|\.(\d\d)\.(\d\d))"
    r"\s*+(?:([ap])\.?m\.?)?\s*+(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?$",
    re.I,
)
DATES = [
    *("%Y %m %d", "%Y%m%d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y"),
    *(
        "%d %b %Y",
        "%d %b %y",
        "%d %B %Y",
        "%b %d %Y",
        "%B %d %Y",
        "%a %d %b %Y",
        "%A %B %d %Y",
        "%A %d %B %Y",
    ),
]


def from_numbers(values: Array, name: str) -> Array:
    """The unit is in the name, or else shows in the size of the values; plain small numbers are seconds."""
    known = values[~np.isnan(values)]
    named = [TIME_UNITS[word] for word in words(name) if word in TIME_UNITS]
    if named or not len(known):
        return values * (named[0] if named else 1)
    size = np.median(known)
    step = np.median(np.diff(known)) if len(known) > 1 else 1
    for least, unit in ((1e17, 1e-9), (1e14, 1e-6), (1e11, 1e-3), (1e9, 1.0)):
        if size > least:
            return values * unit  # Unix time
    if 36_000 < size < 73_000 and 0 < step < 0.045:
        return np.round((values - 25_569) * DAY_S, 2)  # a spreadsheet's days since 1900
    # Arduino and Edge Impulse loggers count milliseconds from boot under this name.
    return values / 1000 if "".join(words(name)) == "timestamp" and step >= 50 and step % 60 else values


def from_text(cells: Sequence[str], lines: Array) -> Array:
    """Dates, clock times or both. A time with no zone is read as UTC."""
    try:
        stamps = map(datetime.fromisoformat, cells)
        return np.array(
            [(stamp if stamp.tzinfo else stamp.replace(tzinfo=UTC)).timestamp() for stamp in stamps]
        )
    except ValueError:
        dates, seconds = zip(*map(_split, cells), strict=True)
    clock = np.array(seconds)
    if not any(dates):
        return clock + DAY_S * np.cumsum(np.diff(clock, prepend=clock[0]) < -DAY_S / 2)  # past midnight
    readings = [_days(set(dates), form) for form in _likely_forms(dates)]
    best = max(map(len, readings))
    options = [
        np.array([days.get(date, np.nan) for date in dates]) + clock for days in readings if len(days) == best
    ]
    # Day first or month first: a log runs on without leaps, and only its steps matter here.
    times = min(options, key=lambda option: np.nansum(np.abs(np.diff(option))))
    for index in np.flatnonzero(np.isnan(times) & ~np.isnan(clock))[:1]:
        raise EnoseError(
            f"line {lines[index]} has the time {cells[index][:40]!r}. Write it as 2026-07-31 18:00:00"
        )
    return times


def _split(cell: str) -> tuple[str, float]:
    """The date as written, and the seconds into that day."""
    cell = cell.strip()
    if cell.lower() in MISSING:
        return "", np.nan
    match = CLOCK.search(cell)
    if not match or (match[4] and match.start() == 0 and int(match[1]) > 23):
        return cell, 0.0
    hour = int(match[1]) % 12 + 12 * (match[6] in "pP") if match[6] else int(match[1])
    second = float((match[3] or match[5] or "0").replace(",", "."))
    zone = int(match[7] + "1") * (int(match[8]) * 60 + int(match[9] or 0)) if match[7] else 0
    return cell[: match.start()].rstrip(" T_,"), (hour * 60 + int(match[2] or match[4]) - zone) * 60 + second


def _likely_forms(dates: Sequence[str]) -> list[str]:
    """Those that read most of the first dates. Trying every form on every date is slow."""
    first = set(list(dict.fromkeys(dates))[:SAMPLE_DATES])
    counts = {form: len(_days(first, form)) for form in DATES}
    return [form for form in DATES if counts[form] == max(counts.values()) > 0] or DATES[:1]


def _days(dates: set[str], form: str) -> dict[str, float]:
    """Those of the dates that `form` reads, as Unix seconds."""
    days = {}
    for date in dates:
        plain = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", " ".join(words(date)))
        try:
            days[date] = datetime.strptime(plain, form).replace(tzinfo=UTC).timestamp()
        except ValueError:
            continue
    return days
