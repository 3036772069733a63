"""The first stage of a model of ordered stages, for a rig whose valve cycles but whose rows have no phase."""

from enose.model.stages.tick_means import TickMeans
from enose.types import Table, Values


class TickExtremes(TickMeans):
    """A tick lasts whole cycles. Each channel's highest and lowest value stand for its sample and baseline.

    Training learns which of the two is the clean air.
    """

    def __init__(self, spec: Table) -> None:
        super().__init__(spec)
        self.is_first = False  # part of a cycle would mislead

    def _add(self, values: Values, place: int) -> None:
        sums, counts, count = self.sums, self.counts, len(values)
        for at, value in enumerate(values):
            if value is not None and self.low[at] <= value <= self.high[at]:
                sums[at] = max(sums[at], value) if counts[at] else value
                sums[at + count] = min(sums[at + count], value) if counts[at] else value
                counts[at] = counts[at + count] = 1


STAGE = TickExtremes
