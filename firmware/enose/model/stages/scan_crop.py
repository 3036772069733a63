"""Checking a dispersion plot's grid, cropping it and normalising its rows."""

from enose.arrays import Array, floats, np
from enose.errors import EnoseError
from enose.model.stages import Stage
from enose.types import Table

TOLERANCE_V = 0.05


class ScanCrop(Stage):
    """An exposure is one scan of `height` rows. Where `usv` is given, column 0 must hold those voltages.

    Keeps the rows from `first` up to `last`, and the column ranges in `parts`, one a polarity. Each part of a
    row loses its mean and is divided by its deviation, with `noise` added so that an empty row stays flat.
    Nothing comes out before the whole scan has been checked; with `flat`, it comes out as one row.
    """

    def __init__(self, spec: Table) -> None:
        self.spec = spec

    def start(self) -> None:
        self.count = 0
        self.kept: list[Array] = []
        self.mismatch = ""

    def step(self, rows: Array) -> None:
        spec, at = self.spec, self.count
        self.count += len(rows)
        if spec["usv"] is not None and not self.mismatch:
            self._check(rows[:, 0], at)
        first, last = max(spec["first"] - at, 0), min(spec["last"] - at, len(rows))
        if first < last:
            parts = [self._normalised(rows[first:last, a:b]) for a, b in spec["parts"]]
            self.kept.append(np.concatenate(tuple(parts), axis=1))

    def _check(self, found: Array, at: int) -> None:
        usv = self.spec["usv"]
        for index in range(at, min(self.count, len(usv))):
            if abs(found[index - at] - usv[index]) > TOLERANCE_V:
                volts = (index + 1, found[index - at], usv[index])
                self.mismatch = "row %d has a separation voltage of %g V, not %g V" % volts
                return

    def _normalised(self, part: Array) -> Array:
        column = (len(part), 1)  # ulab 6.6 lacks `keepdims`
        part = part - np.mean(part, axis=1).reshape(column)
        return part / np.sqrt(np.mean(part * part, axis=1).reshape(column) + self.spec["noise"] ** 2)

    def flush(self) -> "Array | None":
        count, kept, mismatch = self.count, self.kept, self.mismatch
        self.start()
        if not count:
            return None
        if count != self.spec["height"]:
            mismatch = f"it has {count} complete rows, not {self.spec['height']}"
        if mismatch:
            raise EnoseError("the scan has another grid than the model's: " + mismatch)
        plot = floats(np.concatenate(tuple(kept)))
        return plot.reshape((1, plot.size)) if self.spec["flat"] else plot


STAGE = ScanCrop
