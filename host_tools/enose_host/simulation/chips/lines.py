"""An ion-mobility spectrometer that sends a line in the board's format, each second or when polled."""

from math import exp

from enose.sensors.line_formats import checksum
from enose.types import Table
from enose_host.simulation.chips import Twin
from enose_host.simulation.random_source import RandomSource
from enose_host.simulation.smells import GASES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose_host.simulation.rig import SimulatedHardware

CLEAN_AIR = (85, 109, 93, 65, 37, 18, 7, -104, -129, -95, -45, -18, -6, -2)
LINE_MS = 1000
LAG_MS = 5000
BUFFER_BYTES = 4096


class Electrode:
    def __init__(self, index: int, day: int) -> None:
        made, drift = RandomSource("electrode", index), RandomSource("drift", index, day)
        clean = CLEAN_AIR[index % len(CLEAN_AIR)]
        reach = 4 + abs(clean) / 4
        self.clean = clean * drift.factor(0.02)
        self.gains = [made.normal(reach) * drift.factor(0.04) for _ in GASES]
        self.per_percent, self.per_degree = made.normal(reach / 150), made.normal(reach / 100)
        self.response = 0.0

    def current(self, shares: list[float], climate: tuple[float, ...], left: float) -> float:
        target = sum(gain * shares[index] for index, gain in enumerate(self.gains))
        self.response = target + (self.response - target) * left
        weather = self.per_degree * (climate[0] - 22) + self.per_percent * (climate[1] - 50)
        return self.clean + self.response + weather


class Chip(Twin):
    FAULTS: tuple[str, ...] = ("unplugged", "silent", "garbage", "crc", "stuck", "impossible")

    def __init__(self, spec: Table, rig: "SimulatedHardware") -> None:
        super().__init__(spec, rig)
        self.electrodes = [Electrode(index, rig.day) for index in range(len(spec["channels"]))]
        self.line_ms = min(LINE_MS, rig.config["period_ms"])
        self.at_ms = rig.clock.uptime_ms()

    def open(self) -> "Chip":
        self.plugged()
        self.sent_ms = self.rig.clock.uptime_ms()
        self.buffer = b"" if self.spec["poll"] else self.line()[1:]  # the first line is cut
        return self

    def plugged(self) -> None:
        if self.fault == "unplugged":
            raise OSError(5, "Input/output error")

    def write(self, data: bytes) -> None:
        self.plugged()
        if data == self.spec["poll"].encode():
            self.buffer += self.line()

    def read(self) -> bytes:
        self.plugged()
        due = 0 if self.spec["poll"] else max(self.rig.clock.uptime_ms() - self.sent_ms, 0) // self.line_ms
        self.sent_ms += due * self.line_ms
        while due and len(self.buffer) < BUFFER_BYTES and self.fault != "silent":
            self.buffer, due = self.buffer + self.line(), due - 1
        data, self.buffer = self.buffer, b""
        return data

    def line(self) -> bytes:
        if self.fault == "silent":
            return b""
        if self.fault == "garbage":  # as at the wrong baud rate
            return bytes(int(self.rig.noise.uniform(128, 256)) for _ in range(40)) + b"\n"
        values = self.unless_stuck(self.measure())
        if self.fault == "impossible":
            values[self.spec["wanted"][0]] = "nan"
        body = self.spec["separator"].join(values.get(name, "0") for name in self.spec["columns"]).encode()
        if self.spec["checksum"]:
            body += f"*{checksum(self.spec['checksum'], body) ^ (self.fault == 'crc'):02X}".encode()
        return body + b"\r\n"

    def measure(self) -> dict[str, str]:
        now_ms, gases, climate = self.rig.clock.uptime_ms(), self.rig.gases(), self.rig.climate()
        left, self.at_ms = exp((self.at_ms - now_ms) / LAG_MS), now_ms
        total = 2 + sum(gases)  # the gases compete for a fixed supply of charge
        shares = [gas / total for gas in gases]
        values = [e.current(shares, climate, left) + self.rig.noise.normal(0.15) for e in self.electrodes]
        return {name: f"{values[index]:.2f}" for index, name in enumerate(self.spec["wanted"])}
