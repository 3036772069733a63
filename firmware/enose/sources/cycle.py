"""The cycle of baseline, sample, purge and rest: which phase it is, and when that ends."""

from enose.errors import EnoseError
from enose.types import Table

MODES = ("cycle", "continuous", "request")
DURATIONS = ("baseline_ms", "sample_ms", "purge_ms", "rest_ms")
LONGEST_MS = 7 * 86_400_000


def check(settings: Table, period_ms: int) -> None:
    if not isinstance(settings, dict):
        raise EnoseError("a cycle is a table of settings")
    for key, value in settings.items():
        if key == "mode":
            if value not in MODES:
                raise EnoseError(f"cycle.mode is {repr(value)}; it must be one of {', '.join(MODES)}")
        elif key not in DURATIONS:
            raise EnoseError(f"a cycle has no {repr(key)}; it has mode, {', '.join(DURATIONS)}")
        elif type(value) is not int or not (
            period_ms <= value <= LONGEST_MS or (value == 0 and key != "sample_ms")
        ):
            raise EnoseError(f"cycle.{key[:-3]} must last from one row ({period_ms / 1000:g} s) to 7 days")


class Cycle:
    """Times the phases. They change only between rows. Each end counts from the last, so none drifts."""

    def __init__(self, config: Table, now_ms: int) -> None:
        self.settings = dict(config["cycle"])
        self.period_ms = config["period_ms"]
        self.paused = self.asked = False
        self.needs_purge = False
        self.phase = "warmup"
        self.ends_ms: int | None = now_ms + config["warmup_ms"]  # None waits for a command
        self.advance(now_ms)

    def advance(self, now_ms: int) -> bool:
        """Go to the next phase if it is due, and return whether it was. Call it between rows."""
        waiting = self.phase == "rest" and not self.paused
        if waiting and (self.asked or self.ends_ms is None and self.settings["mode"] != "request"):
            self.ends_ms = now_ms
        if self.ends_ms is None or now_ms < self.ends_ms:
            return False
        start_ms = self.ends_ms
        self.enter(self.following())
        while self.phase != "rest" and not self.length_ms():
            self.enter(self.following())
        if self.phase == "rest" and (self.paused or self.settings["mode"] == "request"):
            self.ends_ms = None
        else:
            # Make up for a short delay. After a long one, run the whole phase so that no purge is skipped.
            on_time = now_ms - start_ms < max(self.period_ms, self.length_ms() // 4)
            self.ends_ms = (start_ms if on_time else now_ms) + self.length_ms()
        return True

    def following(self) -> str:
        mode = self.settings["mode"]
        if self.paused:
            return "rest"
        if mode == "continuous" or self.phase == "baseline":
            return "sample"
        if self.needs_purge:
            return "purge"
        if self.asked:
            return "baseline"
        rests = mode == "request" or self.phase == "purge" and self.settings["rest_ms"]
        return "rest" if rests else "baseline"

    def enter(self, phase: str) -> None:
        self.phase = phase
        if phase in ("baseline", "sample"):
            self.asked = False
        if phase in ("sample", "purge"):
            self.needs_purge = phase == "sample"

    def length_ms(self) -> int:
        return self.settings[self.phase + "_ms"]

    def sniff(self) -> None:
        """Take an exposure as soon as the chamber is clean. One that is about to start counts."""
        if self.paused:
            raise EnoseError("the cycle is paused: resume it first")
        self.asked = self.phase != "baseline"

    def pause(self) -> None:
        self.paused, self.asked = True, False
        if self.phase != "warmup":
            self.needs_purge = self.needs_purge or self.phase == "purge"
            self.phase, self.ends_ms = "rest", None

    def change(self, settings: Table) -> None:
        """Change settings. The current phase keeps its length, unless it is a rest."""
        check(settings, self.period_ms)
        if self.phase == "rest" and self.ends_ms is not None:
            self.ends_ms += settings.get("rest_ms", self.length_ms()) - self.length_ms()
            if settings.get("mode", "cycle") != "cycle":
                self.ends_ms = None
        self.settings.update(settings)
