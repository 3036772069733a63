"""An exposure of any length as a few numbers for each channel, from running sums."""

from enose.arrays import Array, dot, floats, np
from enose.model.stages import Stage
from enose.types import Table


def _squares(rows: Array) -> Array:
    """The sum of each column's squares. `rows` is used up."""
    rows *= rows
    return dot(np.ones(len(rows)), rows)


class Summary(Stage):
    """Gives a row after each of `looks` rows, and at the end: its `parts`, then the look's number.

    The end is look 0. A part is a method, with one value for each channel. If the input has several `copies`
    of the channels side by side, each copy gets its own row.
    """

    def __init__(self, spec: Table) -> None:
        self.parts, self.looks, self.copies = spec["parts"], spec["looks"], spec["copies"]

    def start(self) -> None:
        self.count = self.looked = 0

    def baseline(self, rows: Array) -> Array:
        return rows

    def step(self, rows: Array) -> "Array | None":
        found = []
        while self.looked < len(self.looks) and self.count + len(rows) >= self.looks[self.looked]:
            part = self.looks[self.looked] - self.count
            self.add(rows[:part])
            self.looked += 1
            found += self._rows(self.looked)
            if part == len(rows):
                return np.array(found)
            rows = rows[part:]
        self.add(rows)
        return np.array(found) if found else None

    def flush(self) -> "Array | None":
        return np.array(self._rows(0)) if self.count else None

    def add(self, rows: Array) -> None:
        count = len(rows)
        if not self.count:
            self.origin = self.latest = floats(rows[0])
            self.sums: Array = 0.0  # a row for each power of time, from 0 to 3
            self.squares = self.steps = 0.0
        self.steps = _squares(rows[:1] - self.latest) + self.steps
        if count > 1:
            self.steps += _squares(rows[1:] - rows[: count - 1])
        self.latest = floats(rows[count - 1])
        rows = rows - self.origin  # sums of small changes keep their precision in float32
        times = floats(np.arange(count)) + self.count
        self.sums = (
            dot(np.array([np.ones(count), times, times * times, times * times * times]), rows) + self.sums
        )
        self.squares = _squares(rows) + self.squares
        self.count += count

    def _rows(self, look: int) -> list[Array]:
        half = max(self.count - 1, 1) / 2
        # The means of the rise times each power of a time that runs from 0 to 2.
        self.moments = [self.sums[power] / (self.count * half**power) for power in range(4)]
        self.rise, width = self.moments[0], len(self.origin) // self.copies
        parts = [getattr(self, name)() for name in self.parts]
        return [
            np.concatenate(tuple([part[at : at + width] for part in parts] + [floats([look])]))
            for at in range(0, len(self.origin), width)
        ]

    def mean(self) -> Array:
        return self.origin + self.rise

    def opening(self) -> Array:
        """The first row, less the mean."""
        return -self.rise

    def closing(self) -> Array:
        """The last row, less the mean."""
        return self.latest - self.origin - self.rise

    def slope(self) -> Array:
        """The covariance with time, which runs from -1 to 1 over the exposure."""
        return self.moments[1] - self.rise

    def bend(self) -> Array:
        """The covariance with the square of that time."""
        mean_square = (self.count + 1) / (3 * max(self.count - 1, 1))
        return self.moments[2] - self.moments[1] * 2 + self.rise * (1 - mean_square)

    def twist(self) -> Array:
        """The covariance with the cube of that time, less what the slope explains."""
        return self.moments[3] - self.moments[2] * 3 + self.moments[1] * 2.4 - self.rise * 0.4

    def spread(self) -> Array:
        return np.sqrt(abs(self.squares / self.count - self.rise * self.rise))

    def roughness(self) -> Array:
        """The root mean square step from row to row."""
        return np.sqrt(self.steps / max(self.count - 1, 1))


STAGE = Summary
