"""The demo's nodes. Each is a real node on a thread. Its clock runs fast until it reaches the present."""

import threading
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from enose.interfaces import RowSource
from enose.model.file import Model
from enose.ports.linux.port import Port
from enose.sources.rig import open_source
from enose.types import Table
from enose_host import boards
from enose_host.boards import devices
from enose_host.demo import models
from enose_host.durations import DAY_MS
from enose_host.running import launch
from enose_host.running.replay import Replay
from enose_host.simulation import cure
from enose_host.simulation.air import Air
from enose_host.simulation.clock import SteppedClock
from enose_host.simulation.rig import SimulatedHardware

BARN: Table = cure.BARN_PI | {"period_s": 300}  # few rows, so that days pass in seconds
BARN_SPEED, BENCH_SPEED = 150, 20
BENCH_SMELLS = ("coffee", "lemon", "garlic", "vinegar", "wine")  # the model has never met garlic
BENCH_AHEAD_MS = 19 * 60_000


@dataclass(frozen=True)
class BarnPlan:
    name: str
    rig: int
    days_in: float
    failed: str | None = None  # a sensor that has just died
    shows_stage: bool = False
    fault: str | None = None  # of the crop; a second model then watches the air


BARNS = (
    BarnPlan("north-barn", 0, 6, shows_stage=True),
    BarnPlan("south-barn", 1, 4.3, failed="mq135", shows_stage=True),
    BarnPlan("old-barn", 2, 2.5, fault="rot"),
)


class CatchUpClock(SteppedClock):
    def __init__(self, ahead_ms: int, speed: float) -> None:
        super().__init__(speed, time.time_ns() // 10**6 - ahead_ms)
        self.ahead_ms = ahead_ms

    def sleep_ms(self, ms: int) -> None:
        if self.now_ms < self.ahead_ms and self.speed:
            self.started_s = time.monotonic() - (self.now_ms + ms) / 1000 / self.speed
        super().sleep_ms(ms)


class NamedPort(Port):
    """A port that puts the node's name before its messages, since several nodes share the terminal."""

    def __init__(self, name: str, folder: Path, clock: CatchUpClock) -> None:
        super().__init__(str(folder / "state" / name), {}, clock)
        self.name, self.store.lasting = name, False

    def say(self, text: str) -> None:
        super().say(f"{self.name} reports: {text}")


class DemoNode:
    """A running node. Use it in a `with`."""

    def __init__(
        self, config: Table, source: RowSource, clock: CatchUpClock, home: Path, trained: list[Model]
    ) -> None:
        self.name, self.clock = config["node"], clock
        port = NamedPort(self.name, home, self.clock)
        paths = [home / f"{self.name}-{model.kind}.enose" for model in trained]
        for path, model in zip(paths, trained, strict=True):
            path.write_bytes(model.data)
        self.node = launch.make_node(config, source, port, list(map(str, paths)))
        self.thread = threading.Thread(target=self.node.run, args=(self.clock.speed,), name=self.name)

    def __enter__(self) -> "DemoNode":
        self.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.node.stop()
        self.thread.join()


def bench(model: Model, broker: str, folder: Path) -> DemoNode:
    config = boards.load("ims-serial", {"node": "ims-bench", "mqtt.broker": broker})
    clock = CatchUpClock(BENCH_AHEAD_MS, BENCH_SPEED)
    hardware = SimulatedHardware(config, clock, air=Air(0, BENCH_SMELLS))
    return DemoNode(config, open_source(config, hardware, clock), clock, folder, [model])


def barn(plan: BarnPlan, broker: str, folder: Path) -> tuple[DemoNode, cure.Cure]:
    """Train a barn's node on other cures, and run it on a new one. Return the node and that cure."""
    config = boards.load("barn-pi", {"node": plan.name, "mqtt.broker": broker})
    earlier, present = (
        cure.simulate(plan.rig, 0, **BARN),
        cure.simulate(plan.rig, 1, fault=plan.fault, **BARN),
    )
    trained = [models.curve(earlier)]
    if plan.shows_stage:
        trained.append(
            models.stages([earlier, *(cure.simulate(plan.rig, number, **BARN) for number in (2, 3))])
        )
    if plan.fault:
        trained.append(models.normal(earlier))
    clock = CatchUpClock(round(plan.days_in * DAY_MS), BARN_SPEED)
    values = present.log.values.copy()
    if plan.failed:
        dead_from = (clock.ahead_ms - DAY_MS // 4) // (BARN["period_s"] * 1000)
        values[dead_from:, present.log.channels.index(plan.failed)] = np.nan
    source = Replay(replace(present.log, values=values), clock, config["period_ms"])
    units = devices.units(config["sensors"])
    source.units = {name: units[name] for name in source.channels}
    return DemoNode(config, source, clock, folder, trained), present
