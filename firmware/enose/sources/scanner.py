"""A rig whose one instrument gives a whole exposure at a time."""

from enose.backoff import Backoff
from enose.errors import EnoseError
from enose.sensors import make_driver
from enose.sensors.dispersion import SUMMARY_UNITS, summarise
from enose.sources.cycle import Cycle
from enose.types import Row, Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from enose.interfaces import Clock, Hardware


class Scanner:
    """A row source whose sample phase lasts one scan. All the scan's rows come at its end.

    An empty `rest` row follows each scan and each failure, and separates scans in a log.
    A node publishes `summary` instead of the rows.
    """

    finished = False
    summary_units = SUMMARY_UNITS

    def __init__(self, config: Table, hardware: "Hardware", clock: "Clock") -> None:
        self.config, self.hardware, self.clock = config, hardware, clock
        self.spec = spec = config["sensors"][0]
        self.period_ms: int = config["period_ms"]
        self.channels: list[str] = spec["channels"]
        self.units = dict(zip(spec["channels"], spec["units"]))
        self.latest: dict[str, float | None] = {}
        self.shared_buses: Table = {}
        self.conversions: list[object] = []
        self.summary: Table = dict.fromkeys(SUMMARY_UNITS)
        self.driver = make_driver(spec, self)
        self.due_ms = clock.uptime_ms()
        self.cycle = Cycle(config, self.due_ms)
        self.exposure_ended = False
        self.rows: list[Row] = []
        self.fault = ""
        self.backoff = Backoff()
        self.steps = self._work()

    @property
    def phase(self) -> str:
        return self.cycle.phase

    def poll(self) -> "Row | None":
        if not self.wait_ms() and not self.rows:
            wait_ms = next(self.steps)
            self.due_ms = self.clock.uptime_ms() + wait_ms
        row = self.rows.pop(0) if self.rows else None
        self.exposure_ended = len(self.rows) == 1
        return row

    def _work(self) -> "Iterator[int]":
        """Runs for ever, and yields each wait in milliseconds."""
        while True:
            try:
                self.driver.start()
                yield from self.driver.check()
                while True:
                    yield from self._exposure()
            except OSError as error:
                self.fault = f"no answer from {self.spec['where']} ({error})"
            except EnoseError as error:
                self.fault = str(error)
            self.hardware.switch("valve", False)
            self.driver.close()
            self._give([])
            yield self.backoff.failed()

    def _exposure(self) -> "Iterator[int]":
        while self.phase != "sample":
            self.fault = ""
            yield self.period_ms
            self.cycle.advance(self.clock.uptime_ms())
        self.hardware.switch("valve", True)
        rows = yield from self.driver.scan()
        self.hardware.switch("valve", False)
        self.fault = ""
        self.backoff.reset()
        self._give(rows)
        if self.phase == "sample":  # unless paused meanwhile
            self.cycle.ends_ms = now_ms = self.clock.uptime_ms()
            self.cycle.advance(now_ms)
        yield 0

    def _give(self, rows: "list[list[float]]") -> None:
        now_ms = self.clock.uptime_ms()
        self.summary = summarise(rows, self.driver.ucv) if rows else dict.fromkeys(SUMMARY_UNITS)
        self.rows = [(row, "sample", now_ms) for row in rows]
        self.rows.append(([None] * len(self.channels), "rest", now_ms))

    def wait_ms(self) -> int:
        return 0 if self.rows else max(self.due_ms - self.clock.uptime_ms(), 0)

    def faults(self) -> dict[str, str]:
        """Report a fault under the first channel only. A scan has hundreds, and they fail together."""
        return {self.channels[0]: self.fault} if self.fault else {}

    def sniff(self) -> None:
        self.cycle.sniff()

    def pause(self) -> None:
        """Start no more scans. One that is under way is still delivered."""
        self.cycle.pause()

    def resume(self) -> None:
        self.cycle.paused = False

    def set_cycle(self, settings: Table) -> None:
        self.cycle.change(settings)

    def close(self) -> None:
        self.hardware.close()
        self.driver.close()
