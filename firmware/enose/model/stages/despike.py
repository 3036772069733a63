"""Removing single wild readings."""

from enose.arrays import Array, floats, np
from enose.model.stages import Stage


class Despike(Stage):
    """The median of each three rows in turn. The baseline and the exposure are filtered apart."""

    def start(self) -> None:
        self.held: Array = None  # the last two rows
        self.given = False

    def baseline(self, rows: Array) -> "Array | None":
        return self._medians(rows)

    def flush_baseline(self) -> "Array | None":
        return self.flush()

    def step(self, rows: Array) -> "Array | None":
        return self._medians(rows)

    def flush(self) -> "Array | None":
        """A baseline or an exposure of under three rows passes as it is."""
        short = None if self.given else self.held
        self.start()
        return short

    def _medians(self, rows: Array) -> "Array | None":
        rows = rows if self.held is None else np.concatenate((self.held, rows))
        count = len(rows) - 2
        self.held = floats(rows[max(0, count) :])
        if count < 1:
            return None
        self.given = True
        a, b, c = rows[:count], rows[1 : count + 1], rows[2:]
        return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))


STAGE = Despike
