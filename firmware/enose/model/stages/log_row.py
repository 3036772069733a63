"""The first stage of a model that averages a log into ticks."""

from math import isfinite

from enose.model.stages import HOUR_MS, Stage
from enose.types import Table, Values

RESTART_MS = HOUR_MS  # a node cannot tell how long it was off


class LogRow(Stage):
    """Passes itself down the chain. Each later stage reads it and changes it. A missing value is None.

    A model that was trained without times has a `row_ms`, and counts every row as that long.
    """

    KEPT: "tuple[str, ...]" = ("answered",)
    answered = False  # the model has an answer, so that it need not hurry the next tick

    def __init__(self, spec: Table) -> None:
        self.row_ms = spec.get("row_ms")
        self.values: Values = []
        self.baseline_values: Values | None = None
        self.risen: list[float] | None = None  # each sensor's share of its full rise, early in an exposure
        self.phase = ""
        self.step_ms = 0  # since the previous values
        self.rough = False  # the estimate had no fresh baseline, or it is ignoring a sudden dip
        self.between_ticks = False  # the values are a single row, which is only used to look for smoke

    def step(self, row: "tuple[Values, str, int | None]") -> "LogRow":
        values, self.phase, step_ms = row
        self.values = [value if value is not None and isfinite(value) else None for value in values]
        self.step_ms = self.row_ms or (RESTART_MS if step_ms is None else step_ms)
        return self


STAGE = LogRow
