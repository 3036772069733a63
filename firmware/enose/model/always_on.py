"""Cutting an endless stream of sample rows into exposures, for a nose with no valve and no baseline."""

from enose.model.responses import STAYED, length, minus, withheld
from enose.types import Table, Values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.model.clean_air import CleanAirTracker

LEAD_ROWS = 12  # the most that are kept from before a change is sure
CALM_ROWS = 5  # of still air, before it is trusted as clean
STIR = 0.2  # of the least response: a change has begun
NOT_SEEN = "The model needs a baseline, and has not yet seen still air."


class AlwaysOn:
    """Judges windows of the trained length. A window in still air starts again when the air changes."""

    def __init__(self, tracker: "CleanAirTracker") -> None:
        self.tracker, self.least = tracker, tracker.spec["least"]
        self.calm_rows = CALM_ROWS if tracker.clean else 0
        self.lead: list[Values] = []  # the rows since the air was last still
        self.still: list[float] = []  # its level then
        self.peak = 0.0  # how far the level has moved, in a window that began with a change
        self.is_told = False

    def push(self, values: Values) -> "Table | None":
        tracker = self.tracker
        if not tracker.level:
            tracker.observe(values)
        tracker.clean = tracker.clean or tracker.level
        if not tracker.rows:
            self.still, self.lead, self.peak, self.is_told = tracker.level, [], 0.0, False
            tracker.begin(True)
        tracker.observe(values)
        self._follow_clean_air()
        moved = length(minus(tracker.level, self.still))
        result = tracker.feed(values) if self.peak else self._watch(values, moved)
        self.peak = self.peak and max(self.peak, moved)
        if tracker.rows >= tracker.spec["rows"] or moved < self.peak * STAYED * STAYED:
            return self.end()
        is_plain = self.peak and self.calm_rows >= CALM_ROWS and length(tracker.began_with) < self.least
        if result and is_plain and length(tracker.response()) > self.least:
            self.is_told = result["final"]
            return tracker.vetted(result)
        return None

    def end(self) -> "Table | None":
        tracker = self.tracker
        if not tracker.rows:
            return None
        result = tracker.conclude(tracker.result or tracker.runner.end())
        if result and self.calm_rows < CALM_ROWS:
            result.pop("clean", None)
            withheld(result, NOT_SEEN)
        return None if self.is_told else result

    def _watch(self, values: Values, moved: float) -> "Table | None":
        """Feed a row of a window in still air, or start the window again where the change began."""
        tracker = self.tracker
        self.lead = (self.lead if moved > STIR * self.least else [])[1 - LEAD_ROWS :] + [values]
        if moved < self.least:
            self.still = [old + (new - old) / LEAD_ROWS**2 for old, new in zip(self.still, tracker.level)]
            return tracker.feed(values)
        now, tracker.level, self.peak = tracker.level, self.still, moved
        tracker.begin(True)
        tracker.level = now
        for row in self.lead:
            tracker.feed(row)
        return None

    def _follow_clean_air(self) -> None:
        """Clean air drifts slowly. A move against the usual response shows that it was not yet clean."""
        tracker = self.tracker
        response = tracker.response()
        size = length(response)
        if size < self.least:
            self.calm_rows = min(self.calm_rows + (size < self.least / 2), CALM_ROWS)
            tracker.clean = [
                old + change / tracker.spec["rows"] for old, change in zip(tracker.clean, response)
            ]
        elif tracker.is_recovering():
            tracker.clean, tracker.rows = tracker.level, 0
