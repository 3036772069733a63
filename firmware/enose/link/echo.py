"""Checking that the broker passes a node's messages on. It also acknowledges those that it discards.

The node publishes to its own `echo` topic, and subscribes to it. When an echo comes back, the records that
were acknowledged before it count as delivered. An echo from another boot shows a second node of this name.
"""

from enose.backoff import Backoff

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.link.outbox import Outbox

FIRST_MS, EVERY_MS, EVERY_RECORDS = 250, 10_000, 500
IDLE_MS = 60_000
# How long an echo may take after its acknowledgement. Once one has come, a busy broker gets more time.
WAIT_MS, BUSY_WAIT_MS, LONGEST_WAIT_MS = 2000, 8000, 60_000
MAX_MISSES = 3
TWIN_MS = 3 * IDLE_MS
HEAD = b'{"boot":"'


class Echo:
    def __init__(self, boot: str, outbox: "Outbox") -> None:
        self.boot, self.outbox = boot, outbox
        self.count = self.misses = self.twin_ms = 0
        self.twin = ""  # the boot of another node with this name
        self.reset()

    def reset(self) -> None:
        """Start again, for a new connection."""
        self.trusted = False  # the last echo came back
        self.backoff = Backoff(FIRST_MS, EVERY_MS)  # so that even a short connection confirms some records
        self.awaited, self.wait_ms = b"", WAIT_MS
        self.token: int | None = None  # the transport's, for the awaited echo
        self.sent_ms: int | None = None
        self.deadline_ms: int | None = None

    def unheard(self) -> bool:
        return self.misses >= MAX_MISSES

    def allows_records(self) -> bool:
        """An unheard node sends too, because the broker may only forbid it to read its echo."""
        return self.trusted or self.unheard() and not self.awaited

    def poll(self, now_ms: int, urgent: bool) -> bytes | None:
        """Return an echo to publish, if one is due. With `urgent`, any unconfirmed record makes it due."""
        if self.twin and now_ms - self.twin_ms > TWIN_MS:
            self.twin = ""
        if self.awaited:
            if self.deadline_ms is None or now_ms < self.deadline_ms:
                return None
            self.awaited, self.trusted = b"", False
            self.misses += 1
            if self.unheard():
                self.wait_ms = WAIT_MS
        waiting = self.outbox.unconfirmed
        if not self.trusted:
            pause_ms = EVERY_MS if self.unheard() else 0
        elif waiting:
            urgent = urgent or self.outbox.delivered < self.outbox.due <= self.outbox.acked  # saves a flush
            pause_ms = 0 if urgent or waiting >= EVERY_RECORDS else self.backoff.wait_ms
        else:
            pause_ms = IDLE_MS
        if self.sent_ms is not None and now_ms - self.sent_ms < pause_ms:
            return None
        self.count += 1
        self.backoff.failed()
        self.sent_ms, self.token, self.deadline_ms = now_ms, None, None
        self.covers = self.outbox.acked, waiting
        self.awaited = HEAD + ('%s","count":%d}' % (self.boot, self.count)).encode()
        return self.awaited

    def acknowledged(self, token: int, now_ms: int) -> None:
        if token == self.token:
            self.deadline_ms = now_ms + self.wait_ms

    def receive(self, payload: bytes, now_ms: int) -> bool:
        """Return True if the records that are not confirmed must be sent again."""
        boot = payload[len(HEAD) : 64].split(b'"')[0]
        if not payload.startswith(HEAD) or not all(32 < byte < 127 for byte in boot):
            return False
        if boot != self.boot.encode():
            if not self.twin and self.sent_ms is not None:
                self.sent_ms -= IDLE_MS  # answer at once, so that the other node learns of it too
            self.twin, self.twin_ms = boot.decode(), now_ms
            return False
        self.misses, self.wait_ms = 0, max(self.wait_ms, BUSY_WAIT_MS)
        if payload != self.awaited:  # an earlier echo, so the broker is only slow
            self.wait_ms = min(2 * self.wait_ms, LONGEST_WAIT_MS)
            return False
        doubted, self.trusted, self.awaited = not self.trusted, True, b""
        if not doubted:
            self.outbox.confirm(*self.covers)
        return doubted
