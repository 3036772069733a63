"""A recording in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from enose.errors import EnoseError
from enose.model.compatibility import columns
from enose_host.data.grids import check_grid

Array = np.ndarray[Any, Any]
PHASES = ("baseline", "sample", "purge", "rest", "warmup")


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
    notes: tuple[str, ...] = ()  # what the reader passed over
    unnamed_columns: int = 0  # how many its file has, where that has no header
    whole: "Recording | None" = None  # the labelled file that `enose_host.read` cut this from

    def select(self, channels: Sequence[str]) -> "Recording":
        """These channels, in this order, matched by name in any case."""
        if tuple(channels) == self.channels:
            return self
        if "usv" in self.channels:
            check_grid(channels, self.channels, self.source)
        places = columns(list(channels), self.channels, self.source)
        return replace(self, channels=tuple(channels), values=self.values.take(places, axis=1))

    def check_width(self, expected: int) -> None:
        """Columns without names go by their places, which one more or one fewer would shift."""
        if expected and self.unnamed_columns not in (0, expected):
            raise EnoseError(
                f"{self.source} has no header and {self.unnamed_columns} columns, where {expected} are "
                "expected: it is from another rig or has another grid"
            )

    def take(self, rows: slice | Array) -> "Recording":
        names = ("values", "time_s", "phase", "row_labels", "row_ids")
        return replace(self, **{n: getattr(self, n)[rows] for n in names if getattr(self, n) is not None})

    def without_baseline(self) -> "Recording":
        return self if self.phase is None else self.take(self.phase != "baseline")

    def rows_in(self, phase: str) -> Array:
        """The complete rows of one phase. Without phases, every row is a sample."""
        chosen = np.full(len(self.values), phase == "sample") if self.phase is None else self.phase == phase
        chosen &= ~np.isnan(self.values).any(axis=1)
        return self.values if chosen.all() else self.values[chosen]

    @cached_property
    def baseline(self) -> Array:
        return self.rows_in("baseline")

    @cached_property
    def exposure(self) -> Array:
        return self.rows_in("sample")

    @cached_property
    def period_ms(self) -> int | None:
        if self.time_s is None:
            return None
        steps = np.diff(self.time_s)
        steps = steps[steps >= 0]
        if len(steps) < 2 or not steps.any():
            return None
        # Stamps coarser than the rows repeat, and then only the mean step is right.
        step = np.mean(steps) if np.mean(steps == 0) > 0.25 else np.median(steps)
        return round(float(step) * 1000) or None

    def starts(self) -> list[int]:
        """The rows at which a new exposure starts: after a sample phase, or with another id or label."""
        cut = np.zeros(max(len(self.values) - 1, 0), bool)
        if self.row_ids is not None:
            cut |= self.row_ids[1:] != self.row_ids[:-1]
        sample = np.ones(len(self.values), bool) if self.phase is None else self.phase == "sample"
        cut |= sample[:-1] & ~sample[1:]
        if self.row_labels is not None:
            cut |= sample[:-1] & (self.row_labels[1:] != self.row_labels[:-1])
        return [0, *(np.flatnonzero(cut) + 1).tolist()]

    def exposures(self) -> list["Recording"]:
        """Each exposure, with the baseline before it and with its own label."""
        starts = self.starts()
        parts = [self.take(slice(a, b)) for a, b in zip(starts, [*starts[1:], None], strict=True)]
        parts = [part for part in parts if part.phase is None or (part.phase == "sample").any()]
        return [
            replace(
                part,
                source=self.source if len(parts) == 1 else f"{self.source}#{number}",
                label=self.label if part.row_labels is None else str(part.row_labels[-1]) or None,
            )
            for number, part in enumerate(parts, 1)
        ]
