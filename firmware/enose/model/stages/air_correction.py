"""Undoing drift by the clean air: rows are changed to what the sensors would have read in training."""

from enose.arrays import Array, floats, np
from enose.model.stages.baseline import Baseline
from enose.types import Table

LARGEST_GAIN = 20  # clean air that changed by more is near zero, where a ratio means nothing


class AirCorrection(Baseline):
    """`air` is the training's clean air. Today's is the exposure's baseline, or else `today`.

    Clean air cannot show whether a sensor's gain or its offset has moved. So the output has copies of the
    channels side by side, and the last stage takes the one that fits best. The first copy undoes a gain, in
    the channels that are `scaled`. The second undoes an offset. A third, if any, undoes nothing.
    """

    def __init__(self, spec: Table) -> None:
        super().__init__(spec)
        self.spec = spec

    def start(self) -> None:
        super().start()
        self.gain: Array = None

    def baseline(self, rows: Array) -> "Array | None":
        return self._copied(super().baseline(rows)) if self.most else None

    def step(self, rows: Array) -> Array:
        if self.gain is None:
            self._correct(self.spec["air"], self.spec["today"] if self.mean is None else self.mean)
        return self._copied(rows) * self.gain + self.shift

    def _correct(self, air: Array, today: Array) -> None:
        gains = [
            then / now if scaled and 1 / LARGEST_GAIN < now / then < LARGEST_GAIN else 1.0
            for then, now, scaled in zip(air.tolist(), today.tolist(), self.spec["scaled"])
        ]
        copies = self.spec["copies"]
        self.gain = floats(gains + [1.0] * (len(air) * (copies - 1)))
        self.shift = np.concatenate((air - today * floats(gains), air - today, air * 0)[:copies])

    def _copied(self, rows: Array) -> Array:
        return np.concatenate((rows,) * self.spec["copies"], axis=1)


STAGE = AirCorrection
