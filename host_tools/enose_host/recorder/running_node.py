"""A running node's readings as a source of rows, which is how to record with a MicroPython board."""

from typing import Any

from enose.errors import EnoseError
from enose_host import boards
from enose_host.remote.listener import POLL_MS, Listener

LATE_MS = 30_000  # a node sends its readings in batches


class RunningNode:
    """Stands in for a Rig. It stops when the link does: late prompts would put wrong labels on the rows."""

    def __init__(self, config: dict[str, Any]) -> None:
        if config["sensors"][0].get("scans"):
            raise EnoseError(
                "a node publishes only a summary of each scan: stop it, and record on its computer"
            )
        self.listener = listener = Listener(config)
        listener.find_node()
        self.clock, self.close = listener.clock, listener.close
        self.boot, self.period_ms = listener.status["boot"], listener.status["period_ms"]
        self.channels = boards.channels(config)
        if set(self.channels) != listener.status["units"].keys():  # which MicroPython sends in any order
            raise EnoseError(
                f"{listener.node} has other channels than {config['name']}: give its own board file"
            )
        self.units = {channel: str(listener.status["units"][channel]) for channel in self.channels}
        # A continuous node marks no ends, so its rows are cut to the board's length.
        self.cut_ms = config["cycle"]["sample_ms"] if config["cycle"]["mode"] == "continuous" else None
        self.joined_ms = self.health().get("uptime_ms", 0)  # what is older is a backlog
        self.heard_ms = self.clock.uptime_ms()
        self.last: dict[str, Any] = {"seq": -1, "uptime_ms": 0, "phase": None}
        self.begun_ms: int | None = None  # the node's uptime at the first row of a whole cycle
        self.exposure_ended = False

    @property
    def phase(self) -> str:
        """Health tells of a new phase at once, where the first reading in it takes a period."""
        newest = max(self.last, self.health(), key=lambda message: message.get("uptime_ms", 0))
        return newest["phase"] if self.begun_ms is not None or newest["phase"] == "warmup" else "waiting"

    def health(self) -> dict[str, Any]:
        return self.listener.health if self.listener.health.get("boot") == self.boot else {}

    def faults(self) -> dict[str, str]:
        return {channel: str(reason) for channel, reason in self.health().get("faults", {}).items()}

    def wait_ms(self) -> int:
        return 0 if self.listener.readings else POLL_MS

    def poll(self) -> tuple[list[Any], str, int] | None:
        """Until a cycle begins, rows have the phase `waiting`."""
        if not self.listener.readings:
            self.check_link()
            return None
        reading = self.listener.readings.pop(0)
        old = reading["seq"] <= self.last["seq"] or reading["uptime_ms"] < self.joined_ms
        if old or reading["boot"] != self.boot:
            return None
        self.follow(reading)
        phase = "waiting" if self.begun_ms is None else reading["phase"]
        return [reading["values"].get(channel) for channel in self.channels], phase, reading["uptime_ms"]

    def follow(self, reading: dict[str, Any]) -> None:
        before, phase, at_ms = self.last["phase"], reading["phase"], reading["uptime_ms"]
        self.last, self.heard_ms = reading, self.clock.uptime_ms()
        # An exposure whose baseline was missed is no start, but one that has none is.
        starts = before not in (None, phase, "baseline") and phase in ("baseline", "sample")
        if self.begun_ms is None and (starts or (self.cut_ms and phase == "sample")):
            self.begun_ms = at_ms
        if self.cut_ms and self.begun_ms is not None:
            self.exposure_ended = (at_ms - self.begun_ms + self.period_ms) % self.cut_ms < self.period_ms

    def check_link(self) -> None:
        status, node = self.listener.status, self.listener.node
        if status["state"] != "online" or status["boot"] != self.boot:
            raise EnoseError(f"{node} has gone offline or restarted. Every row so far is saved")
        if self.clock.uptime_ms() - self.heard_ms > LATE_MS + self.period_ms:
            raise EnoseError(f"{node} sends no readings. Check that this login may read enose/{node}/reading")
        self.listener.poll()
