"""The result of a `normal` model. The method is in docs/methods/normal.md."""

from enose.arrays import Array
from enose.model.stages import Stage
from enose.types import Table

MOST_NAMED = 3
LEAST_PART = 0.3  # a channel is named if it adds this much to the distance, beside the one that adds most


class UnusualStage(Stage):
    """The last stage of a `normal` model. It sets `score`, `unusual` and `differing` as rows arrive."""

    def __init__(self, spec: Table) -> None:
        self.channels = spec["channels"]
        self.score: float | None = None  # the distance from what is usual, where 1 is the limit
        self.unusual = False
        self.differing: list[int] = []

    def rank(self, parts: Array) -> None:
        """Find the channels that differ most, from each one's part of the squared distance."""
        ranked = sorted((-part, index) for index, part in enumerate(parts.tolist()))[:MOST_NAMED]
        self.differing = [index for part, index in ranked if part <= LEAST_PART * ranked[0][0]]

    def result(self, labels: list[str], withheld: str) -> Table:
        if withheld or self.score is None:
            return {"unusual": None, "score": None, "channels": None}
        names = [self.channels[index] for index in self.differing] if self.unusual else []
        return {"unusual": self.unusual, "score": round(self.score, 3), "channels": names}
