"""A running node's readings as a source of rows, which is how to record with a MicroPython board."""

from enose.errors import EnoseError
from enose.ports.linux.clock import Clock
from enose.types import Row, Table
from enose_host import boards
from enose_host.remote.client import REPORTS, Remote

POLL_MS = 20
LATE_MS = 30_000  # a node sends its readings in batches


class RunningNode:
    """A row source that fails when the link does, because late prompts would give rows wrong labels."""

    def __init__(self, config: Table) -> None:
        if config["sensors"][0].get("scans"):
            raise EnoseError(
                "a node publishes only a summary of each scan: stop it, and record on its computer"
            )
        self.remote = remote = Remote(config, kinds=REPORTS)
        remote.find_node()
        self.clock, self.close = Clock(), remote.close
        self.boot, self.period_ms = (
            remote.status.get("boot"),
            remote.status.get("period_ms") or config["period_ms"],
        )
        self.channels = boards.channels(config)
        units = remote.status.get("units", {})
        if set(self.channels) != units.keys():  # which MicroPython sends in any order
            raise EnoseError(
                f"{remote.node} has other channels than {config['name']}: give its own board file"
            )
        self.units = {channel: str(units[channel]) for channel in self.channels}
        # A continuous node does not mark the ends of exposures, so the board's sample length is used.
        self.cut_ms = config["cycle"]["sample_ms"] if config["cycle"]["mode"] == "continuous" else None
        self.joined_ms = self.health().get("uptime_ms", 0)  # older readings are a backlog
        self.heard_ms = self.clock.uptime_ms()
        self.last: Table = {"seq": -1, "uptime_ms": 0, "phase": None}
        self.begun_ms: int | None = None  # the node's uptime at the first row of a whole cycle
        self.exposure_ended = False

    @property
    def phase(self) -> str:
        """The node's phase. Its health reports a new phase one period before its readings do."""
        newest = max(self.last, self.health(), key=lambda message: message.get("uptime_ms", 0))
        phase = newest.get("phase", "waiting")
        return phase if self.begun_ms is not None or phase == "warmup" else "waiting"

    def health(self) -> Table:
        return self.remote.health if self.remote.health.get("boot") == self.boot else {}

    def faults(self) -> dict[str, str]:
        return {channel: str(reason) for channel, reason in self.health().get("faults", {}).items()}

    def wait_ms(self) -> int:
        return 0 if self.remote.readings else POLL_MS

    def poll(self) -> Row | None:
        """Until a cycle begins, rows have the phase `waiting`."""
        if not self.remote.readings:
            self.check_link()
            return None
        reading = self.remote.readings.pop(0)
        old = reading["seq"] <= self.last["seq"] or reading["uptime_ms"] < self.joined_ms
        if old or reading["boot"] != self.boot:
            return None
        self.follow(reading)
        phase = "waiting" if self.begun_ms is None else reading["phase"]
        return [reading["values"].get(channel) for channel in self.channels], phase, reading["uptime_ms"]

    def follow(self, reading: Table) -> None:
        before, phase, at_ms = self.last["phase"], reading["phase"], reading["uptime_ms"]
        self.last, self.heard_ms = reading, self.clock.uptime_ms()
        # Start at a baseline, or at an exposure in a cycle that has no baseline.
        starts = before not in (None, phase, "baseline") and phase in ("baseline", "sample")
        if self.begun_ms is None and (starts or (self.cut_ms and phase == "sample")):
            self.begun_ms = at_ms
        if self.cut_ms and self.begun_ms is not None:
            self.exposure_ended = (at_ms - self.begun_ms + self.period_ms) % self.cut_ms < self.period_ms

    def check_link(self) -> None:
        node = self.remote.node
        if not self.remote.online or self.remote.status.get("boot") != self.boot:
            raise EnoseError(f"{node} has gone offline or restarted. Every row so far is saved")
        if self.clock.uptime_ms() - self.heard_ms > LATE_MS + self.period_ms:
            raise EnoseError(f"{node} sends no readings. Check that this login may read enose/{node}/reading")
        self.remote.poll()
