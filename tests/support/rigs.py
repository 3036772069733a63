"""Simulated rigs, and boards made up on the spot."""

import tomllib
from itertools import islice

from enose.sources.rig import Rig
from enose_host import boards
from enose_host.simulation.clock import SteppedClock
from enose_host.simulation.recordings import rows
from enose_host.simulation.rig import SimulatedHardware


def board(text):
    return boards.check(tomllib.loads(text), "test")


def simulated(config, day=0, air=None, **changes):
    """A Rig on simulated chips. `config` may be a shipped board's name."""
    config = {**(boards.load(config) if isinstance(config, str) else config), **changes}
    clock = SteppedClock()
    return Rig(config, SimulatedHardware(config, clock, day, air), clock)


def take(rig, count):
    return list(islice(rows(rig), count))


def last_row(rig, count=1):
    return dict(zip(rig.channels, take(rig, count)[-1][0], strict=True))


def with_room(model_bytes):
    """A board with room for a model of this size, and ample heap. None is no board."""
    memory = {"model_bytes": model_bytes, "heap_bytes": 10**7}
    return model_bytes and boards.load("pico-w") | {"memory": memory}
