"""The kinds of trouble, from the gravest down."""

from typing import Literal, NamedTuple

from enose_host.durations import HOUR_MS


class Kind(NamedTuple):
    title: str
    level: Literal["urgent", "warning", "news"]
    # How long a condition must last to raise its alert, and be gone to clear it. The unit is
    # milliseconds, or for a kind that is judged by results, the results after the first.
    holds: tuple[int, int] = (0, 0)


KINDS = {
    "monitor": Kind("Not watched", "urgent", (15_000, 0)),
    "silent": Kind("Silent", "urgent"),
    "unwatched": Kind("Not watched", "urgent", (15_000, 15_000)),
    "limit": Kind("Past a limit", "urgent"),  # each limit has its own duration
    "odour": Kind("Past a limit", "urgent"),
    "unusual": Kind("Unusual air", "urgent", (0, 2)),
    "sensor": Kind("Sensor failed", "warning", (30_000, 120_000)),
    "waiting": Kind("Not watched", "warning", (2 * HOUR_MS, 0)),
    "clash": Kind("Name clash", "warning", (0, 60_000)),
    "missing": Kind("Records missing", "warning", (15_000, 30_000)),
    "problem": Kind("Check", "warning"),  # the node's own words, which raise no alert
    "calibration": Kind("Calibrate", "warning", (60_000, HOUR_MS)),
    "smell": Kind("Smell", "news", (0, 1)),
    "stage": Kind("New stage", "news", (2, 0)),
}
RANKS = {name: rank for rank, name in enumerate(KINDS)}
