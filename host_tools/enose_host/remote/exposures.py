"""Getting one exposure from a running node: a new one, or the last one that it made."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from enose.errors import EnoseError
from enose.model.clean_air import CleanAirTracker, length
from enose.model.file import Model
from enose.types import Table
from enose_host.data.recording import Recording
from enose_host.remote.client import Remote

BASELINE_ROWS = 10  # that are taken before a smell, where the node has no baseline phase
LATE_S = 30  # a board sends its readings in batches
LOOK_BACK_MS = 1_800_000  # beyond one cycle
MAX_RECORDS = 50_000
PATIENCE = 5  # exposure lengths that a smell has to arrive in, where there is no valve


class NodeExposures:
    """`model` is the node's own. `prompt` is called with each phase as it begins.

    `is_smell` is false for clean air, which changes nothing in the readings.
    """

    def __init__(self, remote: Remote, model: Model, prompt: Callable[[str], None], is_smell: bool) -> None:
        self.remote, self.model, self.prompt, self.is_smell = remote, model, prompt, is_smell
        if not remote.status.get("period_ms"):
            raise EnoseError(f"{remote.node} publishes only a summary of each scan: use `enose calibrate`")
        reply = remote.ask("status")
        self.cycle, self.health, self.period_ms = reply["cycle"], reply["health"], remote.status["period_ms"]
        lengths = [self.cycle[phase + "_ms"] for phase in ("baseline", "purge", "rest")]
        self.has_phases = self.cycle["mode"] == "request" or self.cycle["mode"] == "cycle" and any(lengths)
        self.rows = model.clean_air["rows"] if model.clean_air else self.cycle["sample_ms"] // self.period_ms
        self.cycle_ms = sum(lengths) + self.cycle["sample_ms"]

    def new(self) -> Recording:
        """Ask for a sniff, and wait for it."""
        self.remote.ask("sniff")
        readings: list[Table] = []
        phase = ""
        while True:
            readings += self._more_readings()
            if exposure := self.latest(readings):
                self.prompt("purge")
                return exposure
            if (now := self._phase(readings)) != phase:
                self.prompt(phase := now)
            if self.has_phases and phase == "rest":
                self.remote.ask("sniff")  # the one that was starting has been missed
            if not self.has_phases and len(readings) > BASELINE_ROWS + PATIENCE * self.rows:
                raise EnoseError(f"the air at {self.remote.node} did not change. Bring the smell closer")

    def last(self) -> Recording:
        """The newest whole exposure among the records that the node still holds."""
        newest, models = self._more_readings()[-1], len(self.health.get("models", ()))
        count = min((self.cycle_ms + LOOK_BACK_MS) // self.period_ms * (1 + models), MAX_RECORDS)
        readings = self.remote.stored_readings(max(newest["seq"] - count, 0), newest["seq"])
        if not (exposure := self.latest(readings)):
            raise EnoseError(f"{self.remote.node} has made no whole exposure lately. Leave out --last")
        return exposure

    def _more_readings(self) -> list[Table]:
        remote, found = self.remote, list[Table]()
        while not found:
            if not remote.wait(lambda: remote.readings, LATE_S + self.period_ms / 1000):
                raise EnoseError(f"{remote.node} sends no readings. Check that this login may read them")
            if not remote.online or remote.status.get("boot") != self.health["boot"]:
                raise EnoseError(f"{remote.node} has gone offline or restarted, so nothing was changed")
            found = [one for one in remote.readings if self._is_new(one)]
            remote.readings.clear()
        return found

    def _is_new(self, reading: Table) -> bool:
        return bool(
            reading["boot"] == self.health["boot"] and reading["uptime_ms"] > self.health["uptime_ms"]
        )

    def _phase(self, readings: list[Table]) -> str:
        """What the person should do now. An exposure that was already under way is waited out."""
        if not self.has_phases:
            return "baseline" if self.model.clean_air and len(readings) < BASELINE_ROWS else "sample"
        phase: str = max(readings[-1], self.remote.health, key=lambda one: one.get("uptime_ms", 0))["phase"]
        has_begun = any(one["phase"] != "sample" for one in readings)
        return phase if phase in ("baseline", "rest") or phase == "sample" and has_begun else "waiting"

    def latest(self, readings: list[Table]) -> Recording | None:
        """Return the last whole exposure in some readings of one boot."""
        once = sorted({one["seq"]: one for one in readings if one["phase"] != "warmup"}.items())
        if not once:
            return None
        channels = tuple(self.remote.status["units"])
        values = np.array([[one["values"].get(name) for name in channels] for _, one in once], float)
        time_s = np.array([one["uptime_ms"] / 1000 for _, one in once])
        phase = np.array([one["phase"] for _, one in once])
        log = Recording(f"the exposure at {self.remote.node}", channels, values, time_s=time_s, phase=phase)
        return self._by_phase(log) if self.has_phases else self._by_change(log)

    def _by_phase(self, log: Recording) -> Recording | None:
        """Only an exposure with other rows on both sides is known to be whole."""
        others = np.flatnonzero(np.asarray(log.phase) != "sample")
        whole = log.take(slice(others[0], others[-1] + 1)).exposures() if len(others) else []
        usable = [one for one in whole if len(one.baseline) or not self.model.needs_baseline]
        return replace(usable[-1], source=log.source) if usable else None

    def _by_change(self, log: Recording) -> Recording | None:
        before = BASELINE_ROWS if self.model.clean_air else 0
        start = _last_onset(log, self.model) if before and self.is_smell else len(log.values) - self.rows
        if not before <= start <= len(log.values) - self.rows:
            return None
        phase = np.repeat(["baseline", "sample"], [before, self.rows])
        return replace(log.take(slice(start - before, start + self.rows)), phase=phase)


def _last_onset(log: Recording, model: Model) -> int:
    """The row at which clean air last gave way to a smell, as the node finds it, or -1."""
    tracker, onset = model.live_runner(), -1
    assert isinstance(tracker, CleanAirTracker)
    for count, row in enumerate(log.select(model.channels).values.tolist(), 1):
        tracker.push([None if value != value else value for value in row], "sample", 0)
        if tracker.rows and tracker.windows[0].peak and length(tracker.began_with) < tracker.spec["least"]:
            onset = count - tracker.rows
    return onset
