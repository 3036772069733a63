"""Reading one sensor at its own rate, and retrying it with back-off when it fails."""

from enose.backoff import Backoff
from enose.sensors import Fault, Garbled, make_driver
from enose.sensors.channel import Channel
from enose.types import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.interfaces import SensorHost


class Watch:
    def __init__(self, spec: Table, rig: "SensorHost", due_ms: int) -> None:
        self.spec, self.rig, self.due_ms = spec, rig, due_ms
        self.driver = make_driver(spec, rig)
        self.channels = [Channel(name, unit, spec) for name, unit in zip(spec["channels"], spec["units"])]
        self.started = False
        self.heard_ms = self.retry_ms = 0
        self.backoff = Backoff()
        self.attempt(rig.clock.uptime_ms(), False)

    def poll(self, now_ms: int) -> None:
        """Read the sensor. Call it when `due_ms` has come."""
        every_ms = self.spec["every_ms"]
        self.due_ms += ((now_ms - self.due_ms) // every_ms + 1) * every_ms
        for name in self.spec["needs"]:
            if self.rig.latest.get(name) is None:
                self.heard_ms = now_ms
                self.fail("needs " + name + ", which is bad")
                break
        else:
            self.attempt(now_ms, True)
        for channel in self.channels:
            self.rig.latest[channel.name] = channel.value

    def attempt(self, now_ms: int, read: bool) -> None:
        """Start the driver if it is not started, and then read it if asked to. A failure starts a pause."""
        if not self.started and now_ms < self.retry_ms:
            return
        try:
            if not self.started:
                self.driver.start()
                self.started, self.heard_ms = True, now_ms
            if read:
                self.read(now_ms)
        except Fault as fault:
            self.back_off(str(fault), now_ms)
        except OSError as error:
            self.back_off(f"no answer from {self.spec['where']} ({error})", now_ms)

    def read(self, now_ms: int) -> None:
        try:
            rows = self.driver.read()
        except Garbled as fault:
            rows = []
            if not self.channels[0].count:  # otherwise the row already has good readings
                self.fail(str(fault))
        if rows:
            self.heard_ms = now_ms
            self.backoff.reset()
        elif self.driver.restarts_when_silent and now_ms - self.heard_ms >= self.spec["stale_after_ms"]:
            raise Fault(self.driver.trouble or "silence on " + self.spec["where"])
        for row in rows:
            raw = self.driver.raw or row
            for at in range(min(len(self.channels), len(row), len(raw))):  # `zip` would allocate
                channel, value = self.channels[at], row[at]
                if isinstance(value, str):
                    channel.fail(value)
                elif value is not None:
                    channel.add(value, raw[at], now_ms)

    def back_off(self, reason: str, now_ms: int) -> None:
        self.fail(reason)
        self.close()
        self.retry_ms = now_ms + self.backoff.failed()

    def fail(self, reason: str) -> None:
        for channel in self.channels:
            channel.fail(reason)

    def close(self) -> None:
        self.started = False
        try:
            self.driver.close()
        except (OSError, Fault):
            pass  # an unplugged device cannot be closed either
