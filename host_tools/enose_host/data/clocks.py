"""Choosing the column, or the columns, that give a table's time."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from enose.errors import EnoseError
from enose_host.data import names, times
from enose_host.data.arrays import Array, median
from enose_host.data.roles import Column, having
from enose_host.data.settings import NONE, ReadSettings
from enose_host.data.table import DataTable, is_numeric

SAMPLE_ROWS = 2000
LONGEST_S = 1e15  # a larger time is a fault code


class Clock(NamedTuple):
    columns: list[str]
    reason: str
    seconds: Callable[[], Array]


@np.errstate(invalid="ignore", over="ignore")
def choose(table: DataTable, columns: dict[str, Column], settings: ReadSettings) -> Array | None:
    """Return each row's time in seconds, or None. The columns that give it get the role `time`.

    Dates come before numbers, unless the dates are too coarse to tell the rows apart.
    """
    clocks = [] if settings.time_column == NONE else _clocks(table, columns, settings)
    found: list[tuple[Clock, Array]] = []
    errors = []
    for clock in clocks:
        try:
            seconds = clock.seconds()
            seconds[np.abs(seconds) > LONGEST_S] = np.nan
        except EnoseError as error:
            errors.append((clock, error))
            continue
        if not np.isnan(seconds).all():
            found.append((clock, seconds))
            if _advances(seconds):
                break
    for clock, cause in errors if not found else []:
        if settings.time_column or having(columns, "time").count(clock.columns[-1]):
            raise cause
        table.notes.append(f"the sample period is unknown: {cause}")
    for name in {*having(columns, "time"), *(name for clock in clocks for name in clock.columns)}:
        columns[name] = Column("counter", "it is a clock, but does not give the time")
    if not found:
        return None
    clock, seconds = found[-1] if _advances(found[-1][1]) else found[0]
    columns.update(dict.fromkeys(clock.columns, Column("time", clock.reason)))
    return seconds


def _advances(seconds: Array) -> bool:
    steps = np.diff(seconds[:SAMPLE_ROWS])
    return 4 * int(np.count_nonzero(steps)) >= 3 * len(steps)


def _clocks(table: DataTable, columns: dict[str, Column], settings: ReadSettings) -> list[Clock]:
    """Return the ways to get the time, best first."""
    free = [name for name, one in columns.items() if not one.is_stated or one.role in ("time", "target")]
    free = [name for name in free if columns[name].role not in ("label", "id", "phase", "sitting")]
    named = [name for name in free if "time" in (columns[name].role, names.role(name))]
    texts = list(_of_text(table, [name for name in free if not is_numeric(table.columns[name])], named))
    numbers = list(
        _of_numbers(table, [name for name in free if is_numeric(table.columns[name])], named, settings)
    )
    ranked = sorted(texts + numbers, key=lambda pair: pair[0])
    stated = [name for name in named if columns[name].is_stated]
    return [clock for _, clock in ranked if not stated or stated[0] in clock.columns]


def _of_text(table: DataTable, free: list[str], named: list[str]) -> Iterator[tuple[int, Clock]]:
    """Yield clocks from dates and clock times, each with its rank."""
    dates, clocks = [], []
    for name in free:
        column = table.columns[name]
        if column.dtype.kind == "M":
            yield 0, Clock([name], "it holds dates and times", partial(_from_dates, column))
            continue
        cells = [cell for cell in (*column[:20], *column[-20:]) if cell]
        ends = cells[:2] + cells[-2:]
        if not ends or not (name in named or all(map(times.is_time, ends))):
            continue
        if not any(map(times.has_clock, ends)):
            dates.append(name)
        elif any(map(times.has_date, ends)):
            yield 0, Clock([name], "it holds dates and times", partial(_from_text, table, [name]))
        else:
            clocks.append(name)
    for name in clocks:
        if dates and name not in table.added:
            yield (
                1,
                Clock([dates[0], name], "a date and a clock", partial(_from_text, table, [dates[0], name])),
            )
        else:
            yield 4, Clock([name], "it holds clock times", partial(_from_text, table, [name]))
    for name in dates:
        # A date alone is the time only of a log with one row for each day.
        column = table.columns[name][:SAMPLE_ROWS]
        if not clocks and (2 * len(set(column)) > len(column) or names.role(name) == "time"):
            yield 7, Clock([name], "it holds dates", partial(_from_text, table, [name]))


def _from_dates(column: Array) -> Array:
    return (column - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def _from_text(table: DataTable, chosen: list[str]) -> Array:
    cells = table.columns[chosen[0]]
    if len(chosen) == 2:
        rows = np.where(cells != "", np.arange(len(cells)), 0)
        cells = cells[np.maximum.accumulate(rows)]  # a date may be typed only where it changes
        cells = np.where(table.columns[chosen[1]] == "", "", cells + " " + table.columns[chosen[1]])
    with suppress(ValueError):  # a column named `date` is read as text, but may hold a spreadsheet's days
        if len(chosen) == 1 and len(cells[0]) != 8:
            return times.from_numbers(cells.astype(float), chosen[0])
    return times.from_text(cells.tolist(), table.lines)


def _of_numbers(
    table: DataTable, free: list[str], named: list[str], settings: ReadSettings
) -> Iterator[tuple[int, Clock]]:
    """Yield clocks from columns of numbers, each with its rank."""
    if parts := _clock_parts(table, free):
        yield 2, Clock(list(parts), "it is one part of a clock", partial(_from_parts, table, parts))
    unit = names.TIME_UNITS.get(settings.time_unit.lower())
    for place, name in enumerate(free):
        column = table.columns[name]
        seconds = partial(times.from_numbers, column, name, settings.expected_ms)
        if own := unit or names.TIME_UNITS.get(names.spaced(table.units.get(name, ""))):
            seconds = partial(np.multiply, column, own)
        rank = 3 if times.named_unit(name) else 5
        if _is_unix(column[:SAMPLE_ROWS]):
            yield 2, Clock([name], "it holds Unix times", partial(times.from_numbers, column, name))
        elif name in named:
            yield rank + (name.lower() != "time"), Clock([name], "by its name", seconds)
        elif names.LIKELY_TIME.fullmatch(names.spaced(name)) and _rises(column[:SAMPLE_ROWS]):
            yield rank + 4, Clock([name], "by its name, and it rises", seconds)
        elif name in ("t", "T") and place == 0 and _rises_evenly(column[:SAMPLE_ROWS]):
            yield 6, Clock([name], "by its name, and it rises evenly", seconds)


def _clock_parts(table: DataTable, free: list[str]) -> dict[str, float]:
    """Return columns such as `hour`, `minute` and `second`, each with its unit, if they form one clock."""
    units = {names.TIME_UNITS.get(name.lower(), 0): name for name in free if len(name) > 2}
    parts = {units[unit]: unit for unit in (86_400, 3600, 60, 1) if unit in units}
    first = [table.columns[name][:SAMPLE_ROWS] for name in parts]
    is_clock = len(parts) > 1 and all(np.all(column % 1 == 0) for column in first[:-1])
    return dict(parts) if is_clock and all(np.all(column < 60) for column in first[1:]) else {}


def _from_parts(table: DataTable, parts: dict[str, float]) -> Array:
    return times.past_midnight(np.sum([table.columns[name] * unit for name, unit in parts.items()], axis=0))


def _rises(values: Array) -> bool:
    steps = np.diff(values)
    return int(np.sum(steps > 0)) > max(1, 4 * int(np.sum(steps < 0)))


def _rises_evenly(values: Array) -> bool:
    steps = np.diff(values)
    return len(steps) > 2 and steps.min() > 0.8 * steps.max() > 0


def _is_unix(values: Array) -> bool:
    """A sensor may read as much as a Unix time, but it does not creep up by millionths."""
    if not times.unix_unit(values[0]) or not (_rises(values) or _rises(values[::-1])):
        return False
    return bool(median(np.nan_to_num(np.abs(np.diff(values)))) < 1e-4 * values[0])
