"""One way to measure the distance from a summary to each class."""

from enose.arrays import Array, dot, floats, least, multiplier, np
from enose.types import Table

BASIS_UNIT = 1 / 32767
DIGITS = (1 << 21, 1 << 14, 1 << 7, 1)


class View:
    """Squared distances over the columns from `at`, times any `gain`, with some directions discounted.

    The metric is I - basis x basis'. `table` has a column for each prototype: each class's first, then each
    one's second, and so on. Its rows are their coordinates in `unit`, and then the DIGITS of their squared
    lengths (plus a floor) in `norm_unit`. So one product gives the distances, with no floats stored for them.
    """

    def __init__(self, spec: Table, classes: int) -> None:
        self.project = multiplier(spec["basis"], -BASIS_UNIT)
        self.restore = multiplier(spec["basis"].transpose(), BASIS_UNIT)
        self.at, self.width, scale = spec["at"], len(spec["basis"]), -2 * spec["unit"]
        self.gain = spec.get("gain", 1.0)
        self.factors = floats([0] * self.width + [digit * spec["norm_unit"] / scale for digit in DIGITS])
        self.products = multiplier(spec["table"], scale)
        self.shape = (spec["table"].shape[1] // classes, classes)

    def point(self, row: Array) -> Array:
        return row[self.at : self.at + self.width] * self.gain

    def weighed(self, point: Array) -> Array:
        """The metric times the point."""
        weighed = self.restore(self.project(point))
        weighed += point
        return weighed

    def squares(self, point: Array) -> Array:
        """The squared distance to each prototype."""
        self.factors[: self.width] = weighed = self.weighed(point)
        squares = self.products(self.factors)
        squares += float(dot(point, weighed))
        return squares

    def nearest(self, squares: Array) -> Array:
        """The logarithm of each class's least squared distance. `squares` is used up."""
        if self.shape[0] > 1:
            squares = least(squares.reshape(self.shape), axis=0)
        return np.log(squares, out=squares)
