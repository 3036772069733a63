"""Numbers with 90% intervals, for each row of a log."""

from enose.arrays import floats
from enose.model.stages.moving_averages import MovingAverages
from enose.model.stages.quantities import Quantities
from enose.types import Table


class LogQuantities(Quantities):
    """The features are the levels, and then each moving average less the next shorter one.

    A row has no answer if it lacks more than half of the first `sensors` channels. The rest are climate.
    """

    def start(self) -> None:
        super().start()
        self.missing: list[int] = []

    def step(self, averages: MovingAverages) -> None:
        self.missing, self.distance = averages.missing, None
        if 2 * sum(index < self.spec["sensors"] for index in self.missing) > self.spec["sensors"]:
            return
        features = floats(averages.rows)
        if len(features) > 1:
            features[1:] = averages.rows[1:] - averages.rows[: len(features) - 1]
        self.estimate(features.flatten())

    def result(self, labels: list[str], withheld: str) -> Table:
        found = super().result(labels, withheld)
        found["failed"] = [] if withheld else [self.spec["channels"][index] for index in self.missing]
        return found


STAGE = LogQuantities
