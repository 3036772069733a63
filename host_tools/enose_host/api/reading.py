"""Files, arrays and DataFrames as recordings."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from enose.errors import EnoseError
from enose_host.data import dataset, folders, frames, settings
from enose_host.data.features import STATISTICS, statistics
from enose_host.data.recording import Recording
from enose_host.data.settings import DEFAULTS, ReadSettings
from enose_host.wording import names_in

if TYPE_CHECKING:
    from pandas import DataFrame

Data = Any  # a path, a DataFrame, an array, a recording, or a list of these
Names = str | Sequence[str] | None


def read(
    data: Data,
    *,
    labels: str | Iterable[object] | None = None,
    channels: Names = None,
    **options: Data,
) -> list[Recording]:
    """The recordings of one sitting.

    Args:
        data: A folder, a file, a DataFrame, an array or a list of these. An array of (rows, channels) is one
            recording, or one for each row if `labels` is a list. A 3-D array holds several recordings.
        labels: One label for all the recordings, or one for each. They replace those in the data.
        channels: The names of an array's columns.
        options: Those of `enose inspect`, such as `label_column`, `time_unit`, `missing` and `settings`.

    Example: `read("monday")`, or `read(samples, labels=["tea", "mint"], channels=["mq3", "mq135"])`.
    """
    each = None if labels is None or isinstance(labels, str) else [str(label) for label in labels]
    found = recordings_of(data, names_in(channels), settings.from_options(**options), each is not None)
    if labels is None:
        return found
    each = [str(labels)] * len(found) if each is None else each
    if len(each) != len(found):
        raise EnoseError(f"there are {len(each)} labels for {len(found)} recordings")
    return [replace(one, label=label, row_labels=None) for one, label in zip(found, each, strict=True)]


def features(data: Data, *, channels: Names = None, **options: Data) -> "DataFrame":
    """A table of plain statistics, with one row for each exposure. The label is the first column.

    Example: `features("monday").groupby("label").mean()`.
    """
    from pandas import DataFrame, Index

    given = settings.from_options(**options)
    found = dataset.load([as_source(data, None, given)], names_in(channels), given)
    names = [f"{channel}_{statistic}" for statistic in STATISTICS for channel in found.channels]
    files = Index([one.source for one in found.recordings], name="file")
    table = DataFrame(statistics(found.selected()), files, names)
    table.insert(0, "label", [one.label for one in found.recordings])
    return table


def as_source(data: Data, channels: list[str] | None, given: ReadSettings = DEFAULTS) -> dataset.Source:
    """A path stays a path, so that all the paths of a command are read together."""
    return Path(data) if isinstance(data, (str, PathLike)) else recordings_of(data, channels, given)


def recordings_of(
    data: Data, channels: list[str] | None, given: ReadSettings, as_items: bool = False
) -> list[Recording]:
    """The recordings in any form of data. With `as_items`, each row of an array is a recording."""
    items = data if isinstance(data, (list, tuple)) else [data]
    if all(isinstance(item, (str, PathLike)) for item in items):
        files = folders.read([Path(item) for item in items], given)
        skipped = tuple(files.skipped_notes())
        return _cut(replace(one, notes=one.notes + skipped) for one in files.recordings)
    if isinstance(data, Recording):
        return [data]
    if hasattr(data, "columns"):
        return _cut(frames.from_frame(data, given))
    if items is data and all(isinstance(item, Recording) or getattr(item, "ndim", 0) == 2 for item in items):
        return [one for item in items for one in recordings_of(item, channels, given)]
    return frames.from_array(data, channels, given.missing, as_items or given.rows == "samples")


def _cut(files: Iterable[Recording]) -> list[Recording]:
    """A file that labels or numbers its exposures gives one recording for each."""
    found = []
    for file in files:
        is_marked = file.row_ids is not None or (file.row_labels is not None and any(file.row_labels))
        found += [replace(one, whole=file) for one in file.exposures()] if is_marked else [file]
    return found
