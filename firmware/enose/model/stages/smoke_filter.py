"""Telling a slow odour from smoke, which comes at once, only ever adds, and dies away."""

from math import exp, log, sqrt

from enose.model.stages import HOUR_MS, Stage
from enose.model.stages.curve import Curve
from enose.types import Table, Values

ODOUR, TREND, SMOKE = 0, 1, 2
TREND_MEMORY_H = 20
GUSTS = 0.15  # how far smoke strays from a clean decay, as a share of itself
FEEDS = ((0.6, 1.0), (0.4, 0.2))  # the share of feeds, and their size beside the usual one
LONGEST_PLUME = 4  # in times between feeds
LONGEST_DIP_MS = 4 * HOUR_MS
TAILS = 30  # Student's degrees of freedom, for a surprise


class SmokeFilter(Stage):
    """A Kalman filter of (odour, trend, smoke).

    It compares three cases: no new fuel, a little, or a full load.
    Its settings are in the curve's unit and in hours: `usual` and `spread` of the odour, `wander` and `slope`
    as variances an hour, a tick's `noise`, and the smoke's `feed` size, `feeds_an_hour`, `decay_h`, and the
    level at which to `flag` it.
    """

    KEPT = ("mean", "covariance", "begun", "low_ms", "high_ms", "lowest")
    likelihood = 0.0  # of the last tick, as a logarithm. Training chooses the settings by it

    def __init__(self, spec: Table) -> None:
        self.spec = spec
        self.begin(spec["usual"])

    def begin(self, odour: float) -> None:
        spread, slope = self.spec["spread"], self.spec["slope"]
        self.mean = [odour, 0.0, 0.0]
        self.covariance = [[1.5 * spread * spread, 0.0, 0.0], [0.0, slope, 0.0], [0.0, 0.0, 0.0]]
        self.begun = False
        self.low_ms = self.high_ms = 0  # how long the level has been far under the odour, or over it
        self.lowest = odour  # of the level, while over

    def step(self, curve: Curve) -> "Curve | None":
        level, flag = curve.odour, self.spec["flag"]
        assert level is not None
        if curve.between_ticks:  # one row is noisier than a tick
            curve.smoke, curve.odour = level - self.mean[ODOUR] > 1.5 * flag, self.mean[ODOUR]
            return None
        hours = curve.age_ms / HOUR_MS if self.begun else 0
        self.advance(hours)
        self.watch(level, min(curve.age_ms, HOUR_MS))
        if not self.begun or curve.age_ms > self.spec["rhythm_ms"]:
            curve.unsettled_ms = self.spec["rhythm_ms"]
        if self.low_ms:
            curve.rough = True
        else:
            self.update(level, min(max(hours * self.spec["feeds_an_hour"], 0.01), 0.5) if self.begun else 0.5)
        curve.odour, curve.trend, curve.age_ms = self.mean[ODOUR], self.mean[TREND], 0
        curve.smoke = self.mean[SMOKE] > flag
        return curve

    def watch(self, level: float, step_ms: int) -> None:
        """A sudden dip is an open door or a stalled pump, and is ignored. A dip that lasts starts the
        filter again, and so does smoke that never clears."""
        above, flag = level - self.mean[ODOUR], self.spec["flag"]
        is_low = self.begun and above < -flag - 3 * sqrt(max(self.covariance[ODOUR][ODOUR], 0))
        self.low_ms = self.low_ms + max(step_ms, 1) if is_low else 0
        self.lowest = min(self.lowest, level) if self.high_ms else level
        self.high_ms = self.high_ms + step_ms if above > 2 * flag else 0
        if self.low_ms > LONGEST_DIP_MS:
            self.begin(level)
        elif self.high_ms > LONGEST_PLUME * self.spec["rhythm_ms"]:
            self.begin(self.lowest)

    def update(self, level: float, chance: float) -> None:
        """`chance` is that of a feed since the last tick."""
        feeds = [(chance * share, size * self.spec["feed"]) for share, size in FEEDS]
        self.merge([self.observe(level, prior, feed) for prior, feed in [(1 - chance, 0.0)] + feeds])
        (odour, trend, smoke), ties = self.mean, self.covariance[SMOKE]
        if smoke < 0 < ties[SMOKE]:
            odour, trend, smoke = [value - tie * smoke / ties[SMOKE] for value, tie in zip(self.mean, ties)]
        steepest = 3 * sqrt(self.spec["slope"])
        self.mean, self.begun = [odour, min(max(trend, -steepest), steepest), smoke], True

    def advance(self, hours: float) -> None:
        stays, lingers = exp(-hours / TREND_MEMORY_H), exp(-hours / self.spec["decay_h"])
        carried = TREND_MEMORY_H * (1 - stays)

        def moved(state: "list[float] | tuple[float, ...]") -> list[float]:
            return [state[ODOUR] + carried * state[TREND], stays * state[TREND], lingers * state[SMOKE]]

        covariance = [moved(column) for column in zip(*[moved(row) for row in self.covariance])]
        turning = self.spec["slope"] * (1 - stays * stays)
        covariance[ODOUR][ODOUR] += self.spec["wander"] * hours + turning * carried * hours / 3
        covariance[TREND][TREND] += turning
        covariance[SMOKE][SMOKE] += (GUSTS * self.mean[SMOKE]) ** 2 * (1 - lingers)
        self.mean, self.covariance = moved(self.mean), covariance

    def observe(self, level: float, prior: float, feed: float) -> tuple[float, Values, Values]:
        """The log odds of one case, and the mean and covariance that follow from it."""
        mean, covariance = list(self.mean), [list(row) for row in self.covariance]
        mean[SMOKE] += 0.8 * feed
        covariance[SMOKE][SMOKE] += 0.5 * feed * feed
        shared = [row[ODOUR] + row[SMOKE] for row in covariance]
        variance = max(shared[ODOUR] + shared[SMOKE], 0) + self.spec["noise"] ** 2
        surprise = level - mean[ODOUR] - mean[SMOKE]
        mean = [value + part * surprise / variance for value, part in zip(mean, shared)]
        covariance = [
            [c - a * b / variance for c, b in zip(row, shared)] for row, a in zip(covariance, shared)
        ]
        odds = log(prior / sqrt(variance)) - (TAILS + 1) / 2 * log(1 + surprise * surprise / variance / TAILS)
        if feed and mean[SMOKE] < self.mean[SMOKE]:
            odds -= 10  # no feed takes smoke away
        return odds, mean, covariance

    def merge(self, guesses: list[tuple[float, Values, Values]]) -> None:
        best = max(odds for odds, _, _ in guesses)
        total = sum(exp(odds - best) for odds, _, _ in guesses)
        self.likelihood = best + log(total)
        beliefs = [(exp(odds - best) / total, mean, covariance) for odds, mean, covariance in guesses]
        centre = [sum(share * mean[i] for share, mean, _ in beliefs) for i in range(3)]
        merged = [[0.0] * 3 for _ in range(3)]
        for i in range(3):
            for j in range(i + 1):  # mirrored, so that rounding cannot skew it
                merged[i][j] = merged[j][i] = sum(
                    share * (covariance[i][j] + (mean[i] - centre[i]) * (mean[j] - centre[j]))
                    for share, mean, covariance in beliefs
                )
        self.mean, self.covariance = centre, merged


STAGE = SmokeFilter
