"""Tables with one value in each row and a column that names it, as Home Assistant and InfluxDB export."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from enose.errors import EnoseError
from enose_host.data import times
from enose_host.data.arrays import Array
from enose_host.data.importers import records
from enose_host.data.names import CLIMATE, LIKELY_LABEL, LIKELY_TIME, role, spaced
from enose_host.data.numbers import numbers_or_text
from enose_host.data.table import DataTable, as_text, distinct_names, is_numeric, mapped

# Each is in order of preference.
VALUE_NAMES = ("value", "state", "val", "reading", "measurement")
KEY_NAMES = (
    *("entity id", "field", "sensor", "sensor name", "channel", "variable", "parameter", "metric", "name"),
    *("key", "topic", "feed", "series", "statistic id", "measurement", "quantity", "sensor type", "type"),
    *("gas index", "heater step", "heater profile step index", "sensor id", "sensor index"),
)
SHARED_ROLES = ("label", "phase", "id", "sitting", "device", "time", "date", "count", "target")
DOMAIN = re.compile(r"^(sensor|(input_)?(number|select|text))\.")
SAMPLE_ROWS = 20_000
HELD_STEPS = 1.5  # a value counts for this many of its own sensor's steps


class Long(NamedTuple):
    keys: list[str]  # the columns that name each value
    values: list[str]


def columns_of(table: DataTable, sitting_column: str) -> Long | None:
    """Return how a long table names its values. Return None for a wide table."""
    free = dict(table.columns)
    free.pop(table.find(sitting_column) or "", None)
    named = {spaced(name): name for name in free}
    value = next((named[name] for name in VALUE_NAMES if name in named), None)
    keys = [named[name] for name in KEY_NAMES if name in named and named[name] != value]
    is_export = {"entity id", "state"} <= named.keys() or bool(table.find("_field"))
    if is_export and value:
        return Long(_telling(table, keys) or keys[:1], [value])
    texts = [name for name, one in free.items() if one.dtype.kind == "O" and role(name) == "smell"]
    texts = [name for name in texts if name != value and not times.is_time(free[name][0])]
    if not keys and not texts:
        return None
    numbers = [name for name, one in free.items() if is_numeric(one) and role(name) == "smell"]
    others = [
        n for n in numbers if n not in (*keys, value) and not _is_clock(n) and not np.isnan(free[n]).all()
    ]
    if value and not others and (chosen := _telling(table, keys)):
        return Long(chosen, [value]) if 2 * _count(table, chosen) <= len(table.lines) else None
    values = [value, *others] if value else others
    candidates = [key for key in (*keys, *texts) if role(key) != "device" or len(values) == 1]
    key = next((key for key in candidates if values and _names_sensors(table, key, len(values))), None)
    return Long([key], values) if key else None


def _is_clock(name: str) -> bool:
    return LIKELY_TIME.fullmatch(spaced(name)) is not None


def _telling(table: DataTable, keys: list[str]) -> list[str]:
    """Return the keys that each tell more values apart. A device does so only if nothing else does."""
    chosen: list[str] = []
    for key in keys:
        if not (chosen and role(key) == "device") and _count(table, [*chosen, key]) > _count(table, chosen):
            chosen.append(key)
    return chosen


def _count(table: DataTable, names: list[str]) -> int:
    return len(set(zip(*(as_text(table.columns[name]) for name in names), strict=True))) or 1


def _names_sensors(table: DataTable, key: str, values: int) -> bool:
    """Say whether a column's values share their times, or else take turns beside one column of numbers."""
    names = as_text(table.columns[key][:SAMPLE_ROWS])
    is_usual = spaced(key) in KEY_NAMES and spaced(key) not in ("name", "type", "measurement")
    if not 1 < len(set(names)) <= len(names) / 2 or LIKELY_LABEL.fullmatch(spaced(key)) and not is_usual:
        return False
    if values == 1 and (is_usual or _turns(names)):
        return True
    clocks = [
        as_text(one[:SAMPLE_ROWS])
        for name, one in table.columns.items()
        if role(name) == "time" or _is_clock(name) or one.dtype.kind == "M" or times.is_time(str(one[0]))
    ]
    moments = list(zip(*clocks, strict=True))
    if (
        not clocks
        or 3 * len(set(moments)) > 2 * len(moments)
        or len(set(zip(moments, names, strict=True))) < len(names)
    ):
        return False
    # A class's name also repeats the times, where each exposure starts its own clock.
    is_dated = any(times.is_time(clock[0]) and times.has_date(clock[0]) for clock in clocks)
    return is_usual or _turns(names) > 0 or (values == 1 and is_dated)


def _turns(names: Array) -> int:
    """Return the number of names that come round in a fixed order, or 0 if they do not."""
    count = len(set(names))
    return count if count > 1 and np.all(names[count:] == names[:-count]) else 0


def widened(table: DataTable, long: Long, clock: Array | None) -> DataTable:
    """Return the table with a column for each name. `clock` has each row's time, in any unit."""
    names = as_text(table.columns[long.keys[0]])
    for key in long.keys[1:]:
        names = as_text(table.columns[key]) + "." + names
    series: dict[str, list[int]] = {}
    for row, name in enumerate(mapped(names, _channel_name)):
        series.setdefault(name, []).append(row)
    records.check_size(max(map(len, series.values())), len(series) * len(long.values))
    rows = {name: np.array(places) for name, places in series.items()}
    is_history = spaced(long.values[0]) == "state"
    in_order = _side_by_side(rows, None if _turns(names) and not is_history else clock)
    firsts, picks = in_order or _by_time(rows, clock, is_history)
    wide = table.take(firsts)
    dropped = [*long.keys, *long.values]
    shared = {n: one for n, one in wide.columns.items() if n not in dropped and _is_shared(n, one)}
    own = {
        f"{name}.{value}" if len(long.values) > 1 else name: _values(table, value, name, pick)
        for name, pick in picks.items()
        for value in long.values
    }
    every = dict(zip(distinct_names([*shared, *own]), [*shared.values(), *own.values()], strict=True))
    return replace(wide, columns=every, format="Home Assistant" if is_history else f"long {table.format}")


def _channel_name(name: str) -> str:
    """Drop Home Assistant's domain, and name a sensor that has only a number."""
    name = DOMAIN.sub("", name)
    return f"ch{name}" if name.isdecimal() or not name else name


def _is_shared(name: str, column: Array) -> bool:
    is_named = role(name) in (*SHARED_ROLES, *CLIMATE) or _is_clock(name)
    return is_named or column.dtype.kind == "M" or times.is_time(str(column[0]))


def _values(table: DataTable, value: str, name: str, pick: Array) -> Array:
    """Return the values in the picked rows. A pick of -1 is missing."""
    column = table.columns[value][pick]
    column[pick < 0] = np.nan if is_numeric(column) else ""
    if is_numeric(column) or role(name) in ("label", "phase"):
        return column
    return numbers_or_text(column, table.lines[pick], name)


def _side_by_side(rows: dict[str, Array], clock: Array | None) -> tuple[Array, dict[str, Array]] | None:
    """Pair the values in order, where every sensor has the same times or the table has none."""
    first = next(iter(rows.values()))
    if clock is not None:
        return (
            (first, rows) if all(np.array_equal(clock[first], clock[one]) for one in rows.values()) else None
        )
    count = min(map(len, rows.values()))
    if max(map(len, rows.values())) > count + 1:
        raise EnoseError("its sensors have different numbers of values, and no time column lines them up")
    return first[:count], {name: one[:count] for name, one in rows.items()}


def _by_time(rows: dict[str, Array], clock: Array | None, is_history: bool) -> tuple[Array, dict[str, Array]]:
    """Make a row at each time of the busiest sensor, and at other sensors' times between those.

    Home Assistant stores only changes, so there a value holds until the next one.
    """
    assert clock is not None
    rows = {name: _in_order(one, clock, name) for name, one in rows.items() if not np.isnan(clock[one]).all()}
    if not rows:
        raise EnoseError("its time column is empty")
    ordered = sorted(rows.values(), key=len, reverse=True)
    firsts = ordered[0]
    steps = np.diff(clock[firsts])
    reach = np.quantile(steps[steps > 0], 0.25) * 0.51 if np.any(steps > 0) else np.inf
    for one in ordered[1:]:
        apart = np.abs(clock[firsts][_nearest(clock[firsts], clock[one])] - clock[one]) > reach
        firsts = np.concatenate([firsts, one[apart]])
        firsts = firsts[np.argsort(clock[firsts], kind="stable")]
    records.check_size(len(firsts), len(rows))
    picks = {}
    for name, one in rows.items():
        own, wanted = clock[one], clock[firsts]
        near = _nearest(own, wanted)
        latest = np.where(np.abs(own[near] - wanted) <= reach, near, np.searchsorted(own, wanted) - 1)
        longest = np.inf if is_history else max(HELD_STEPS * times.usual_step(own), reach)
        picks[name] = np.where((latest >= 0) & (wanted - own[latest] <= longest), one[latest], -1)
    return firsts, picks


def _in_order(rows: Array, clock: Array, name: str) -> Array:
    rows = rows[~np.isnan(clock[rows])]
    if len(np.unique(clock[rows])) < 0.7 * len(rows) - 1:
        raise EnoseError(
            f"'{name}' has several values at one time. If the file holds several devices or recordings, "
            "name the column that tells them apart with --sitting-column"
        )
    return rows[np.argsort(clock[rows], kind="stable")]


def _nearest(known: Array, wanted: Array) -> Array:
    """Return, for each wanted time, the index of the nearest of the sorted known times."""
    return np.searchsorted((known[1:] + known[:-1]) / 2, wanted)
