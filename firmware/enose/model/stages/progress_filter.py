"""Following a process through its ordered stages. The method is in docs/methods/stages.md."""

from binascii import a2b_base64, b2a_base64
from math import ceil, exp

from enose.arrays import Array, floats, np
from enose.model.stages import HOUR_MS, Stage
from enose.model.stages.tick_means import TickMeans
from enose.types import Table, Values

TINY = 1e-30  # float32 can hold this
ROOT = 8


class ProgressFilter(Stage):
    """A hidden Markov model of the place on a course, and of the pace along it.

    `course` has the usual scores at each place, one score in each row. A place lasts `place_ms` at pace 1,
    and `starts` has each stage's first place. `chances` is (places, paces). Each such pair has its own
    Kalman estimate of how far this run's scores lie from the course: those are the `offsets`.
    """

    KEPT = ("kept", "variances", "stage", "has_begun", "confidence", "left_ms", "failed_names")

    def __init__(self, spec: Table) -> None:
        self.course, self.starts, self.place_ms = spec["course"], spec["starts"], spec["place_ms"]
        self.paces, self.pace_chances = spec["paces"], spec["pace_chances"]
        self.spreads = spec["spreads"].tolist()  # the offsets' variances between runs
        self.wander, self.noise, self.tails = spec["wander"], spec["noise"], spec["tails"]
        self.trust, self.first_trust = spec["trust"], spec["first_trust"]
        self.from_start, self.pace_change = spec["from_start"], spec["pace_change"]
        self.is_mixed, self.is_timed = spec["mixed"], spec["timed"]
        self.places = self.course.shape[1]
        self.failed_names: list[str] = []
        self.begin()

    def begin(self) -> None:
        """Start a run. It is most likely at the first place, but it may be anywhere."""
        self.chances = np.ones((self.places, 1)) * self.pace_chances * ((1 - self.from_start) / self.places)
        self.chances[0] = self.chances[0] + self.pace_chances * self.from_start
        self.offsets = [np.zeros(self.chances.shape) for _ in self.spreads]
        self.variances = self.spreads
        self.stage, self.has_begun, self.left_ms = 0, False, 0.0
        self.confidence: float | None = None

    def step(self, tick: TickMeans) -> None:
        if tick.is_new_run:
            self.begin()
        self.failed_names = tick.failed_names
        self.follow(tick.scores, tick.step_ms, min(tick.step_ms or 1, tick.longest_ms))

    def follow(self, scores: "list[float] | None", step_ms: float, length_ms: float) -> None:
        """Take the scores of a tick of `length_ms`, which ended `step_ms` after the last one."""
        if self.has_begun:
            places = min(step_ms / self.place_ms, self.places)
            self._move(places)
            self._forget(places / self.places)
        self.confidence = None
        if scores is not None:
            length = length_ms / self.place_ms
            self._weigh(scores, self.noise / length, self.trust if self.has_begun else self.first_trust)
            self._decide(length)
            self.has_begun = True

    def _move(self, places: float) -> None:
        """Carry the chances and the offsets forward, by one place at most at a time."""
        turns = ceil(places * float(np.max(self.paces)) * 1.001)  # rounding must not leave a chance below 0
        for _ in range(turns):
            moving = self.chances[:-1] * (self.paces * (places / turns))
            self.chances[:-1] = self.chances[:-1] - moving
            self.chances[1:] = self.chances[1:] + moving
            moving /= self.chances[1:] + TINY
            for offset in self.offsets:
                offset[1:] = offset[1:] + (offset[:-1] - offset[1:]) * moving

    def _forget(self, share: float) -> None:
        """The pace may change, and the offsets wander."""
        change = 1 - exp(-self.pace_change * share)
        at_place = np.sum(self.chances, axis=1).reshape((self.places, 1))
        self.chances += (at_place * self.pace_chances - self.chances) * change
        variances = []
        for offset, variance, spread in zip(self.offsets, self.variances, self.spreads):
            kept = exp(-self.wander * share / 2 / spread)
            offset *= kept
            variances.append(spread + kept * kept * (variance - spread))
        self.variances = variances

    def _weigh(self, scores: list[float], noise: float, trust: float) -> None:
        """Weigh each pair by Student's t, so that one strange tick, such as smoke, counts for little.

        Mixed scores are strange together. Separate channels are weighed one by one, as one may jump alone.
        """
        misfit = np.ones(self.chances.shape)
        for index, offset in enumerate(self.offsets):
            variance = self.variances[index]
            error = (scores[index] - floats(self.course[index])).reshape((self.places, 1)) - offset
            offset += error * (variance / (variance + noise))
            error *= error
            error /= self.tails * (variance + noise)
            misfit += error if self.is_mixed else misfit * error
        self.variances = [variance * noise / (variance + noise) for variance in self.variances]
        together = len(scores) if self.is_mixed else 1
        self.chances *= (misfit / np.min(misfit)) ** (-trust * (self.tails + together) / 2)
        self.chances /= np.sum(self.chances)

    def _decide(self, ahead: float) -> None:
        """The answer stands until the next tick, so it looks `ahead` by that many places."""
        reached = [1.0]
        for start in self.starts[1:]:
            arriving = np.dot(self.chances[start - 1], np.minimum(self.paces * ahead, 1.0))
            reached.append(float(np.sum(self.chances[start:]) + arriving))
        self.stage = max(self.stage, sum(chance > 0.5 for chance in reached) - 1)
        self.confidence = reached[self.stage] - (reached + [0.0])[self.stage + 1]
        self.left_ms = 0.0 if self.stage == len(self.starts) - 1 else self._time_left_ms()

    def _time_left_ms(self) -> float:
        """Use only the places from the stage that is shown until the last one, so that the two agree."""
        first, last = self.starts[self.stage], self.starts[-1]
        chances = self.chances[first:last] + TINY
        chances /= np.sum(chances)
        places = np.dot(np.sum(chances, axis=1), floats(range(last - first, 0, -1))) - 0.5
        pace = exp(np.dot(np.sum(chances, axis=0), np.log(self.paces)))
        return float(places / pace * self.place_ms)

    def result(self, labels: list[str], withheld: str) -> Table:
        """A stage lasts, so it is also given between exposures."""
        if self.confidence is None:
            return {"stage": None, "confidence": None, "hours_left": None, "failed": self.failed_names}
        return {
            "stage": labels[self.stage],
            "confidence": round(min(max(self.confidence, 0.0), 1.0), 3),
            "hours_left": round(self.left_ms / HOUR_MS, 2) if self.is_timed else None,
            "failed": self.failed_names,
        }

    @property
    def kept(self) -> Values:
        """A board has no heap for the tables as lists of numbers. A root keeps small chances precise."""
        return [_packed(self.chances ** (1 / ROOT))] + [_packed(offset) for offset in self.offsets]

    @kept.setter
    def kept(self, kept: Values) -> None:
        tables = [_unpacked(unit, text).reshape(self.chances.shape) for unit, text in kept]
        self.chances, self.offsets = tables[0] ** ROOT, tables[1:]


def _packed(table: Array) -> Values:
    """Return a unit, and the table in that unit as 16-bit integers in base64."""
    unit = float(np.max(abs(table))) / 32_000 + TINY
    return [unit, b2a_base64(np.array(np.around(table / unit), dtype=np.int16).tobytes()).decode().strip()]


def _unpacked(unit: float, text: str) -> Array:
    return floats(np.frombuffer(a2b_base64(text.encode()), dtype=np.int16)) * unit


STAGE = ProgressFilter
