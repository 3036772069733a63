"""A recording in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from enose.errors import EnoseError
from enose.model.compatibility import channel_key, columns
from enose_host.data.arrays import Array as Array
from enose_host.data.arrays import median
from enose_host.data.grids import check_grid
from enose_host.data.roles import Column, of_channels
from enose_host.data.settings import DEFAULTS, ReadSettings


@dataclass(frozen=True, eq=False)
class Recording:
    """A whole file, or one exposure of it. Each array has one entry for each row."""

    source: str
    channels: tuple[str, ...]
    values: Array  # (rows, channels), NaN where missing
    label: str | None = None
    sitting: str = ""
    time_s: Array | None = None  # Unix seconds where the file has dates; NaN where missing
    phase: Array | None = None  # names from PHASES
    row_labels: Array | None = None  # the label column; "" where empty
    row_ids: Array | None = None  # the column that tells recordings apart
    row_notes: Array | None = None  # the note column; "" where empty
    notes: tuple[str, ...] = ()  # what the reader passed over
    unnamed_columns: int = 0  # how many its file has, where that has no header
    whole: "Recording | None" = None  # the labelled file that `enose_host.read` cut this from
    is_followed: bool = False  # its file goes on after this exposure
    log: str = ""  # the log that this window was cut from
    row_is_sample: bool = False  # the file is a table of separate samples, not a log
    other_numbers: dict[str, Array] = field(default_factory=dict)  # a time or label column, as written
    columns: dict[str, Column] = field(default_factory=dict)  # the role of each column in the file
    label_candidates: tuple[str, ...] = ()  # columns that may hold the labels, in a file that has none
    stated_period_ms: int | None = None  # where the format states it
    format: str = "table"
    part: str = ""  # its sheet, sitting or device in the file
    part_kind: str = "sheet"
    settings: ReadSettings = DEFAULTS  # those that it was read with

    def select(self, channels: Sequence[str]) -> "Recording":
        """Return the recording with these channels, in this order. Names match in any case."""
        if tuple(channels) == self.channels:
            return self
        if "usv" in self.channels:
            check_grid(channels, self.channels, self.source)
        present, values = self.channels, self.values
        for name, column in self.other_numbers.items():
            if name not in present and channel_key(name) in map(channel_key, channels):
                present, values = (*present, name), np.c_[values, column]
        places = columns(list(channels), present, self.source)
        return replace(self, channels=tuple(channels), values=np.ascontiguousarray(values[:, places]))

    def column(self, name: str) -> Array:
        """Return any column of numbers, such as a target, by its name. NaN is a missing value."""
        return self.select([name]).values[:, 0]

    def keeping(self, names: Sequence[str]) -> "Recording":
        """Return the recording with these columns in `other_numbers` too, where `select` leaves them."""
        keys = set(map(channel_key, names))
        kept = {name: self.column(name) for name in self.channels if channel_key(name) in keys}
        return replace(self, other_numbers=self.other_numbers | kept) if kept else self

    def roles(self) -> dict[str, Column]:
        """Return the role of each column. A channel that came from no file has the role of its name."""
        channels = set(self.channels)
        own = {name: one for name, one in self.columns.items() if name in channels or one.role != "sensor"}
        return own | {name: one for name, one in of_channels(self.channels).items() if name not in own}

    def check_width(self, expected: int) -> None:
        """Refuse a file without a header that has another number of columns, since its names would shift."""
        if expected and self.unnamed_columns not in (0, expected):
            raise EnoseError(
                f"{self.source} has no header and {self.unnamed_columns} columns, where {expected} are "
                "expected: it is from another rig or has another grid"
            )

    def take(self, rows: slice | Array) -> "Recording":
        names = ("values", "time_s", "phase", "row_labels", "row_ids", "row_notes")
        arrays = {name: getattr(self, name)[rows] for name in names if getattr(self, name) is not None}
        return replace(self, other_numbers={n: one[rows] for n, one in self.other_numbers.items()}, **arrays)

    def without_baseline(self) -> "Recording":
        return self if self.phase is None else self.take(self.phase != "baseline")

    def rows_in(self, phase: str) -> Array:
        """Return the complete rows of one phase. Without phases, every row is a sample."""
        chosen = np.full(len(self.values), phase == "sample") if self.phase is None else self.phase == phase
        if (gaps := np.isnan(self.values)).any():
            chosen &= ~gaps.any(axis=1)
        return self.values if chosen.all() else self.values[chosen]

    @cached_property
    def baseline(self) -> Array:
        return self.rows_in("baseline")

    @cached_property
    def exposure(self) -> Array:
        return self.rows_in("sample")

    @cached_property
    def period_ms(self) -> int | None:
        if self.time_s is None or self.stated_period_ms:
            return self.stated_period_ms
        steps = np.diff(self.time_s)
        steps = steps[steps >= 0]
        if len(steps) < 2 or not steps.any():
            return None
        # Stamps coarser than the rows repeat, and then only the mean step is right.
        step = np.mean(steps) if np.mean(steps == 0) > 0.25 else median(steps)
        return round(float(step) * 1000) or None

    def starts(self) -> list[int]:
        """Return the rows at which an exposure starts: after a sample phase, or with another id or label."""
        cut = np.zeros(max(len(self.values) - 1, 0), bool)
        if self.row_ids is not None:
            cut |= self.row_ids[1:] != self.row_ids[:-1]
        sample = np.ones(len(self.values), bool) if self.phase is None else self.phase == "sample"
        cut |= sample[:-1] & ~sample[1:]
        if self.row_labels is not None:
            cut |= sample[:-1] & (self.row_labels[1:] != self.row_labels[:-1])
        return [0, *(np.flatnonzero(cut) + 1).tolist()]

    def exposures(self) -> list["Recording"]:
        """Return each exposure, with the baseline before it and with its own label."""
        starts = self.starts()
        parts = [self.take(slice(a, b)) for a, b in zip(starts, [*starts[1:], None], strict=True)]
        last = parts[-1]
        parts = [part for part in parts if part.phase is None or (part.phase == "sample").any()]
        return [
            replace(
                part,
                source=self.source if len(parts) == 1 else f"{self.source}#{number}",
                is_followed=part is not last or self.is_followed,
                label=self.label if part.row_labels is None else str(part.row_labels[-1]) or None,
            )
            for number, part in enumerate(parts, 1)
        ]
