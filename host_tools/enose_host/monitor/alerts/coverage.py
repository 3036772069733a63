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
MOST_EXPOSURES = 3  # that may end after a model's last result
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
        yield "unwatched", reasons[0] if reasons else f"its {lost[0]} model no longer runs"
    if stale := _stale(node, recent, now_ms, listening_ms):
        yield stale
        return
    if rules.by_key or rules.smells:
        yield from _channels(node, rules, recent)
        yield from _unmeasured(node, rules, recent)
    for model in node.models.running:
        yield from _model(node, model, rules, recent, now_ms)


def _stale(node: KnownNode, recent: Recent, now_ms: int, listening_ms: int) -> Gap | None:
    limit_ms = quiet_limit_ms(node.status)
    is_scanner = node.status.get("period_ms", 0) is None  # it sends nothing between scans
    if node.recorded_ms is None:
        return "waiting", "it has sent no reading yet"
    if now_ms - node.recorded_ms >= (STALE_MS if is_scanner else limit_ms):
        has_stopped = not is_scanner and listening_ms >= limit_ms
        return "unwatched" if has_stopped else "waiting", "it is online, but sends no readings"
    return ("waiting", "it is still sending older records") if is_behind(node, recent.newest) else None


def is_behind(node: KnownNode, record: Table) -> bool:
    """Whether a record is an old one from the node's backlog. A simulated clock may outrun any link."""
    health = node.health
    if node.origin or not number(health.get("backlog")) >= LEAST_BACKLOG:
        return False
    behind_ms = number(health.get("uptime_ms")) - number(record.get("uptime_ms"))
    return behind_ms >= quiet_limit_ms(node.status) or health.get("boot") not in (None, record.get("boot"))


def _channels(node: KnownNode, rules: Rules, recent: Recent) -> Iterator[Gap]:
    for name in recent.channel_names(rules.by_key):
        if not (sample := recent.channels.get(name)) or sample.record is not recent.reading:
            is_brief = sample and recent.clock_ms - sample.clock_ms < _stalled_ms(node)
            is_early = recent.reading.get("phase") == "warmup"
            yield "waiting" if is_brief or is_early else "unwatched", f"{name} has a limit, but no value"


def _unmeasured(node: KnownNode, rules: Rules, recent: Recent) -> Iterator[Gap]:
    outputs = node.models.running_outputs()
    names = [name for output in outputs if rules.limit_on(output) for name in (output.key, output.name)]
    measured = set(map(channel_key, names + recent.channel_names(rules.by_key)))
    # Until its first result, the outputs of a model that is not declared are unknown.
    may_come = "models" not in node.status and node.status.get("model") and not outputs
    kind = "waiting" if may_come else "unwatched"
    for name in rules.by_key.keys() - measured:
        yield kind, f"{name} has a limit, but the node does not measure it"
    if rules.smells and not any(output.type == "verdict" for output in outputs):
        yield kind, "smells are ticked, but no model names smells"


def _model(node: KnownNode, model: str, rules: Rules, recent: Recent, now_ms: int) -> Iterator[Gap]:
    result = recent.results.get(model, {})
    follows_log = result and "final" not in result  # so each sample row has a result
    unanswered_ms = recent.sampled_ms - recent.unanswered.get(model, recent.sampled_ms)
    exposures = recent.exposures - recent.answered.get(model, recent.exposures)
    if follows_log and unanswered_ms >= _stalled_ms(node) or exposures >= MOST_EXPOSURES:
        yield "unwatched", "its model has stopped giving results"
    if node.health.get("paused"):
        yield "waiting", "it is paused"
    for output in filter(rules.follows, node.models.declaration(model).outputs):
        if not (sample := recent.of(node, output)):
            yield "waiting", f"{output.title} has had no value since the node started"
        elif recent.exposures - sample.exposures > 1 or recent.now(now_ms) - sample.clock_ms >= STALE_MS:
            yield "waiting", f"{output.title} has had no new value"


def _stalled_ms(node: KnownNode) -> float:
    return three_periods_ms(node.status, STALLED_MS)
