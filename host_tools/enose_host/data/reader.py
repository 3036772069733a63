"""One file as a Recording."""

import re
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

import numpy as np

from enose.errors import EnoseError
from enose_host.data import plot_tables, times
from enose_host.data.names import role, words
from enose_host.data.numbers import blank_faults
from enose_host.data.recording import PHASES, Array, Recording
from enose_host.data.table import Table, read_table


def read(path: Path | str, missing: Sequence[float] = ()) -> Recording:
    """The whole file, with every column of numbers as a channel. `missing` are values that mean none."""
    path = Path(path)
    if not path.is_file():
        raise EnoseError(
            f"{path} is a folder: name the files in it" if path.is_dir() else f"{path}: no such file"
        )
    if path.suffix.lower() == ".json":
        from enose_host.data import ionvision

        return ionvision.read(path)
    try:
        return plot_tables.as_scan(_recording(read_table(path), str(path), missing))
    except EnoseError as error:
        raise type(error)(f"{path}: {error}") from None


def _recording(table: Table, source: str, missing: Sequence[float]) -> Recording:
    time_s, phase, labels = _time(table), _phase(table), _text(table, "label")
    ids = _text(table, "id")
    if (
        ids is not None
        and len(set(ids)) == len(ids)
        and (labels is None or time_s is not None or phase is not None)
    ):
        ids = None  # it counts rows, not recordings
    if labels is not None and not any(labels[1:]):
        labels[:] = labels[0]  # typed once, at the top
    if not table.numbers:
        raise EnoseError("it has no channel of numbers")
    notes = table.notes + [_unused(name, table) for name in table.texts if role(name) == "smell"]
    values = blank_faults(np.column_stack(list(table.numbers.values())), missing)
    return Recording(
        source,
        tuple(table.numbers),
        values,
        time_s=time_s,
        phase=phase,
        row_labels=labels,
        row_ids=ids,
        notes=tuple(notes),
        unnamed_columns=0 if table.has_header else len(table.numbers),
    )


def _unused(name: str, table: Table) -> str:
    """A column of words is a remark. One of numbers with something attached is a channel gone wrong."""
    cells = table.texts[name]
    if sum(bool(re.fullmatch(r"[-+]?[\d.,]+ ?[^\d\s]{1,5}", cell)) for cell in cells) * 2 > len(cells):
        line, cell = next(pair for pair in zip(table.lines, cells, strict=True) if pair[1])
        raise EnoseError(
            f"line {line} has {cell!r} in the column '{name}'. Put the unit in the header instead"
        )
    return f"the column '{name}' holds text, and is not a channel"


def _named(columns: dict[str, Array] | dict[str, list[str]], kind: str) -> str | None:
    """The column with this role; one that is named exactly so comes first."""
    found = [name for name in columns if role(name) == kind]
    return min(found, key=lambda name: name.lower() != kind, default=None)


def _text(table: Table, kind: str) -> Array | None:
    name = _named(table.texts, kind)
    if not name or not any(table.texts[name]):
        return None
    # An accent may be one character or two, as macOS writes it.
    return np.array([normalize("NFC", cell) for cell in table.texts[name]], object)


def _phase(table: Table) -> Array | None:
    cells = _text(table, "phase")
    if cells is None:
        return None
    known = {cell: "".join(words(cell)).replace("exposure", "sample") for cell in set(cells)}
    phases, phase = [], ""
    for line, cell in zip(table.lines, cells, strict=True):
        phase = known[cell] or phase  # typed only where it changes
        if phase not in PHASES:
            raise EnoseError(
                f"line {line} has the phase {cell[:40]!r}, which is not one of {', '.join(PHASES)}"
            )
        phases.append(phase)
    return np.array(phases)


def _time(table: Table) -> Array | None:
    if name := _named(table.numbers, "time") or _counting_t(table):
        values = table.numbers.pop(name)
        return None if np.isnan(values).all() else times.from_numbers(values, name)
    clocks, dates = _text(table, "time"), _text(table, "date")
    if clocks is None:
        # A date alone is the time only of a log with a row a day, or where it includes the clock.
        return (
            times.from_text(list(dates), table.lines)
            if dates is not None and len(set(dates)) * 2 > len(dates)
            else None
        )
    if dates is not None and all(times.CLOCK.match(cell) for cell in clocks[:1]):
        clocks = dates + " " + clocks
    return times.from_text(list(clocks), table.lines)


def _counting_t(table: Table) -> str | None:
    """A column named t is the time if it rises evenly, and otherwise a temperature."""
    for name in ("t", "T"):
        steps = np.diff(table.numbers.get(name, []))
        if len(steps) > 2 and steps.min() > 0.8 * steps.max() > 0 and next(iter(table.numbers)) == name:
            return name
    return None
