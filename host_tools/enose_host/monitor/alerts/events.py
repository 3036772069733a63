"""Judging what a model says in words: a smell, a stage, and unusual air."""

from enose.types import Table
from enose_host.monitor.alerts.book import Book, Finding, Key
from enose_host.monitor.alerts.kinds import KINDS
from enose_host.monitor.alerts.rules import Rules
from enose_host.monitor.histories import KnownNode
from enose_host.monitor.outputs import CLASSIFIER_KEY, Output
from enose_host.wording import listed

CONCLUSIVE = ("decided", "unknown")


class Events:
    def __init__(self, book: Book, nodes: list[KnownNode]) -> None:
        self.book = book
        self.stages: dict[tuple[int, str], object] = {}  # the last steady label, by node and output
        self.changes: dict[tuple[int, str], tuple[object, int]] = {}  # another label, and since which count
        for node in nodes:
            for result in node.models.running_results():
                for output in node.models.of(result).outputs:
                    if output.type == "label" and (label := output.value(result)):
                        self.stages[node.id, output.key] = label

    def judge(
        self,
        node: KnownNode,
        rules: Rules,
        output: Output,
        result: Table,
        count: int,
        time_ms: int,
        is_late: bool,
    ) -> None:
        """Judge the output's result number `count`. A late one may raise an alert, but clears none."""
        if output.type == "label":
            if not is_late:
                self._stage(node, rules, output, output.value(result), count, time_ms)
            return
        if output.type == "verdict":
            kind, found = "smell", _smell(rules, output, result)
        elif output.type == "flag" and rules.follows(output):
            kind, found = "unusual", _unusual(result) if output.value(result) else {}
        else:
            return
        if found or not is_late:
            self.book.judge(node, Key(kind, output.key), found, count, time_ms)

    def _stage(
        self, node: KnownNode, rules: Rules, output: Output, label: object, count: int, time_ms: int
    ) -> None:
        place = (node.id, output.key)
        before = self.stages.setdefault(place, label)
        if self.changes.get(place, (None,))[0] != label:
            self.changes[place] = (label, count)
        if label != before and count - self.changes[place][1] >= KINDS["stage"].holds[0]:
            self.stages[place], key = label, Key("stage", output.key, str(label))
            for earlier in [other for other in self.book.of(node.id) if other[:2] == key[:2]]:
                self.book.end(node, earlier, time_ms, "passed")
            if rules.stages:
                finding = Finding(f"{output.title} changed from {before} to {label}", str(label))
                self.book.add(node, key, finding, time_ms)


def is_conclusive(output: Output, result: Table) -> bool:
    """Whether a result says something of this output, and so counts towards raising or clearing."""
    if output.type == "verdict":
        return result.get("status") in CONCLUSIVE and result.get("final") is not False
    return output.value(result) is not None


def _smell(rules: Rules, output: Output, result: Table) -> dict[str, Finding]:
    source = "" if output.key == CLASSIFIER_KEY else f" ({output.title})"
    if result["status"] == "unknown":
        is_wanted = rules.unknown and not result.get("clean")
        return {"": Finding(f"Smelled something unknown{source}")} if is_wanted else {}
    label = output.value(result)
    if isinstance(label, str) and label and rules.names(label):
        return {label: Finding(f"Smelled {label}{source}", label)}
    return {}


def _unusual(result: Table) -> dict[str, Finding]:
    score, channels = result.get("score"), result.get("channels")
    where = (
        f", most of all at {listed(map(str, channels), 3)}" if isinstance(channels, list) and channels else ""
    )
    if not isinstance(score, int | float):
        return {"": Finding(f"The air is unusual{where}")}
    return {"": Finding(f"The air is unusual{where}. Its score is {score:.3g}, where 1 is the limit", score)}
