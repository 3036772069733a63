"""The IonVision differential mobility spectrometer, through its HTTP API."""

import json

from enose.sensors import Fault, Sensor
from enose.sensors.dispersion import channel_names, parse, span
from enose.types import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator
    from typing import TypeAlias, TypeVar

    T = TypeVar("T")
    Steps: TypeAlias = Generator[int, None, T]  # yields the milliseconds to wait before it goes on

SCAN = "/api/currentScan"
POLL_MS = 1000
REPLY_MS = 20
RESULT_POLLS = 30  # a result lags the end of its scan
REFUSALS = {409: "is busy with another scan or task", 507: "has no room for results: delete some on it"}


class Driver(Sensor):
    # The deadline of our scan, and the ids of results that belong to other scans.
    # Both survive a break in the network, so that the scan is still collected afterwards.
    deadline_ms = 0
    earlier: list[object]

    def check(self) -> "Steps[None]":
        """Check that the instrument answers, without starting a scan."""
        yield from self._scanning()

    def scan(self) -> "Steps[list[list[float]]]":
        """Start a scan with the instrument's current preset, wait for its result, and return its rows."""
        if self.rig.clock.uptime_ms() >= self.deadline_ms:
            yield from self._start()
        result = yield from self._result()
        self.deadline_ms = 0
        if result is None:
            raise Fault("the scan left no result: was it stopped on the instrument?")
        return self._rows(result)

    def _start(self) -> "Steps[None]":
        self.earlier = [(yield from self._latest()).get("Id")]
        status, _ = yield from self._ask("POST", SCAN)
        if status != 201:
            raise Fault("the IonVision " + REFUSALS.get(status, f"refuses to scan (HTTP {status})"))
        self.deadline_ms = self.rig.clock.uptime_ms() + self.spec["timeout_ms"]

    def _result(self) -> "Steps[Table | None]":
        polls = idle = 0
        while idle < RESULT_POLLS:
            if self.rig.clock.uptime_ms() >= self.deadline_ms:
                raise Fault(f"the scan did not end within its timeout, {self.spec['timeout_ms'] // 1000} s")
            yield POLL_MS
            polls += 1
            # A result that appears while our scan still runs belongs to another scan.
            seen = [(yield from self._latest()).get("Id")] if polls % 20 == 5 else []
            if (yield from self._scanning()):
                self.earlier += seen
                idle = 0
                continue
            result = yield from self._latest()
            if result.get("Id") not in self.earlier:
                return result
            idle += 1
        return None

    def _ask(self, method: str, path: str) -> "Steps[tuple[int, bytes]]":
        self.bus.request(method, path)
        while (reply := self.bus.reply()) is None:
            yield REPLY_MS
        return reply

    def _get(self, path: str) -> "Steps[bytes | None]":
        status, body = yield from self._ask("GET", path)
        if status not in (200, 404):
            raise Fault(f"the IonVision answers GET {path} with HTTP {status}")
        return body if status == 200 else None

    def _scanning(self) -> "Steps[bool]":
        return (yield from self._get(SCAN)) is not None

    def _latest(self) -> "Steps[Table]":
        body = yield from self._get("/api/results/latest")
        try:
            return {} if body is None else dict(json.loads(body))
        except (ValueError, TypeError, RuntimeError):
            raise Fault(f"{self.spec['where']} sent a result that is not a JSON object")

    def _rows(self, result: Table) -> "list[list[float]]":
        name = "the scan " + str(result.get("Id"))[:40]
        ucv, rows = parse(result, name)
        if channel_names(ucv) != self.spec["channels"]:
            raise Fault(
                f"{name} has another grid than the board's: its compensation voltage has {span(ucv)}. "
                f"Change the instrument's preset, or sensors.{self.spec['name']}"
            )
        self.ucv = ucv
        return rows
