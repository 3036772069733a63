"""The cycle of baseline, sample, purge and rest: which phase it is, and when that ends."""

from enose.errors import EnoseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MODES = ("cycle", "continuous", "request")
DURATIONS = ("baseline_ms", "sample_ms", "purge_ms", "rest_ms")
LONGEST_MS = 7 * 86_400_000


def check(settings: "dict[str, Any]", period_ms: int) -> None:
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
    """Phases change between rows, so no row mixes two. Each end counts from the last, so no error adds up."""

    def __init__(self, config: "dict[str, Any]", now_ms: int) -> None:
        self.settings = dict(config["cycle"])
        self.period_ms = config["period_ms"]
        self.paused = self.asked = False
        self.dirty = False  # the chamber holds a sample that has not been purged
        self.phase = "warmup"
        self.ends_ms: int | None = now_ms + config["warmup_ms"]  # None: when asked
        self.advance(now_ms)

    def advance(self, now_ms: int) -> bool:
        """Call between rows. Says whether a phase has ended."""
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
            # A short stall is made up. After a long one the phase runs in full, lest a purge be skipped.
            on_time = now_ms - start_ms < max(self.period_ms, self.length_ms() // 4)
            self.ends_ms = (start_ms if on_time else now_ms) + self.length_ms()
        return True

    def following(self) -> str:
        mode = self.settings["mode"]
        if self.paused:
            return "rest"
        if mode == "continuous" or self.phase == "baseline":
            return "sample"
        if self.dirty:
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
            self.dirty = phase == "sample"

    def length_ms(self) -> int:
        return self.settings[self.phase + "_ms"]

    def sniff(self) -> None:
        """Take an exposure as soon as the chamber is clean. One that is about to start will do."""
        if self.paused:
            raise EnoseError("the cycle is paused: resume it first")
        self.asked = self.phase != "baseline"

    def pause(self) -> None:
        self.paused, self.asked = True, False
        if self.phase != "warmup":
            self.dirty = self.dirty or self.phase == "purge"
            self.phase, self.ends_ms = "rest", None

    def change(self, settings: "dict[str, Any]") -> None:
        """The phase under way keeps its length, except a rest."""
        check(settings, self.period_ms)
        if self.phase == "rest" and self.ends_ms is not None:
            self.ends_ms += settings.get("rest_ms", self.length_ms()) - self.length_ms()
            if settings.get("mode", "cycle") != "cycle":
                self.ends_ms = None
        self.settings.update(settings)
