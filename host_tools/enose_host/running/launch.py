"""Putting a node together on this computer: on its sensors, on simulated chips, or on a recording."""

import os
from pathlib import Path
from typing import Any

from enose.node import Node
from enose.ports.linux.port import Port
from enose.sources.rig import open_source
from enose_host import boards
from enose_host.durations import DAY_MS

WEEK_MS = 7 * DAY_MS
RECORD_BYTES, RESULT_BYTES = 21, 160  # a reading without its values; a result
LEAST_OUTBOX_BYTES, MOST_OUTBOX_BYTES = 64 * 10**6, 4 * 10**9


def usual_state(node: str) -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "enose", node)


def outbox_bytes(config: dict[str, Any], channels: int) -> int:
    """The board's setting, or else room for a week of readings, each with a result, and a quarter more."""
    week_bytes = WEEK_MS // config["period_ms"] * (RECORD_BYTES + 4 * channels + RESULT_BYTES) * 5 // 4
    return config["outbox"]["max_bytes"] or min(max(week_bytes, LEAST_OUTBOX_BYTES), MOST_OUTBOX_BYTES)


def rig_source(config: dict[str, Any], port: Port, model: str | None, simulate: bool) -> Any:
    """A user at a terminal is refused a model that does not fit. Under systemd, the node sets it aside."""
    labels = check_model(model, config).labels if model and not port.supervisor else []
    if simulate:
        from enose_host.simulation.air import SCHEDULE, Air
        from enose_host.simulation.rig import SimulatedHardware

        hardware: Any = SimulatedHardware(config, port.clock, air=Air(0, labels or SCHEDULE))
    else:
        from enose.ports.linux.hardware import Hardware

        hardware = Hardware(config)
    return open_source(config, hardware, port.clock)


def replayed_source(
    config: dict[str, Any], port: Port, model: str | None, path: Path, missing: list[float]
) -> Any:
    from enose_host import model_files
    from enose_host.data import quality, reader
    from enose_host.running.replay import Replay
    from enose_host.tasks.classifier import verdicts

    recording = used = reader.read(path, missing)
    period_ms, offsets_ms = config["period_ms"], None
    if model:
        loaded = model_files.load(model)
        used, period_ms = verdicts.for_model(recording, loaded), loaded.period_ms or period_ms
        if loaded.kind == "curve":  # it depends on the times, so they must be those of `predict`
            from enose_host.tasks.curve import elapsed_ms

            offsets_ms = elapsed_ms(recording, loaded.about()["row_ms"])
    for text in [*recording.notes, *quality.flaws([used])]:
        port.say(f"note: {path}: {text}")
    return Replay(recording, port.clock, period_ms, offsets_ms)


def check_model(name: str, config: dict[str, Any]) -> Any:
    from enose_host import model_files

    model = model_files.tested(name)
    boards.check_fit(config, model)
    return model


def make_node(
    config: dict[str, Any], source: Any, port: Port, model: str | None, stores: bool = True
) -> Node:
    log = None
    if config["log"]["folder"]:
        from enose_host.data.writer import RotatingLog

        simulated = port.clock is not port.real_clock
        log = RotatingLog(config["log"]["folder"], source.channels, config["log"]["keep_ms"], simulated)
    max_bytes = outbox_bytes(config, len(source.channels)) if stores else 0
    return Node(config | {"outbox": {"max_bytes": max_bytes}}, source, port, model, log)
