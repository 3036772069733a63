"""Whether the air in a log is unlike that of the good runs. The method is in docs/methods/normal.md."""

from enose.arrays import Array, asinh, floats, np
from enose.model.stages import LONGEST_STEP_MS
from enose.model.stages.log_row import LogRow
from enose.model.stages.unusual import UnusualStage
from enose.types import Table, Values

PATTERN_ERROR = 0.1  # of a move's size: even a usual move, such as smoke, never has quite the same pattern
WEATHER_ERROR = 0.2  # of the correction for the climate
CALM = 0.55  # of the limit: a little more than good runs usually reach


class Spread:
    """How the sensors vary together in good runs, once the climate's part is taken away.

    `slopes` is (climate terms, sensors). `axes` has the covariance's eigenvectors as its columns.
    """

    def __init__(self, spec: Table) -> None:
        self.slopes, self.axes, self.variances = spec["slopes"], spec["axes"], spec["variances"]
        self.limit = spec["limit"]

    def distance(self, gases: Array, climate: Array, absent: list[int], doubts: Array = 0.0) -> float:
        """Return the Mahalanobis distance over the limit. `doubts` adds to the variance of each axis."""
        weather = np.dot(climate, self.slopes)
        self.away = away = gases - weather
        for index in absent:
            away[index] = 0
        error = PATTERN_ERROR**2 * np.dot(away, away) + WEATHER_ERROR**2 * np.dot(weather, weather)
        self.widths = np.sqrt(self.variances + doubts + error / len(away))
        self.scores = np.dot(away, self.axes) / self.widths
        self._leave_out(absent)
        return float(np.dot(self.scores, self.scores)) ** 0.5 / self.limit

    def _leave_out(self, absent: list[int]) -> None:
        """Remove from the scores all that the absent sensors could explain, by Gram-Schmidt."""
        done: list[Array] = []
        for index in absent:
            direction = self.axes[index] / self.widths
            for other in done:
                direction = direction - other * np.dot(other, direction)
            done.append(direction / np.dot(direction, direction) ** 0.5)
            self.scores = self.scores - done[-1] * np.dot(done[-1], self.scores)

    def parts(self) -> Array:
        """Return how much of the last squared distance each sensor alone could explain.

        That is 0 for a sensor that only seems to differ because the others moved.
        """
        pulls = np.dot(self.axes, self.scores / self.widths)
        parts = pulls * pulls / np.dot(self.axes * self.axes, 1 / (self.widths * self.widths))
        return floats([part if x > 0 else 0 for part, x in zip(parts.tolist(), (pulls * self.away).tolist())])


def levels(values: Values, baseline: "Values | None", gains: list[float], sensors: int) -> Values:
    """Return the gas sensors' logarithms, less their baselines', and then the climate of both airs."""
    found = _logs(values, gains) + values[sensors:]
    if baseline is None:
        return found
    net = [None if a is None or b is None else a - b for a, b in zip(found, _logs(baseline, gains))]
    return net + values[sensors:] + baseline[sensors:]


def _logs(values: Values, gains: list[float]) -> Values:
    found = asinh(floats([(value or 0) * gain for value, gain in zip(values, gains)])).tolist()
    return [None if value is None else level for value, level in zip(values, found)]


class UnusualLog(UnusualStage):
    """Compares each tick with the good runs (`usual`), and with the recent air (`change`).

    The air is unusual once a distance has been over its limit for `ticks` ticks, and until it has been calm
    for `calm_ms`. The `recent` air and the sensors' `offsets` learn only from usual ticks, so that they
    follow drift but not a fault. The offsets have a Kalman filter along each axis, with the variances
    `run_doubts` at the start of a run, and `drift` more in each millisecond. After `run_ms` they move by at
    most `most_drift` in a millisecond.
    """

    KEPT = (
        "score",
        "unusual",
        "differing",
        "parts",
        "run_ms",
        "calm_ms",
        "latest",
        "recent",
        "ages_ms",
        "offsets",
        "doubts",
    )

    def __init__(self, spec: Table) -> None:
        super().__init__(spec)
        self.spec, self.usual, self.change = spec, Spread(spec["usual"]), Spread(spec["change"])
        self.gains = spec["gains"].tolist()
        self.scales = list(zip(spec["centre"].tolist(), spec["scale"].tolist()))
        self.failed: list[int] = []
        self.begin()

    def begin(self) -> None:
        self.score, self.unusual, self.calm_ms, self.run_ms = None, False, 0, 0
        self.parts = [0.0] * len(self.gains)
        self.latest: list[float] = []  # the distances of the last ticks
        self.recent, self.ages_ms = [0.0] * len(self.scales), [0] * len(self.scales)
        self.offsets, self.doubts = [0.0] * len(self.gains), self.spec["run_doubts"].tolist()

    def step(self, row: LogRow) -> None:
        if row.between_ticks or (self.spec["relative"] and row.baseline_values is None):
            return
        if row.step_ms > self.spec["new_run_ms"]:
            self.begin()
            row.answered = False
            return  # this tick may still hold rows of the last run
        sensors = len(self.gains)
        found = levels(
            row.values, row.baseline_values if self.spec["relative"] else None, self.gains, sensors
        )
        found = [None if x is None else (x - mean) / sd for x, (mean, sd) in zip(found, self.scales)]
        self.failed = [index for index in range(len(self.channels)) if found[index] is None]
        absent = [index for index in self.failed if index < sensors]
        if 2 * len(absent) > sensors:
            self.score = None
        else:
            self.judge(found, absent, row.step_ms)
        row.answered = self.score is not None

    def judge(self, found: Values, absent: list[int], step_ms: int) -> None:
        sensors, settle_ms = len(self.gains), self.spec["calm_ms"]
        now = [old if new is None else new for old, new in zip(self.recent, found)]
        gases = floats(now[:sensors]) - floats(self.offsets)
        far = self.usual.distance(gases, floats(now[sensors:] or [0]), absent, floats(self.doubts))
        # A channel that has only just appeared has no recent level to be compared with.
        moves = [a - b if ms >= settle_ms else 0 for a, b, ms in zip(now, self.recent, self.ages_ms)]
        unknown = [index for index in range(sensors) if index in absent or self.ages_ms[index] < settle_ms]
        moved = self.change.distance(floats(moves[:sensors]), floats(moves[sensors:] or [0]), unknown)
        self.decide(far, moved, step_ms)
        is_usual = not self.unusual and max(far, moved) < 1
        self.follow_air(found, step_ms, is_usual)
        self.follow_drift(step_ms, is_usual)

    def decide(self, far: float, moved: float, step_ms: int) -> None:
        self.latest = (self.latest + [max(far, moved)])[-self.spec["ticks"] :]
        self.score = min(self.latest)
        is_calm = far < CALM or (moved < CALM and far < 1)
        self.calm_ms = min(self.calm_ms + step_ms, self.spec["calm_ms"]) if is_calm else 0
        if self.score > 1 and len(self.latest) == self.spec["ticks"]:
            # Smoke blurs the parts of single ticks, so the channels are named by their recent sum.
            stays = max(1 - step_ms / self.spec["recent_ms"], 0) if self.unusual else 0
            parts = (self.usual if far > moved else self.change).parts() + stays * floats(self.parts)
            self.unusual, self.parts = True, parts.tolist()
            self.rank(parts)
        elif self.calm_ms >= self.spec["calm_ms"]:
            self.unusual = False

    def follow_air(self, found: Values, step_ms: int, is_usual: bool) -> None:
        recent, ages_ms = list(self.recent), [0] * len(found)
        for index, (level, age_ms) in enumerate(zip(found, self.ages_ms)):
            if level is not None:
                if is_usual or age_ms < self.spec["calm_ms"]:
                    share = (step_ms + 1) / (step_ms + 1 + min(age_ms, self.spec["recent_ms"]))
                    recent[index] += share * (level - recent[index])
                ages_ms[index] = min(age_ms + step_ms, LONGEST_STEP_MS)
        self.recent, self.ages_ms = recent, ages_ms

    def follow_drift(self, step_ms: int, is_usual: bool) -> None:
        self.run_ms = min(self.run_ms + step_ms, LONGEST_STEP_MS)
        doubts = floats(self.doubts)
        if is_usual:
            # Ticks that are close together repeat each other, so each counts for less.
            weighted = doubts * min(step_ms / self.spec["calm_ms"], 1)
            shares = weighted / (weighted + self.usual.variances)
            moves = np.dot(self.usual.axes, shares * self.usual.scores * self.usual.widths)
            if self.run_ms > self.spec["run_ms"]:  # by now, only drift can move the offsets
                most = self.spec["most_drift"] * step_ms
                moves = np.maximum(np.minimum(moves, most), -most)
            self.offsets = (floats(self.offsets) + moves).tolist()
            doubts = doubts - shares * doubts
        self.doubts = (doubts + self.spec["drift"] * step_ms).tolist()

    def result(self, labels: list[str], withheld: str) -> Table:
        found = super().result(labels, withheld)
        found["failed"] = [] if withheld else [self.channels[index] for index in self.failed]
        return found


STAGE = UnusualLog
