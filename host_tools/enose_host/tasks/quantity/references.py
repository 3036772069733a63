"""The reference values of the targets, and the shape of the data that holds them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from enose.errors import EnoseError
from enose.model.compatibility import PERIOD_TOLERANCE, channel_key
from enose_host import shipped
from enose_host.data import shapes
from enose_host.data.recording import Array, Recording
from enose_host.tasks.quantity.job import Shape
from enose_host.training.averages import sample_rows
from enose_host.wording import listed

NUMBER_AND_UNIT = re.compile(r"(-?\d+(?:\.\d+)?)\s*[^\d\s]*")
LONG_ROWS = 1000  # a smooth table of so many rows is a log, even without times


def attach(files: Sequence[Recording], targets: Iterable[str], need_all: bool = True) -> list[Recording]:
    """Return the files with each target in `other_numbers`, where it stays when channels are selected."""
    targets = list(targets)
    found = [replace(file, other_numbers=_columns(file, targets)) for file in files]
    empty = [name for name in targets if not any(np.isfinite(one.other_numbers[name]).any() for one in found)]
    if empty and (need_all or empty == targets):
        known = list(files[0].roles())
        raise EnoseError(
            f"the target '{empty[0]}' has no numbers in {listed((one.source for one in files), 3)}"
            f"{shipped.suggestion(empty[0], [name for name in known if name != empty[0]])}. "
            f"The columns are {listed(known)}"
        )
    return found


def _columns(file: Recording, targets: list[str]) -> dict[str, Array]:
    """A single target that is no column may be the name of the file or its folder, such as `50ppm`."""
    present = set(map(channel_key, (*file.channels, *file.other_numbers)))
    named = NUMBER_AND_UNIT.fullmatch(file.label or "") if len(targets) == 1 else None
    whole = np.full(len(file.values), float(named[1]) if named else np.nan)
    return {name: file.column(name) if channel_key(name) in present else whole for name in targets}


def shape_of(files: Sequence[Recording]) -> Shape:
    """The data is exposures if most files or cycles have one value of each target, and none has two."""
    if any(file.row_is_sample for file in files):
        return "samples"
    pieces = [values for piece in _pieces(files) for values in _known(piece)]
    is_steady = all(not len(values) or not np.ptp(values) for values in pieces)
    has_cycles = len(pieces) > len(files) * len(files[0].other_numbers)
    if is_steady and (not has_cycles or np.mean([len(values) > 0 for values in pieces]) > 0.5):
        return "exposures"
    return "log" if _is_series(max(files, key=lambda file: len(file.values))) else "samples"


def cut(files: Sequence[Recording], shape: Shape, channels: Sequence[str]) -> list[Recording]:
    """Return the recordings that have a reference value, as a model of this shape takes them."""
    found = [one.select(channels) for one in (_pieces(files) if shape == "exposures" else files)]
    if shape == "samples":
        found = [replace(one, time_s=None) for one in found]
    return [one for one in found if len(one.exposure) and any(len(values) for values in _known(one))]


def answers(recording: Recording, shape: Shape) -> Array:
    """Return the reference values for each answer of a model: (answers, targets), with NaN for none.

    An exposure has one answer, and a log has one for each sample row. A value between two sample phases
    counts for the last sample row before it, unless that row has its own.
    """
    if shape == "exposures":
        return np.array([[values[-1] if len(values) else np.nan for values in _known(recording)]])
    table, rows = np.column_stack(list(recording.other_numbers.values())), sample_rows(recording)
    found = table[rows]
    if len(rows) < len(table) and np.isnan(table).mean() > 0.5:
        places, targets = np.nonzero(np.isfinite(table[rows[0] :]))
        before = np.searchsorted(rows, places + rows[0], "right") - 1
        is_free = np.isnan(found[before, targets])
        found[before[is_free], targets[is_free]] = table[places + rows[0], targets][is_free]
    return found


def _pieces(files: Sequence[Recording]) -> list[Recording]:
    """Cut files at their cycles and ids. A change of label alone does not end an exposure here."""
    return [piece for file in files for piece in replace(file, row_labels=None).exposures()]


def _known(recording: Recording) -> list[Array]:
    """Return each target's values in the sample rows, or in all rows if it has none there."""
    rows = sample_rows(recording)
    columns = [one[rows] if np.isfinite(one[rows]).any() else one for one in recording.other_numbers.values()]
    return [one[np.isfinite(one)] for one in columns]


def _is_series(file: Recording) -> bool:
    """Say whether rows follow each other in time. The order of a sorted table must not become an input."""
    if file.settings.rows or file.phase is not None:
        return file.settings.rows != "samples"
    if file.time_s is not None and file.period_ms:
        steps = 1000 * np.diff(file.time_s) / file.period_ms
        return bool(np.mean(steps < 0) < 0.01 and np.mean(np.abs(steps - 1) < 1 + PERIOD_TOLERANCE) > 0.7)
    values = file.exposure[: shapes.SAMPLE_ROWS]
    if file.time_s is not None or len(values) < LONG_ROWS or values.shape[1] >= shapes.MANY_COLUMNS:
        return False
    return shapes.smoothness(np.zeros(len(values)), values) > 0.7
