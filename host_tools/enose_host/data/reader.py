"""Reading a file, or a table in memory, as recordings."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

import numpy as np

from enose.errors import EnoseError
from enose_host.data import clocks, names, phases, plot_tables, roles, shapes
from enose_host.data.arrays import Array
from enose_host.data.importers import formats, long_tables
from enose_host.data.importers.text import NOISE, NOT_UTF8
from enose_host.data.numbers import blank_faults, numbers_or_text
from enose_host.data.recording import Recording
from enose_host.data.roles import Column, having
from enose_host.data.settings import DEFAULTS, NONE, ReadSettings, for_folder
from enose_host.data.table import (
    DataTable,
    as_text,
    distinct_names,
    is_numeric,
    mapped,
    run_starts,
    unguarded,
)
from enose_host.durations import parse_ms
from enose_host.wording import listed

MAX_PARTS = 1000
WITH_UNIT = re.compile(r"[-+]?[\d.,]+ ?[^\d\s]{1,5}")
UNSPLIT = re.compile(
    r"(?!.*\d:\d\d:\d\d).*([:=] ?-?\d|\d[ ,;]+-?\d+\.\d|\s-?\d+\.\d+$)"
)  # numbers that are no clock


def read(path: Path | str, settings: ReadSettings = DEFAULTS) -> Recording:
    """Read a file that holds one log. Every column of numbers but the time is among its channels."""
    found = read_all(path, settings)
    if len(found) > 1:
        raise EnoseError(f"{path} holds {listed(one.part for one in found)}: choose one with --sheet")
    return found[0]


def read_all(path: Path | str, settings: ReadSettings = DEFAULTS) -> list[Recording]:
    """Read a file as one recording for each sheet, device or sitting."""
    return read_as(path, for_folder(settings, Path(path).parent))


def read_as(path: Path | str, settings: ReadSettings) -> list[Recording]:
    """Read a file with exactly these settings, and do not look for a settings file."""
    try:
        return from_tables(formats.read(Path(path), settings.sheet), str(path), settings)
    except EnoseError as error:
        raise type(error)(f"{path}: {error}") from None


def from_tables(tables: list[DataTable], source: str, settings: ReadSettings) -> list[Recording]:
    """Give each column its role, and return the recordings."""
    parts = [part for table in tables for part in _parts(_renamed(table, settings.names), settings)]
    has_several = len(parts) > 1
    if settings.sheet and has_several:
        chosen = [part for part in parts if settings.sheet.casefold() in part.part.casefold().split("#")]
        if not chosen:
            raise EnoseError(f"it has no part '{settings.sheet}'. It has {listed(one.part for one in parts)}")
        parts = chosen
    return [
        plot_tables.as_scan(_recording(part, f"{source}#{part.part}" if has_several else source, settings))
        for part in parts
    ]


def _renamed(table: DataTable, given: tuple[str, ...]) -> DataTable:
    """Apply the user's names: one for each column in order, or some as OLD=NEW."""
    if not given:
        return table
    own = [name for name in table.columns if name not in table.added]
    if all("=" in name for name in given):
        new = {table.find(old): name.strip() for old, _, name in (one.partition("=") for one in given)}
    elif len(given) == len(own):
        new = dict(zip(own, given, strict=True))
    else:
        raise EnoseError(f"--names has {len(given)} names, but it has {len(own)} columns: {listed(own)}")
    changed = distinct_names(new.get(name) or name for name in table.columns)
    return replace(
        table,
        columns=dict(zip(changed, table.columns.values(), strict=True)),
        has_header=table.has_header or "=" not in given[0],
    )


def _parts(table: DataTable, settings: ReadSettings) -> Iterator[DataTable]:
    """Split a table by its column of sittings or devices, and give each sensor of a long table a column."""
    long = long_tables.columns_of(table, settings.sitting_column)
    columns = roles.assign(table, settings) if long or roles.may_have_sittings(table, settings) else {}
    splits = [name for name in having(columns, "sitting") if not long or name not in long.keys]
    for part in _split(table, splits[0], columns[splits[0]].is_stated) if splits else [table]:
        if long:
            any_unit = replace(settings, time_unit=settings.time_unit or "s")
            part = long_tables.widened(part, long, clocks.choose(part, dict(columns), any_unit))
        yield part


def _split(table: DataTable, name: str, is_stated: bool) -> list[DataTable]:
    values, places = np.unique(as_text(table.columns[name]).astype(str), return_inverse=True)
    if len(values) > MAX_PARTS and is_stated:
        raise EnoseError(f"the column '{name}' has {len(values):,} sittings, and the limit is {MAX_PARTS:,}")
    if len(values) < 2 or (not is_stated and len(values) > min(MAX_PARTS, len(places) / 2)):
        return [table]
    is_interleaved = np.count_nonzero(np.diff(places)) > max(len(places) / 2, 2 * len(values))
    groups = np.split(np.argsort(places, kind="stable"), np.cumsum(np.bincount(places))[:-1])
    kind = "device" if is_interleaved else "sitting"
    return [
        replace(table.take(rows), part=f"{table.part}#{value}".lstrip("#"), part_kind=kind)
        for value, rows in sorted(zip(values, groups, strict=True), key=lambda pair: pair[1][0])
    ]


def _recording(table: DataTable, source: str, settings: ReadSettings) -> Recording:
    for name in filter(None, map(table.find, settings.targets)):
        if table.columns[name].dtype.kind == "O":  # a column named `label` or `id` is read as text
            table.columns[name] = numbers_or_text(table.columns[name], table.lines, name)
    columns = roles.assign(table, settings)
    time_s = clocks.choose(table, columns, settings)
    if time_s is None and settings.period:
        time_s = np.arange(len(table.lines)) * parse_ms(settings.period, "the period") / 1000
    phase, cycles = _phase(table, columns, settings)
    labels, ids = _text(table, columns, "label"), _text(table, columns, "id")
    numeric = {name: column for name, column in table.columns.items() if is_numeric(column)}
    hidden = [*having(columns, "time", "label", "id", "phase", "note"), *table.unnamed]
    channels = [name for name in numeric if name not in hidden]
    _check_texts(table, columns, channels)
    recording = Recording(
        source,
        tuple(channels),
        _values(table, channels, settings),
        time_s=time_s,
        phase=phase,
        row_labels=labels,
        row_ids=cycles if ids is None else ids,
        row_notes=_notes(table, columns),
        notes=tuple(filter(None, [*table.notes, phases.remarks_note(table, phase is not None)])),
        unnamed_columns=0 if table.has_header else len(numeric),
        other_numbers={name: numeric[name] for name in hidden if name in numeric},
        columns=columns,
        label_candidates=()
        if labels is not None or settings.label_column
        else roles.label_candidates(table, columns),
        stated_period_ms=table.period_ms,
        format=table.format,
        part=table.part,
        part_kind=table.part_kind,
        settings=settings,
    )
    return _oldest_first(_with_exposures(recording, table))


def _phase(
    table: DataTable, columns: dict[str, Column], settings: ReadSettings
) -> tuple[Array | None, Array | None]:
    """Return each row's phase, and its cycle where marker lines give one."""
    if settings.phase_column == NONE:
        return None, None
    for name in [] if having(columns, "phase") else having(columns, "text", "note", "status", "counter"):
        if not columns[name].is_stated and phases.holds_phases(table.columns[name], settings.markers):
            columns[name] = Column("phase", "it holds the names of phases")
            break
    if found := having(columns, "phase"):
        return phases.from_column(table, found[0], settings.markers), None
    marked = phases.from_markers(table, settings.markers)
    if settings.markers and not marked:
        table.notes.append(f"no line marks a sample as {listed(settings.markers)}, so all rows are exposure")
    return marked or (None, None)


def _text(table: DataTable, columns: dict[str, Column], role: str) -> Array | None:
    """Return the cells of the column with this role, or None if it is absent or empty."""
    found = having(columns, role)
    if not found:
        return None
    column = as_text(table.columns[found[0]])
    starts = run_starts(column)
    runs, lengths = mapped(column[starts], _clean), np.diff(starts, append=len(column))
    if not any(runs):
        return None
    if role == "label":
        if _is_typed_once(runs, lengths):
            runs[1::2] = runs[:-1:2]
        counts = Counter[str]()
        for label, length in zip(runs, lengths.tolist(), strict=True):
            counts[label] += length
        runs = mapped(runs, names.usual_spellings(counts).__getitem__)
    return column if np.all(runs == column[starts]) else np.repeat(runs, lengths)


def _notes(table: DataTable, columns: dict[str, Column]) -> Array | None:
    found = [name for name in having(columns, "note") if names.role(name) == "note"]
    return as_text(table.columns[found[0]]) if found else None


def _is_typed_once(runs: Array, lengths: Array) -> bool:
    """Say whether each label stands only on its first row, as in merged cells, and differs from the last."""
    typed = runs[::2]
    alternate = len(runs) % 2 == 0 and all(typed) and not any(runs[1::2])
    return bool(alternate and np.all(lengths[::2] == 1) and np.all(typed[1:] != typed[:-1]))


def _clean(cell: str) -> str:
    """An accent may be one character or two, as macOS writes it. A spreadsheet may write class 1 as 1.0."""
    if "\ufffd" in cell:
        raise EnoseError(NOT_UTF8)
    cell = " ".join(NOISE.sub("", normalize("NFC", unguarded(cell))).split())
    return cell.removesuffix(".0") if cell.removesuffix(".0").isdecimal() else cell


def _check_texts(table: DataTable, columns: dict[str, Column], channels: list[str]) -> None:
    """A column of words is a remark. One of numbers with something attached is a channel gone wrong."""
    for name in having(columns, "text"):
        cells = table.columns[name][:200]
        odd = [row for row, cell in enumerate(cells) if WITH_UNIT.fullmatch(str(cell))]
        if 2 * len(odd) > len(cells):
            raise EnoseError(
                f"line {table.lines[odd[0]]} has {cells[odd[0]]!r} in the column '{name}'. "
                f"Put the unit in the header instead, or give --ignore {name}"
            )
        odd = [row for row, cell in enumerate(cells) if UNSPLIT.match(str(cell)[:200])]
        if 2 * len(set(cells[odd])) > len(cells) > 1:
            raise EnoseError(
                f"line {table.lines[odd[0]]} has {cells[odd[0]][:40]!r} in the column '{name}', which may "
                f"hold readings. Give each its own column, or give --ignore {name}"
            )
        table.notes.append(f"the column '{name}' holds text, and is not a channel")
    for name in table.unnamed:
        if name != "column1" and name in columns:
            table.notes.append(f"{name} has numbers but no name, and was left out. --names can name it")
    if not channels:
        raise EnoseError("it has no channel of numbers")


def _values(table: DataTable, channels: list[str], settings: ReadSettings) -> Array:
    """Return the readings as (rows, channels), with NaN for each fault code."""
    values = table.stacked(channels)
    codes = blank_faults(values, settings.missing)
    table.notes += [f"{code:g} is far below all other values, and is taken as missing" for code in codes]
    return values.T


def _with_exposures(recording: Recording, table: DataTable) -> Recording:
    """Decide what tells the exposures apart: the id column, the labels, or every row."""
    ids, labels, rows = recording.row_ids, recording.row_labels, recording.settings.rows
    is_log = recording.time_s is not None or recording.phase is not None
    is_stated = bool(recording.settings.id_column)
    if ids is not None and not is_stated and (labels is None or is_log) and len(set(ids)) == len(ids):
        ids = None  # it counts rows, not recordings
    if not rows and not recording.settings.window and ids is None and recording.phase is None:
        sensors = [recording.columns[name].role == "sensor" for name in recording.channels]
        is_scan = "usv" in names.words(" ".join(recording.channels[:3]))
        if table.row_is_sample or (
            labels is not None
            and not is_scan
            and shapes.rows_are_samples(labels, recording.values[: shapes.SAMPLE_ROWS, sensors], is_log)
        ):
            rows = "samples"
    if rows == "samples":
        return replace(recording, row_ids=np.arange(len(recording.values)), row_is_sample=True)
    return replace(recording, row_ids=ids)


def _oldest_first(recording: Recording) -> Recording:
    """Some services export the newest row first."""
    time_s = recording.time_s
    if time_s is None or len(time_s) < 3 or not time_s[0] > time_s[-1] or np.any(np.diff(time_s) > 0):
        return recording
    if 2 * np.count_nonzero(np.diff(time_s)) < len(time_s):
        return recording
    turned = recording.take(slice(None, None, -1))
    return replace(
        turned, notes=(*recording.notes, "the newest row comes first, so the rows were turned round")
    )
