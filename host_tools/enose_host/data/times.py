"""Converting a column of times to seconds."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np

from enose.errors import EnoseError
from enose_host.data.arrays import Array, median
from enose_host.data.names import TIME_UNITS, words
from enose_host.data.numbers import MISSING
from enose_host.durations import DAY_S

SAMPLE_DATES = 50
SAMPLE_STEPS = 5000
UNIX_UNITS = (1.0, 1e-3, 1e-6, 1e-9)
# Steps that loggers are set to. One that is in both lists, or in neither, could be in either unit.
USUAL_MS = (100, 125, 200, 250, 500, 1000, 1500, 2000, 2500, 3000, 4000, 5000, 10e3, 15e3, 20e3, 30e3, 60e3)
USUAL_S = (*range(90, 400, 30), 480, 720, *range(600, 14_401, 300), 21_600, 43_200, 86_400)
CLOCK = re.compile(
    r"(?:^|(?<=[\sT_]))(\d{1,3})(?::(\d\d?)(?::(\d\d?(?:[.,:]\d+)?))?|\.(\d\d)\.(\d\d))"
    r"\s*+(?:([ap])\.?m\.?)?"
    r"\s*+(?:z|utc|gmt|(?-i:[A-Z]{2,3}[TB]))?\s*+(?:([-+])(\d\d?):?(\d\d)?)?$",
    re.I,
)
# As the ctime function of C writes it: Tue Feb  3 10:00:00 2026.
YEAR_LAST = re.compile(r"[A-Z][a-z]{2} ([A-Z][a-z]{2} +\d\d?) ([\d:]{8})(?: [A-Z]{3,4})? (\d{4})")
MINUTES = re.compile(r"\d\d:\d\d[.,]\d+")  # as a spreadsheet shows a time with tenths of a second
DAYS = re.compile(r"(\d{1,5}) days?,? ([\d:.]+)")
DATES = [
    *("%Y %m %d", "%Y%m%d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d"),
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


class UnknownUnit(EnoseError):
    """A column of times could be in seconds or in milliseconds."""


@lru_cache(8192)
def named_unit(name: str) -> float | None:
    """Return the unit in a name such as `time_ms`, in seconds."""
    return next(
        (TIME_UNITS[word] for word in words(name) if word in TIME_UNITS and "of" not in words(name)), None
    )


def unix_unit(size: float) -> float | None:
    """Return the unit, in seconds, in which this number is a Unix time from 2001 to 2096."""
    return next((unit for unit in UNIX_UNITS if 1e9 < size * unit < 4e9), None)


def usual_step(values: Array) -> float:
    """Return the median of the first steps forward, or 0."""
    steps = np.diff(values[:SAMPLE_STEPS])
    return median(steps[steps > 0]) if np.any(steps > 0) else 0.0


def from_numbers(values: Array, name: str, expected_ms: float | None = None) -> Array:
    """Convert numbers whose unit shows in the column's name, in their size, or in their step.

    `expected_ms` is a model's sample period. It decides between seconds and milliseconds.
    """
    known = values[: 10 * SAMPLE_STEPS][~np.isnan(values[: 10 * SAMPLE_STEPS])]
    if (unit := named_unit(name)) or not len(known):
        return values * (unit or 1)
    size, step = median(known), usual_step(known)
    if unit := unix_unit(size):
        return values * unit
    if 36_000 < size < 73_000 and 0 < step < 0.045:
        return from_spreadsheet(values)
    if 1.97e13 < size < 2.1e13:
        return _from_digits(values)
    seconds = step * DAY_S
    if size < 1 <= seconds and abs(seconds - round(seconds)) < 0.01 and abs(step - round(step, 4)) > 1e-7:
        return np.round(values * DAY_S, 2)  # a spreadsheet's time of day
    for unit in (1.0, 1e-3):
        if expected_ms and abs(step * unit * 1000 / expected_ms - 1) < 0.2:
            return values * unit
    return values * _unit_of_step(step, name)


def _from_digits(values: Array) -> Array:
    """Convert numbers such as 20260203100000."""
    cells = [f"{value:.0f}" for value in values]
    return from_text(
        [cell if cell == "nan" else f"{cell[:8]}T{cell[8:]}" for cell in cells], np.arange(len(cells)) + 1
    )


def from_spreadsheet(days: Array) -> Array:
    """Convert a spreadsheet's days since 1900 to Unix seconds."""
    return np.round((days - 25_569) * DAY_S, 2)


def _unit_of_step(step: float, name: str) -> float:
    """Arduino and Edge Impulse loggers count milliseconds in `timestamp`. Other columns count seconds."""
    could_be_seconds = any(abs(step - usual) <= 2 for usual in USUAL_S)
    if "".join(words(name)) == "timestamp":
        if step < 4 or round(step, 1) in (15, 30, 60):
            return 1.0
        if step in (16, 50, 62, 62.5, 63) or (step > 95 and not could_be_seconds):
            return 1e-3
    elif (could_be_seconds and step < 1400) or not any(abs(step / usual - 1) < 0.04 for usual in USUAL_MS):
        return 1.0
    raise UnknownUnit(
        f"the column '{name}' steps by {step:g}, which may be seconds or milliseconds. "
        "Give --time-unit s or --time-unit ms"
    )


def is_time(cell: str) -> bool:
    """Say whether a text is a clock time, a date, or both."""
    date, _ = _split(cell[:60])
    if not any(map(str.isdigit, cell[:60])) or (date and len(re.findall(r"\d+", date)) not in (1, 2, 3)):
        return False
    return not date or any(_days({date}, form) for form in DATES)


def has_clock(cell: str) -> bool:
    return _split(cell)[0] != cell.strip()


def has_date(cell: str) -> bool:
    return bool(_split(cell)[0])


def from_text(cells: Sequence[str], lines: Array, near_s: float | None = None) -> Array:
    """Convert dates, clock times or both. A time with no zone is read as UTC.

    Where day and month could be swapped, the reading with the smallest leaps wins, counted from `near_s`.
    """
    try:
        stamps = map(datetime.fromisoformat, cells)
        return np.array(
            [(stamp if stamp.tzinfo else stamp.replace(tzinfo=UTC)).timestamp() for stamp in stamps]
        )
    except ValueError:
        dates, seconds = zip(*map(_split, cells), strict=True)
    clock = np.array(seconds)
    if not any(dates):
        return past_midnight(clock)
    readings = [_days(set(dates), form) for form in _likely_forms(dates)]
    best = max(map(len, readings))
    options = [
        np.array([days.get(date, np.nan) for date in dates]) + clock for days in readings if len(days) == best
    ]
    start = np.nan if near_s is None else near_s
    times = min(options, key=lambda option: np.nansum(np.abs(np.diff(option, prepend=start))))
    for index in np.flatnonzero(np.isnan(times) & ~np.isnan(clock))[:1]:
        raise EnoseError(
            f"line {lines[index]} has the time {cells[index][:40]!r}. Write it as 2026-07-31 18:00:00"
        )
    return times


def past_midnight(clock: Array) -> Array:
    """Add a day to clock times wherever they fall back by over half a day."""
    known = ~np.isnan(clock)
    days = np.zeros(len(clock))
    days[known] = np.cumsum(np.diff(clock[known], prepend=clock[known][:1]) < -DAY_S / 2)
    return clock + DAY_S * days


def _split(cell: str) -> tuple[str, float]:
    """Return the date as written, and the seconds into that day."""
    cell = cell.strip()
    if cell.lower() in MISSING:
        return "", np.nan
    if short := MINUTES.fullmatch(cell):
        cell = f"0:{short[0]}"
    if days := DAYS.fullmatch(cell):
        return "", int(days[1]) * DAY_S + _split(days[2])[1]
    if ctime := YEAR_LAST.fullmatch(cell):
        cell = f"{ctime[1]} {ctime[3]} {ctime[2]}"
    match = CLOCK.search(cell)
    if not match or (match[4] and match.start() == 0 and int(match[1]) > 23):
        return cell, 0.0
    hour = int(match[1]) % 12 + 12 * (match[6] in "pP") if match[6] else int(match[1])
    second = float((match[3] or match[5] or "0").replace(",", ".").replace(":", "."))
    zone = int(match[7] + "1") * (int(match[8]) * 60 + int(match[9] or 0)) if match[7] else 0
    return cell[: match.start()].rstrip(" T_,"), (hour * 60 + int(match[2] or match[4]) - zone) * 60 + second


def _likely_forms(dates: Sequence[str]) -> list[str]:
    """Return the forms that read most of the first dates. Trying every form on every date is slow."""
    first = set(list(dict.fromkeys(dates))[:SAMPLE_DATES])
    counts = {form: len(_days(first, form)) for form in DATES}
    return [form for form in DATES if counts[form] == max(counts.values()) > 0] or DATES[:1]


def _days(dates: set[str], form: str) -> dict[str, float]:
    """Return the dates that `form` can read, each with its Unix seconds."""
    days = {}
    for date in dates:
        plain = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", " ".join(words(date)))
        try:
            days[date] = datetime.strptime(plain, form).replace(tzinfo=UTC).timestamp()
        except ValueError:
            continue
    return days
