"""Dispersion plots saved as tables that spell out their voltages. They are read as IonVision results are."""

import re
from dataclasses import replace

import numpy as np

from enose.errors import EnoseError
from enose.sensors.dispersion import SERIES, channel_names, parse
from enose_host.data.recording import Array, Recording

MIN_STEPS = 8  # fewer evenly spaced numbers than this may be readings, by chance
AFTER_KEY = re.compile(r"[ (\[_]")
VOLTS = re.compile(r"([-+]?\d+\.?\d*(e[-+]?\d+)?) ?v?", re.I)


def as_scan(table: Recording) -> Recording:
    """Convert a list of points, or a matrix under a row of compensation voltages. Other tables stay."""
    keys = [AFTER_KEY.split(name.lower())[0] for name in table.channels]
    if keys.count("usv") == keys.count("ucv") == 1:
        return _from_points(table, keys)
    if len(keys) < MIN_STEPS or len(table.values) < 2 or table.time_s is not None or table.phase is not None:
        return table
    if table.unnamed_columns:  # a header of numbers was taken for the first row
        top, body = table.values[0], table.take(slice(1, None))
        if _is_axis(body.values[0, 1:]):
            return table
    else:
        top, body = np.array([_volts(name) for name in table.channels]), table
        if np.isnan(top[1]):
            return table
    has_usv = bool(np.isnan(top[0]) or top[0] == 0 and not _is_axis(top))
    if not _is_axis(top[has_usv:]) or has_usv and not _is_monotonic(body.values[:, 0]):
        return table
    names = channel_names(top[has_usv:].tolist(), ("ucv",))[not has_usv :]
    return replace(body, channels=tuple(names), unnamed_columns=0, columns={})


def _volts(name: str) -> float:
    match = VOLTS.fullmatch(name.replace(",", ".").replace("−", "-"))
    return float(match[1]) if match else np.nan


def _is_monotonic(values: Array) -> bool:
    return bool((np.diff(values) > 0).all() or (np.diff(values) < 0).all())


def _is_axis(values: Array) -> bool:
    """Say whether values are evenly spaced. Columns that are numbered from 0 or 1 are no voltages."""
    steps = np.diff(values)
    counts = (steps == 1).all() and values[0] in (0, 1)
    even = _is_monotonic(values) and np.ptp(steps) < 0.25 * np.abs(steps).min()
    return bool(even and not counts and np.abs(steps).min() >= 0.002)


def _from_points(table: Recording, keys: list[str]) -> Recording:
    """Each row is one point: Usv, Ucv, and either the instrument's two intensities or one other column."""
    columns = dict(zip(keys, table.values.T.tolist(), strict=True))
    others = [name for name, key in zip(table.channels, keys, strict=True) if key not in ("usv", "ucv")]
    both = all(name.lower() in columns for name in SERIES)
    if not both and len(others) != 1:
        raise EnoseError(
            "beside Usv and Ucv it needs IntensityTop and IntensityBottom, or just one column of current"
        )
    if not both and np.isnan(table.select(others).values).any():
        raise EnoseError(f"it has a missing value in {others[0]}")
    only = None if both else table.select(others).values[:, 0].tolist()
    ucv, rows = parse({"MeasurementData": {name: columns.get(name.lower(), only) for name in SERIES}}, "it")
    names = channel_names(ucv) if both else channel_names(ucv, ("ucv",))
    return replace(
        table.take(slice(len(rows))),
        channels=tuple(names),
        values=np.array(rows)[:, : len(names)],
        columns={},
    )
