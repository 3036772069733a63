"""Deleting old records. This happens only with --keep, and never to cures or labelled stretches."""

from collections.abc import Iterator

from enose.errors import EnoseError
from enose_host.durations import HOUR_MS, format_ms
from enose_host.monitor import summaries
from enose_host.monitor.database import LAST_MS, Db, one, set_setting, setting
from enose_host.monitor.summaries import IN_HOUR

LEAST_MS = 24 * HOUR_MS
CURE_MS = 14 * 24 * HOUR_MS  # how long a cure lasts if it is given no end
MARGIN_MS = 24 * HOUR_MS  # before a labelled stretch, for its baseline
# An hour must be old by both the monitor's clock and the node's, so that a jump in one deletes nothing.
EXPIRED = f"""
    SELECT node, hour FROM nodes CROSS JOIN hours AS old ON node = id
    WHERE hour < (min(:now, (SELECT max(time_ms) FROM records WHERE node = id)) - :keep) / {HOUR_MS}
    AND (:first OR NOT stale AND stored_ms < :now - :keep)
    AND NOT EXISTS (
        SELECT 1 FROM marks WHERE node = old.node AND kind != 'note'
        AND from_ms - iif(kind = 'label', {MARGIN_MS}, 0) < (hour + 1) * {HOUR_MS}
        AND iif(kind = 'cure' AND to_ms = from_ms, from_ms + :cure, to_ms) >= hour * {HOUR_MS}
    )"""


def _expired(db: Db, keep_ms: int, now_ms: int, however_new: bool) -> list[tuple[int, int]]:
    names = {"now": now_ms, "keep": keep_ms, "cure": CURE_MS, "first": however_new}
    return db.execute(EXPIRED, names).fetchall()


def agree(db: Db, keep_ms: int | None, now_ms: int, confirmed: bool) -> None:
    """Set the age limit. A new or shorter limit that would delete records must be `confirmed`."""
    if keep_ms is not None and not LEAST_MS <= keep_ms <= LAST_MS:
        raise EnoseError("--keep must be a day or more, such as 90d")
    if keep_ms is not None and keep_ms < (setting(db, "keep_ms") or LAST_MS):
        hours = _expired(db, keep_ms, now_ms, True)
        if hours and not confirmed:
            raise EnoseError(
                f"--keep {format_ms(keep_ms)} would delete {sum(_count(db, *hour) for hour in hours):,} "
                "stored records. Export what you need, then add --delete-older"
            )
        for hour in hours:
            _delete(db, *hour)
    set_setting(db, "keep_ms", keep_ms)


def prune(db: Db, now_ms: int) -> Iterator[None]:
    """Delete one hour of one node at each step. A late backlog's age counts from its arrival."""
    keep_ms = setting(db, "keep_ms")
    for hour in _expired(db, keep_ms, now_ms, False) if keep_ms else []:
        _delete(db, *hour)
        yield


def _count(db: Db, node: int, hour: int) -> int:
    return one(db, f"SELECT count(*) FROM {IN_HOUR}", node, hour)


def _delete(db: Db, node: int, hour: int) -> None:
    db.execute(f"DELETE FROM {IN_HOUR}", (node, hour))
    summaries.forget(db, node, hour)
