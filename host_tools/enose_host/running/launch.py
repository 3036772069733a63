"""Putting a node together on this computer: on its sensors, on simulated chips, or on a recording."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from enose.interfaces import RowSource
from enose.node import Node
from enose.ports.linux.port import Port
from enose.sources.rig import open_source
from enose.types import Table
from enose_host import boards
from enose_host.durations import DAY_MS

if TYPE_CHECKING:
    from enose.model.file import Model

WEEK_MS = 7 * DAY_MS
RECORD_BYTES, RESULT_BYTES = 21, 160  # a reading without its values; a result
LEAST_OUTBOX_BYTES, MOST_OUTBOX_BYTES = 64 * 10**6, 4 * 10**9


def usual_state(node: str) -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "enose", node)


def outbox_bytes(config: Table, channels: int) -> int:
    """The board's setting, or else room for a week of readings, each with a result, and a quarter more."""
    week_bytes = WEEK_MS // config["period_ms"] * (RECORD_BYTES + 4 * channels + RESULT_BYTES) * 5 // 4
    return config["outbox"]["max_bytes"] or min(max(week_bytes, LEAST_OUTBOX_BYTES), MOST_OUTBOX_BYTES)


def rig_source(config: Table, port: Port, paths: list[str], simulate: bool) -> RowSource:
    """A user at a terminal is refused a model that does not fit. Under systemd, the node sets it aside."""
    models = check_models(paths, config) if paths and not port.supervisor else []
    labels = list(dict.fromkeys(label for model in models for label in model.labels))
    if simulate:
        from enose_host.simulation.air import SCHEDULE, Air
        from enose_host.simulation.rig import SimulatedHardware

        hardware: Any = SimulatedHardware(config, port.clock, air=Air(0, labels or SCHEDULE))
    else:
        from enose.ports.linux.hardware import Hardware

        hardware = Hardware(config)
    return open_source(config, hardware, port.clock)


def replayed_source(config: Table, port: Port, paths: list[str], file: Path, reading: Table) -> RowSource:
    from enose_host import model_files
    from enose_host.data import prediction, reader, settings
    from enose_host.running.replay import Replay

    models, given = model_files.for_node(paths), settings.from_options(**reading)
    recording = reader.read(file, prediction.settings_for(models[0], given) if models else given)
    for model in models:
        prediction.check_fit(prediction.for_model(recording, model), model)
    for text in dict.fromkeys(prediction.remarks(recording, models)):
        port.say(f"note: {file}: {text}")
    period_ms = next((model.period_ms for model in models if model.period_ms), config["period_ms"])
    # A model that follows a log depends on the times, so they must be those that `predict` uses.
    row_ms = next((model.about()["row_ms"] for model in models if model.follows == "log"), None)
    return Replay(
        recording, port.clock, period_ms, prediction.elapsed_ms(recording, row_ms) if row_ms else None
    )


def check_models(names: list[str], config: Table) -> list["Model"]:
    from enose_host import model_files

    models = model_files.for_node(names)
    for model in models:
        boards.check_fit(config, model)
    return models


def make_node(config: Table, source: RowSource, port: Port, paths: list[str], stores: bool = True) -> Node:
    """Put a node together. On a simulated clock, its records are marked with `origin`, or as simulated."""
    log, simulated = None, port.clock is not port.real_clock
    if config["log"]["folder"]:
        from enose_host.data import declared_roles
        from enose_host.data.writer import RotatingLog

        with suppress(OSError):  # the node reports a log that it cannot write
            declared_roles.save(Path(config["log"]["folder"]), source.channels, boards.roles(config))
        log = RotatingLog(config["log"]["folder"], source.channels, config["log"]["keep_ms"], simulated)
    max_bytes = outbox_bytes(config, len(source.channels)) if stores else 0
    origin = config.get("origin", "simulated" if simulated else "")
    return Node(config | {"outbox": {"max_bytes": max_bytes}, "origin": origin}, source, port, paths, log)
