"""What a log's columns, or the board that made it, state about the rig. Training guesses only the rest."""

from dataclasses import dataclass

import numpy as np

from enose.model.compatibility import channel_key
from enose.types import Table
from enose_host.data.names import words
from enose_host.data.recording import Recording

RESISTANCE = {"ohm", "ohms", "kohm", "kohms", "ω", "kω", "resistance"}
DIVIDER = {"v", "mv", "volt", "volts", "voltage"}  # across a load resistor
PROPORTIONAL = {"ppm", "ppb", "conductance"}
SUPPLY = {"supply", "vcc"}


@dataclass(frozen=True)
class StatedRig:
    units: tuple[str, ...] = ()  # the board's unit for each gas channel
    supply_v: float = 0  # 0 if it is not stated
    cycle_ms: int | None = None  # of the valve: 0 if there is none, and None if that is not stated


def stated(log: Recording, gases: list[str], board: Table | None) -> StatedRig:
    """`log` has all its columns. A board counts only if it has every gas channel, and so made the log."""
    sensors = board["sensors"] if board else []
    units = {
        channel_key(n): u for one in sensors for n, u in zip(one["channels"], one["units"], strict=False)
    }
    if not board or not all(channel_key(name) in units for name in gases):
        return StatedRig(supply_v=_logged_supply_v(log))
    cycle = board["cycle"]
    cycle_ms = sum(cycle[f"{phase}_ms"] for phase in ("baseline", "sample", "purge", "rest"))
    rails = [np.mean(one["limits"]) for one in sensors if one.get("limits") and one["name"] in SUPPLY]
    return StatedRig(
        tuple(units[channel_key(name)] for name in gases),
        _logged_supply_v(log) or float(next(iter(rails), 0)),
        cycle_ms if cycle["mode"] == "cycle" else 0,
    )


def _logged_supply_v(log: Recording) -> float:
    for name, values in zip(log.channels, log.values.T, strict=True):
        if SUPPLY & set(words(name)) and not np.isnan(values).all():
            return float(np.nanmedian(values)) / (1000 if "mv" in words(name) else 1)
    return 0


def direction(unit: str) -> int:
    """Return 1 if a name or a unit shows that its readings rise with gas, -1 if they fall, or else 0."""
    said = set(words(unit))
    return bool(said & (DIVIDER | PROPORTIONAL)) - bool(said & RESISTANCE)
