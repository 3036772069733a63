"""The role of each column, as its name, the file's format and the user's settings give it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from enose.errors import EnoseError
from enose_host.data import names
from enose_host.data.arrays import Array
from enose_host.data.settings import NONE, ReadSettings
from enose_host.data.table import DataTable, as_text, is_numeric, run_starts
from enose_host.wording import listed

BY_NAME = {
    **dict.fromkeys(names.CLIMATE, "climate"),
    **{"smell": "sensor", "count": "counter", "conditions": "status", "date": "time", "device": "sitting"},
}
SINGLE_ROLES = ("label", "id", "phase", "sitting", "time")  # an option can name the column of each
MAY_BE_LABELS = ("y", "gas", "type", "kind", "quality", "result", "output", "group", "level", "stage")
MAX_CODES = 50  # a column of numbers with more values than this is no list of classes


@dataclass(frozen=True)
class Column:
    """What a column is, and why."""

    role: str  # sensor, climate, time, label, target, counter, status, id, phase, sitting, note or text
    reason: str = "by its name"
    is_stated: bool = False  # by the user, so its values cannot change the role
    is_guess: bool = False  # a label that gives way to the folders


def assign(table: DataTable, settings: ReadSettings) -> dict[str, Column]:
    """Return the role of each column. At most one is the label, one the id and one the phase."""
    columns = _by_names(table)
    for role in SINGLE_ROLES:
        stated = find(table, getattr(settings, f"{role}_column"), role)
        if stated:
            columns[stated] = Column(role, "as the settings say", is_stated=True)
        if role != "time":
            _keep_one(columns, role, getattr(settings, f"{role}_column") == NONE, table)
    _apply_lists(columns, table, settings)
    if not settings.label_column and not having(columns, "label"):
        _guess_label(columns, table)
    return columns


def may_have_sittings(table: DataTable, settings: ReadSettings) -> bool:
    """A quick test, which spares most tables a first round of `assign`."""
    kinds = {*map(names.role, table.columns), *table.roles.values()}
    return bool(settings.sitting_column or kinds & {"sitting", "device"})


def of_channels(channels: Sequence[str]) -> dict[str, Column]:
    """Return the roles of columns of numbers that have nothing but their names."""
    table = DataTable(dict.fromkeys(channels, np.empty(0)), np.empty(0))
    return _by_names(table)


def having(columns: dict[str, Column], *roles: str) -> list[str]:
    return [name for name, column in columns.items() if column.role in roles]


def find(table: DataTable, name: str, role: str) -> str | None:
    """Return the column that an option names, by its name or place. A file may lack a label column."""
    if name in ("", NONE):
        return None
    found = table.find(name)
    if not found and name.isdecimal() and 0 < int(name) <= len(table.columns):
        found = list(table.columns)[int(name) - 1]
    if not found and role in ("time", "phase"):
        raise EnoseError(f"it has no {role} column '{name}'. Its columns are {listed(table.columns)}")
    return found


def label_candidates(table: DataTable, columns: dict[str, Column]) -> tuple[str, ...]:
    """Return the columns that could be the label: those with a few values that repeat."""
    coded = [name for name in having(columns, "sensor", "status") if names.spaced(name) in MAY_BE_LABELS]
    unused = having(columns, "text") + coded
    return tuple(name for name in unused if not columns[name].is_stated and _has_classes(table.columns[name]))


def _by_names(table: DataTable) -> dict[str, Column]:
    kinds = zip(table.columns, names.roles(list(table.columns)), strict=True)
    sensors = set(names.smell_channels(list(table.columns)))
    columns = {name: _by_name(name, kind, name in sensors, table) for name, kind in kinds}
    if having(columns, "note") and (strength := table.find("strength")):
        columns[strength] = Column("note", "it is the strength that belongs to each note")
    return columns


def _by_name(name: str, kind: str, is_sensor: bool, table: DataTable) -> Column:
    role = BY_NAME.get(kind, kind)
    if table.roles.get(name) == "likely label":
        return Column("label", f"in the {table.format} format", is_guess=True)
    if name in table.roles:
        return Column(table.roles[name], f"in the {table.format} format")
    if name in table.unnamed:
        return Column("status", "it has no name")
    if not is_numeric(table.columns[name]) and role in ("sensor", "climate", "target"):
        return Column("text", "it holds no numbers")
    if name.lower() == "ah" or names.spaced(name).startswith("dew"):
        role = "climate"
    if role == "sensor" and not is_sensor:
        return Column("status", "it is not one of the instrument's ion currents")
    return Column(role, table.titles.get(name, "") if role == "sensor" else "by its name")


def _keep_one(columns: dict[str, Column], role: str, keep_none: bool, table: DataTable) -> None:
    """Of several columns with a role, the stated one stays. Next come those with values, and exact names."""

    def rank(name: str) -> tuple[bool, ...]:
        values = table.columns[name]
        is_empty = np.isnan(values).all() if is_numeric(values) else not np.any(values != "")
        is_constant = role == "sitting" and not np.any(values != values[0])
        return not columns[name].is_stated, bool(is_empty), is_constant, name.lower() != role

    found = having(columns, role)
    for name in found if keep_none else sorted(found, key=rank)[1:] if len(found) > 1 else []:
        columns[name] = Column("status", f"it is not the {role} column that is used")


def _apply_lists(columns: dict[str, Column], table: DataTable, settings: ReadSettings) -> None:
    if settings.channels:
        for name in having(columns, "sensor"):
            columns[name] = Column("status", "it is not among the channels that were named", is_stated=True)
    lists = {"status": settings.ignore, "target": settings.targets, "sensor": settings.channels}
    for role, wanted in lists.items():
        for name in filter(None, map(table.find, wanted)):
            if role != "sensor" or (is_numeric(table.columns[name]) and columns[name].role != "time"):
                columns[name] = Column(role, "as the settings say", is_stated=True)


def _guess_label(columns: dict[str, Column], table: DataTable) -> None:
    """Take a column such as `Gas` or `category` for the label. One named `gas` may also be a sensor."""
    for name, values in table.columns.items():
        words = names.spaced(name)
        if columns[name].is_stated or not names.LIKELY_LABEL.fullmatch(words):
            continue
        if is_numeric(values):
            is_label = any(word in words for word in ("label", "class", "category", "grade", "target"))
            is_label = is_label and _are_codes(values)
        else:
            is_label = values.dtype.kind == "O" and bool(np.any(values != ""))
            is_label = is_label and (words != "sample" or _has_classes(values))
        if is_label:
            columns[name] = Column("label", "by its name and values", is_guess=True)
            return


def _are_codes(values: Array) -> bool:
    known = values[:10_000][~np.isnan(values[:10_000])]
    return bool(len(known) and np.all(known == known.round()) and np.abs(known).max() <= MAX_CODES)


def _has_classes(values: Array) -> bool:
    if values.dtype.kind == "M" or (is_numeric(values) and not _are_codes(values)):
        return False
    first = as_text(values[:10_000])
    count = len(set(first[run_starts(first)]) - {""})
    is_flickering = is_numeric(values) and 5 * count < len(run_starts(first))
    return 1 < count <= len(first) / 2 and not is_flickering
