"""A simulated nose with no valve, in air whose smell a test sets."""

from dataclasses import replace

import numpy as np

from enose.sources.rig import Rig
from enose_host import boards
from enose_host.data.recording import Recording
from enose_host.simulation.air import Air
from enose_host.simulation.clock import SteppedClock
from enose_host.simulation.recordings import rows
from enose_host.simulation.rig import SimulatedHardware


class Room(Air):
    """The same air reaches the sensors whatever the valve does."""

    def present(self):
        pass

    def put(self, smell):
        self.smells = [smell]
        super().present()

    def clean(self, now_ms):
        return self.sample(now_ms)


def log_of(plan, day=5, board="pico-w", **cycle):
    """`plan` is a list of (smell, seconds). Returns the log, and the smell that was there at each row."""
    config = boards.load(board)
    config["cycle"] |= cycle
    clock, room = SteppedClock(), Room(day)
    rig = Rig(config, SimulatedHardware(config, clock, day, room), clock)
    stream, found, truth = (row for row in rows(rig) if row[1] != "warmup"), [], []
    for smell, seconds in plan:
        room.put(smell)
        found += [next(stream) for _ in range(seconds * 1000 // rig.period_ms)]
        truth += [smell] * (len(found) - len(truth))
    values, phase, _ = zip(*found, strict=True)
    log = Recording("room", tuple(rig.channels), np.array(values, float), phase=np.array(phase))
    return replace(log, phase=None) if cycle.get("mode") == "continuous" else log, truth


def heard(model, log, truth):
    """(row, the smell that was there, result) for each final result that a node gives."""
    runner, log = model.live_runner(), log.select(model.channels)
    phases = ["sample"] * len(truth) if log.phase is None else log.phase
    results = [
        runner.push(values, phase, 0) for values, phase in zip(log.values.tolist(), phases, strict=True)
    ]
    return [(at, truth[at - 1], one) for at, one in enumerate(results) if one and one["final"]]
