"""The newest value of each of a node's channels and outputs, and how old it is."""

import math
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from enose.model.compatibility import channel_key
from enose.types import Table
from enose_host.monitor.histories import KnownNode
from enose_host.monitor.messages import Message, number
from enose_host.monitor.outputs import Output, Value


class Sample(NamedTuple):
    value: Value
    clock_ms: int
    record: Table
    exposures: int  # how many had ended


class Recent:
    """What was last heard from one node.

    Its clock runs with the monitor's, and jumps ahead when the node's uptime does. So a backlog that
    arrives in a second still covers hours, and a node with a wrong date is judged rightly.
    """

    def __init__(self, node: KnownNode) -> None:
        self.reading, self.results = node.reading, dict(node.models.results)
        self.newest, self.clock_ms, self.ahead_ms = node.reading, node.recorded_ms or 0, 0
        self.outputs: dict[str, Sample] = {}  # by key. A result without a value changes nothing
        self.channels: dict[str, Sample] = {}  # likewise, for those that were asked for
        self.counts: Counter[str] = Counter()  # of each output's values
        self.unanswered: dict[str, int] = {}  # by model: the clock at its first sample row with no result
        self.boot = self.announced = node.status.get("boot")  # the last that was heard, and the status's
        self.exposures = 0  # that have run to their end
        self.answered: dict[str, int] = {}  # by model: that count at its last result, or when it appeared
        self.sampled_ms = 0  # the clock at the newest sample row
        for result in node.models.running_results():
            self._note(node, result, self.clock_ms - _uptime_between(result, node.reading))

    def now(self, now_ms: int) -> int:
        return now_ms + self.ahead_ms

    def take(self, node: KnownNode, message: Message) -> bool:
        """Note a new record. Return False if it is older than what is known."""
        body, model = message.body, message.body.get("model", "")
        before = self.reading if message.kind == "reading" else self.results.get(model, {})
        if message.refilled or message.is_before(before):
            return False
        self.clock_ms = max(self.clock_ms + _uptime_between(self.newest, body), self.now(message.arrived_ms))
        self.ahead_ms = self.clock_ms - message.arrived_ms
        self._follow_status(node)
        self.boot = body.get("boot")
        if not message.is_before(self.newest):
            self.newest = body
        if message.kind == "result":
            self.results[model] = body
            self.unanswered.pop(model, None)
            self.answered[model] = self.exposures
            self._note(node, body, self.clock_ms)
        else:
            self._follow_cycle(node.models.running, body)
            self.reading = body
        return True

    def channel_names(self, wanted: Collection[str]) -> list[str]:
        """Return the newest reading's channels whose keys are `wanted`, and note their values."""
        values = self.reading.get("values", {})
        names = [name for name in values if channel_key(name) in wanted] if wanted else []
        for name in names:
            is_new = name not in self.channels or self.channels[name].record is not self.reading
            if is_new and not math.isnan(number(values[name])):
                self.channels[name] = Sample(values[name], self.clock_ms, self.reading, self.exposures)
        return names

    def of(self, node: KnownNode, output: Output) -> Sample | None:
        """Return an output's newest value, unless that is from before the node's last start."""
        self._follow_status(node)
        sample = self.outputs.get(output.key)
        return sample if sample and self.boot in (None, sample.record.get("boot", self.boot)) else None

    def _follow_cycle(self, models: list[str], reading: Table) -> None:
        phase = reading.get("phase", "sample")
        if phase == "sample":
            self.sampled_ms = self.clock_ms
            self.unanswered = {model: self.unanswered.get(model, self.clock_ms) for model in models}
        elif phase in ("purge", "baseline") and self.reading.get("phase") == "sample":
            self.answered = {model: self.answered.get(model, self.exposures) for model in models}
            self.exposures += self.reading.get("boot") == reading.get("boot")

    def _follow_status(self, node: KnownNode) -> None:
        if node.status.get("boot") != self.announced:
            self.boot = self.announced = node.status.get("boot")

    def _note(self, node: KnownNode, result: Table, clock_ms: int) -> None:
        for output in node.models.of(result).outputs:
            if (value := output.value(result)) is not None:
                self.outputs[output.key] = Sample(value, clock_ms, result, self.exposures)


def _uptime_between(earlier: Table, later: Table) -> int:
    step_ms = number(later.get("uptime_ms")) - number(earlier.get("uptime_ms"))
    return int(step_ms) if step_ms > 0 and earlier.get("boot") == later.get("boot") else 0
