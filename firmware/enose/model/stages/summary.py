"""An exposure of any length as a few numbers for each channel, from running sums."""

from enose.arrays import Array, dot, floats, np
from enose.model.stages import Stage
from enose.types import Table

USUAL_LEVEL = 10  # before the logarithm, where a difference is this many times a change of log


def _squares(rows: Array) -> Array:
    """The sum of each column's squares. `rows` is used up."""
    rows *= rows
    return dot(np.ones(len(rows)), rows)


def _unit(response: Array, faint: float) -> Array:
    return response / (float(dot(response, response)) ** 0.5 + faint)


class Summary(Stage):
    """Gives one row after each of `looks` rows, and one at the end: its `parts`, then the look's number.

    The end is look 0. A part is an attribute or a method, with one value for each channel.
    `relative` means that rows are changes from clean air. A response under `faint` has no clear pattern.
    """

    def __init__(self, spec: Table) -> None:
        self.parts = spec["parts"]
        self.looks = spec["looks"]
        self.relative = spec["relative"]
        self.faint = spec["faint"]
        self.ranged = "low" in self.parts or "high" in self.parts
        self.curved = "slope" in self.parts or "bend" in self.parts
        self.linear = "difference" in self.parts or "direction" in self.parts
        self.rough = "roughness" in self.parts

    def start(self) -> None:
        self.count = self.looked = 0
        self.timed: Array = None
        self.air: Array = 0.0

    def baseline(self, rows: Array) -> None:
        self.air = rows[0]

    def step(self, rows: Array) -> "Array | None":
        found = []
        while self.looked < len(self.looks) and self.count + len(rows) >= self.looks[self.looked]:
            part = self.looks[self.looked] - self.count
            self._add(rows[:part])
            self.looked += 1
            found.append(self._row(self.looked))
            if part == len(rows):
                return np.array(found)
            rows = rows[part:]
        self._add(rows)
        return np.array(found) if found else None

    def flush(self) -> "Array | None":
        return self._row(0).reshape((1, -1)) if self.count else None

    def _add(self, rows: Array) -> None:
        """Keeps only the sums that the parts need, since every array is garbage on a board's heap."""
        count = len(rows)
        if not self.count:
            self.first = self.last = self.low = self.high = floats(rows[0])
            self.sums = self.squares = self.steps = self.timed = self.plain = 0.0
        if self.ranged:
            self.low = np.minimum(self.low, np.min(rows, axis=0))
            self.high = np.maximum(self.high, np.max(rows, axis=0))
        if self.rough:
            self.steps = _squares(rows[:1] - self.last) + self.steps
            if count > 1:
                self.steps += _squares(rows[1:] - rows[: count - 1])
        if self.linear:
            self.plain = dot(np.ones(count), np.sinh(rows + self.air) - np.sinh(self.air)) + self.plain
        self.last = floats(rows[count - 1])
        rows = rows - self.first  # sums of small changes keep their precision in float32
        self.sums = dot(np.ones(count), rows) + self.sums
        if self.curved:
            times = floats(np.arange(count)) + self.count
            self.timed = dot(np.array([times, times * times]), rows) + self.timed
        self.squares = _squares(rows) + self.squares
        self.count += count

    def _row(self, look: int) -> Array:
        self.rise: Array = self.sums / self.count
        self.mean = self.first + self.rise
        parts = [getattr(self, name) for name in self.parts] + [floats([look])]
        return np.concatenate(tuple([part() if callable(part) else part for part in parts]))

    def pattern(self) -> Array:
        """The response as a direction, whatever its strength."""
        return _unit(self.mean if self.relative else np.sinh(self.mean), self.faint)

    def difference(self) -> Array:
        """The mean change from clean air with the logarithm undone, for sensors that drift by an offset."""
        return self.plain / self.count

    def direction(self) -> Array:
        return _unit(self.difference(), self.faint * USUAL_LEVEL)

    def spread(self) -> Array:
        return np.sqrt(abs(self.squares / self.count - self.rise * self.rise))

    def roughness(self) -> Array:
        return np.sqrt(self.steps / max(self.count - 1, 1))

    def slope(self) -> Array:
        """The covariance with time, which runs from -1 to 1 over the exposure."""
        half = max(self.count - 1, 1) / 2
        return self.timed[0] / (half * self.count) - self.rise

    def bend(self) -> Array:
        """The covariance with the square of that time."""
        half = max(self.count - 1, 1) / 2
        linear, square = self.timed[0] / (half * self.count), self.timed[1] / (half * half * self.count)
        return square - linear * 2 + self.rise * (1 - (self.count + 1) / (6 * half))


STAGE = Summary
