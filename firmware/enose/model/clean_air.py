"""Keeping track of clean air, for a classifier that measures each exposure from it.

Without a valve, a smell may still be there during the next baseline, or there may be no baseline at all.
"""

from math import asinh, sinh

from enose.model.exposure_runner import ExposureRunner
from enose.model.responses import STAYED, cosine, length, minus, withheld
from enose.types import Table, Values

SMOOTHING = 0.4  # of the level, at each row
SAME = 0.9  # the cosine between two responses to one smell
OPPOSITE = -0.7  # the cosine with the usual response of a change that no smell makes
MOST_UNNAMED = 10  # results in a row. After that, the air that is there counts as clean.
SMELLY = 0.5  # of a usual response: clean air this far from the training's may hold a smell
BRIEF = 0.15  # of the trained length
TOO_BRIEF = "There is too little of the exposure to judge."
NOT_CLEAN = "The baseline air smells, or the sensors have drifted."
IS_CLEAN = "The air is clean."
FADING = "The last smell is still fading."


class CleanAirTracker:
    """Stands in for an ExposureRunner. `spec` is the model's `clean_air`: see docs/formats.md.

    A level is a row's signed logarithms times `weights`, so that a usual response has a length of 1.
    """

    def __init__(self, runner: ExposureRunner, spec: Table) -> None:
        self.runner, self.spec = runner, spec
        self.health, self.state, self.restore = runner.health, runner.state, runner.restore
        self.gains, self.weights, self.trained, self.direction, self.lingers = spec["table"].tolist()
        self.level: list[float] = []
        self.clean: list[float] = []
        self.last_smell: list[float] = []  # the response that the last exposure ended on, while it stays
        self.residue: list[float] = []  # what is left of the response that this exposure began with
        self.began_with: list[float] = []
        self.result: Table | None = None
        self.rows = self.unnamed = 0
        self.has_baseline = False
        self.windows: Values = []  # holds an AlwaysOn, once a sample has come with no baseline

    def push(self, values: Values, phase: str, uptime_ms: int) -> "Table | None":
        if phase != "sample":
            result = self.end()
            self.observe(values)
            self.runner.push(values, phase, uptime_ms)
            self.has_baseline = phase == "baseline" or self.has_baseline and phase != "rest"
            if self.windows or phase == "warmup":
                self.clean, self.windows = self.level, []
            return result
        if self.has_baseline and not self.rows:
            self.begin(self.has_stayed())
        elif not self.has_baseline:
            from enose.model.always_on import AlwaysOn

            self.windows = self.windows or [AlwaysOn(self)]
            return self.windows[0].push(values)
        self.observe(values)
        result = self.feed(values)
        return None if self.began_with else self.vetted(result)

    def end(self) -> "Table | None":
        if self.windows:
            return self.windows[0].end()
        if not self.rows:
            return None
        self.has_baseline = False
        is_told = self.result and not self.began_with
        result = self.conclude(self.result or self.runner.end())
        return None if is_told else result

    def take_whole(self, result: Table, rows: int, last: list[Values]) -> Table:
        """End an exposure that the runner has judged in one go, from its own baseline.

        It had this many `rows`, of which `last` are the last few.
        """
        self.begin(False)
        self.result = result if self.runner.head.done else None
        self.rows, self.has_baseline = rows, False
        for values in last:
            self.observe(values)
        return self.conclude(result) or result

    def observe(self, values: Values) -> None:
        """Follow the level. A missing value leaves its channel as it was."""
        share = SMOOTHING if self.level else 1
        self.level = [
            old if value is None else old + share * (asinh(value * gain) * weight - old)
            for value, old, gain, weight in zip(values, self.level or self.trained, self.gains, self.weights)
        ]
        if self.last_smell and not self.rows and length(self.response()) < STAYED * length(self.last_smell):
            self.last_smell = []

    def response(self) -> list[float]:
        return minus(self.level, self.clean)

    def has_stayed(self) -> bool:
        return bool(self.last_smell) and cosine(self.response(), self.last_smell) > SAME

    def is_recovering(self) -> bool:
        """Whether the sensors moved as no smell moves them. Then the air before was not clean."""
        return cosine(self.response(), self.direction) < OPPOSITE

    def begin(self, from_tracked_air: bool) -> None:
        """Start an exposure, from its own baseline or else from the clean air that was seen last."""
        self.result, self.rows = None, 0
        self.residue = self.began_with = self.response() if from_tracked_air else []
        if from_tracked_air:
            self.runner.start()
            clean = [
                sinh(one / weight) / gain for one, gain, weight in zip(self.clean, self.gains, self.weights)
            ]
            self.runner.push(clean, "baseline", 0)
        else:
            self.clean = self.level

    def feed(self, values: Values) -> "Table | None":
        """The residue is taken out as it would have faded, so the model sees a rise from clean air."""
        self.rows += 1
        if self.residue:
            self.residue = [one * stays for one, stays in zip(self.residue, self.lingers)]
            values = [
                None if value is None else sinh(asinh(value * gain) - left / weight) / gain
                for value, left, gain, weight in zip(values, self.residue, self.gains, self.weights)
            ]
        result = self.runner.push(values, "sample", 0)
        if result and result["final"]:
            self.result = result
        return result

    def conclude(self, result: "Table | None") -> "Table | None":
        """End an exposure whose final result this is. Note whether it ended on a smell."""
        response, before = self.response(), self.began_with
        is_smell, was_smell = length(response) > self.spec["least"], length(before) > self.spec["least"]
        if is_smell and was_smell and length(response) < STAYED * length(before):
            result = withheld(result, FADING) if cosine(response, before) > SAME else result
        if is_smell and self.is_recovering():
            is_smell = False
            result = result if result and result["label"] in self.spec["quiet"] else withheld(result, FADING)
        if self.rows < BRIEF * self.spec["rows"] and not self.result:
            result = withheld(result, TOO_BRIEF)
        label = result and result["label"]
        is_smell = is_smell and label not in self.spec["quiet"]
        self.unnamed = self.unnamed + 1 if is_smell and not label else 0
        result = self.vetted(result)
        if self.unnamed >= MOST_UNNAMED:  # it may be a step in the sensors, which will never go
            self.clean, self.unnamed, is_smell = self.level, 0, False
        self.last_smell, self.rows = response if is_smell else [], 0
        self.runner.start()
        return result

    def vetted(self, result: "Table | None") -> "Table | None":
        """Air that has not changed is no smell. It is clean, unless its baseline already smelt."""
        if not result:
            return None
        quiet, is_still = self.spec["quiet"], length(self.response()) < self.spec["least"]
        if result["label"] in quiet or (is_still and result.get("final", True)):
            change = minus(self.clean, self.trained)
            if length(change) > SMELLY and cosine(change, self.direction) > SAME:
                return withheld(result, NOT_CLEAN)
            if result["label"] not in quiet:
                found = [result["best"]] + [one for one in quiet if one != result["best"]] if quiet else []
                result.update(status="undecided" if quiet else "unknown", label=None, candidates=found)
                result.update(reason=IS_CLEAN, clean=True)
        return result
