"""Whether an exposure is like the reference exposures."""

from enose.arrays import Array, asinh, np, total
from enose.model.stages.unusual import UnusualStage
from enose.types import Table

GUESSES = 20


class UnusualExposure(UnusualStage):
    """Measures the Mahalanobis distance of an exposure's mean level, less its baseline's if `relative`.

    A level is asinh(value x gain). The inverse covariance of (level - centre) / scale is the identity, less
    `axes` x `axes` transposed. `limit` is the distance that gives a score of 1.
    """

    can_leave_out = True

    def __init__(self, spec: Table) -> None:
        super().__init__(spec)
        self.spec = spec

    def start(self) -> None:
        self.score = None
        self.sums: list[Array] = [0.0, 0.0]  # of the sample's levels, and of the baseline's
        self.counts = [0, 0]

    def baseline(self, rows: Array) -> None:
        if self.spec["relative"]:
            self._add(rows, 1)

    def step(self, rows: Array) -> None:
        self._add(rows, 0)

    def _add(self, rows: Array, air: int) -> None:
        self.sums[air] = self.sums[air] + total(asinh(rows * self.spec["gain"]), axis=0)
        self.counts[air] += len(rows)

    def flush(self) -> None:
        if not self.counts[0]:
            return
        spec = self.spec
        level = self.sums[0] / self.counts[0] - self.sums[1] / max(self.counts[1], 1)
        away = (level - spec["centre"]) / spec["scale"]
        for index in self.failed:
            away[index] = 0
        for _ in range(GUESSES if self.failed else 1):  # a failed channel gets the value that fits the others
            expected = np.dot(spec["axes"], np.dot(away, spec["axes"]))
            for index in self.failed:
                away[index] = expected[index]
        parts = away * (away - expected)
        self.score = max(float(total(parts)), 0) ** 0.5 / spec["limit"]
        self.unusual = self.score > 1
        self.rank(parts)


STAGE = UnusualExposure
