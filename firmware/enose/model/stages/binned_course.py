"""An exposure of any length and start, as a fixed number of log means."""

from math import floor

from enose.arrays import Array, np
from enose.model.stages.baseline import Baseline
from enose.model.stages.signed_log import knee_log
from enose.types import Table

LOW, HIGH = 0.15, 0.45  # the line through these shares of the peak meets the start level at the onset
LEAD_BINS = 1.5  # kept before the onset


class BinnedCourse(Baseline):
    """Gives up to `bins` rows for an exposure: the level at its start, and then its course from there.

    Each row is the log of the mean of `width` rows, less their highest and lowest so that a glitch leaves no
    mark. The first is the baseline's if `rows` is not 0.
    With `weights`, one a channel, the block starts at the onset, which is sought over twice as many bins.
    """

    def __init__(self, spec: Table) -> None:
        super().__init__(spec)
        self.width, self.bins = spec["width"], spec["bins"]
        self.knees, self.weights = spec["knees"], spec["weights"]
        self.logs = np.zeros((self.bins * (1 if self.weights is None else 2), len(self.knees)))

    def start(self) -> None:
        super().start()
        self.filled = self.logged = 1 if self.most else 0  # rows of `logs` that hold a mean, and its log
        self.count = 0  # rows in the bin being filled
        self.sum: Array = 0.0
        self.ends: Array = None  # its lowest and highest values, which are not in the sum
        self.sent = False

    def baseline(self, rows: Array) -> None:
        if self.most:
            super().baseline(rows)

    def step(self, rows: Array) -> "Array | None":
        at = 0
        while at < len(rows) and not self.sent:
            part = rows[at : at + self.width - self.count]
            self.add(part)
            at += len(part)
            if self.count == self.width:
                self.close_bin()
                if self.filled == len(self.logs):
                    return self.flush()
        self.take_logs()
        return None

    def add(self, part: Array) -> None:
        self.ends = np.sort(np.concatenate((self.ends, part)) if self.count else part, axis=0)
        self.count += len(part)
        if self.count > 2:
            self.sum = self.sum + np.sum(self.ends[1:-1], axis=0)
            self.ends = self.ends[:: len(self.ends) - 1]

    def close_bin(self) -> None:
        self.logs[self.filled] = self.sum / (self.count - 2) if self.count > 2 else np.mean(self.ends, axis=0)
        self.filled += 1
        self.sum, self.count = 0.0, 0

    def take_logs(self) -> None:
        """Take the logs of the bins that have closed. A board does one at a time, to spare its heap."""
        if self.logged < self.filled:
            self.logs[self.logged : self.filled] = knee_log(self.logs[self.logged : self.filled], self.knees)
            self.logged = self.filled

    def flush(self) -> "Array | None":
        if self.count:
            self.close_bin()
        if self.sent or self.filled == (1 if self.most else 0):
            return None
        self.sent = True
        self.take_logs()
        logs = self.logs[: self.filled]
        if self.most:
            logs[0] = logs[1] if self.mean is None else knee_log(self.mean, self.knees)
        return logs * 1.0 if self.weights is None else self.aligned(logs)

    def aligned(self, logs: Array) -> Array:
        first = onset(logs, self.weights) - LEAD_BINS
        below, count = floor(first), min(self.bins, int(len(logs) - first + 0.5))
        block = _rows(logs, below + 1, count)
        block *= first - below
        earlier = _rows(logs, below, count)
        earlier *= 1 - (first - below)
        block += earlier
        block[0] = logs[0] if self.most else np.mean(logs[max(0, below - 3) : max(0, below) + 1], axis=0)
        return block


def _rows(logs: Array, first: int, count: int) -> Array:
    """A copy of `count` rows from `first`. The end rows stand for any beyond them."""
    return np.take(logs, [min(max(row, 0), len(logs) - 1) for row in range(first, first + count)], axis=0)


def onset(logs: Array, weights: Array) -> float:
    """The bin, with its fraction, at which the response begins, whether it rises or falls."""
    change = logs - logs[0]
    change *= weights
    peak = int(np.argmax(np.sum(change * change, axis=1)))
    # Along the peak's own direction noise averages to zero, as it would not in a distance.
    course = np.dot(change, change[peak]).tolist()
    if course[peak] <= 0:
        return 0.0
    high = 1
    while course[high] < HIGH * course[peak]:
        high += 1
    low = high
    while course[low - 1] >= LOW * course[peak]:
        low -= 1
    early, late = _crossing(course, low, LOW * course[peak]), _crossing(course, high, HIGH * course[peak])
    return max(0.0, early - (late - early) * LOW / (HIGH - LOW))


def _crossing(course: "list[float]", after: int, level: float) -> float:
    return after - (course[after] - level) / (course[after] - course[after - 1])


STAGE = BinnedCourse
