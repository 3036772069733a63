"""Whether fresh data is being checked against a node's rules, and if not, why."""

from collections.abc import Iterator

from enose.model.compatibility import channel_key
from enose.types import Table
from enose_host.durations import DAY_MS, HOUR_MS
from enose_host.monitor.alerts.recent import Recent
from enose_host.monitor.alerts.rules import Rules
from enose_host.monitor.histories import KnownNode
from enose_host.monitor.messages import number

SILENT_MS = 180_000  # three health messages
STALLED_MS = 30_000
STALE_MS = 2 * HOUR_MS  # a model may answer only once in a cycle
LEAST_BACKLOG = 10  # a few records are always on their way
# The kind `unwatched` is for a fault, and `waiting` for what is expected to pass.
Gap = tuple[str, str]


def three_periods_ms(status: Table, least_ms: int) -> float:
    period_ms = number(status.get("period_ms"))
    return max(least_ms, 3 * period_ms) if period_ms <= DAY_MS else least_ms


def quiet_limit_ms(status: Table) -> float:
    """Return how long a working node may be silent."""
    return three_periods_ms(status, SILENT_MS)


def gaps(node: KnownNode, rules: Rules, recent: Recent, now_ms: int, listening_ms: int) -> Iterator[Gap]:
    """Yield each reason why a node that is online is not watched."""
    if node.health.get("safe_mode"):
        yield "unwatched", "it is in safe mode after repeated crashes, so no model runs"
    elif lost := node.models.lost():
        reasons = [str(text) for text in node.health.get("problems", ()) if "model" in str(text)]
        yield "unwatched", reasons[0] if reasons else f"its {' and '.join(lost)} model no longer runs"
    if stale := _stale(node, recent, now_ms, listening_ms):
        yield stale
        return
    yield from _limits(node, rules, recent)
    yield from _models(node, rules, recent, now_ms)


def _stale(node: KnownNode, recent: Recent, now_ms: int, listening_ms: int) -> Gap | None:
    limit_ms, health, newest = quiet_limit_ms(node.status), node.health, recent.newest
    is_scanner = node.status.get("period_ms", 0) is None  # it sends nothing between scans
    if node.recorded_ms is None:
        return "waiting", "it has sent no reading yet"
    if now_ms - node.recorded_ms >= (STALE_MS if is_scanner else limit_ms):
        has_stopped = not is_scanner and listening_ms >= limit_ms
        return "unwatched" if has_stopped else "waiting", "it is online, but sends no readings"
    if number(health.get("backlog")) >= LEAST_BACKLOG:
        behind_ms = number(health.get("uptime_ms")) - number(newest.get("uptime_ms"))
        if behind_ms >= limit_ms or health.get("boot", newest.get("boot")) != newest.get("boot"):
            return "waiting", "it is still sending older records"
    return None


def _limits(node: KnownNode, rules: Rules, recent: Recent) -> Iterator[Gap]:
    names = recent.channel_names(rules.by_key)
    for name in names:
        if not (sample := recent.channels.get(name)) or sample.record is not recent.reading:
            is_brief = sample and recent.clock_ms - sample.clock_ms < three_periods_ms(
                node.status, STALLED_MS
            )
            is_early = recent.reading.get("phase") == "warmup"
            yield "waiting" if is_brief or is_early else "unwatched", f"{name} has a limit, but no value"
    if rules.by_key:
        names += [
            name
            for one in node.models.running_outputs()
            if rules.limit_on(one)
            for name in (one.key, one.name)
        ]
        # Until its first result, the outputs of a model that is not declared are unknown.
        may_come = "models" not in node.status and node.status.get("model") and not node.models.running
        for name in rules.by_key.keys() - set(map(channel_key, names)):
            yield (
                "waiting" if may_come else "unwatched",
                f"{name} has a limit, but the node does not measure it",
            )


def _models(node: KnownNode, rules: Rules, recent: Recent, now_ms: int) -> Iterator[Gap]:
    if node.health.get("paused") and node.models.running:
        yield "waiting", "it is paused"
    for model in node.models.running:
        result = recent.results.get(model, {})
        for output in filter(rules.follows, node.models.declaration(model).outputs):
            sample = recent.of(node, output)
            unanswered_ms = recent.sampled_ms - recent.unanswered.get(model, recent.sampled_ms)
            follows_log = result and "final" not in result  # so each sample row has a result
            if follows_log and unanswered_ms >= three_periods_ms(node.status, STALLED_MS):
                yield "unwatched", "its model has stopped giving results"
            elif not sample:
                yield "waiting", f"{output.title} has had no value since the node started"
            elif recent.now(now_ms) - sample.clock_ms >= STALE_MS:
                yield "waiting", f"{output.title} has had no value for hours"
