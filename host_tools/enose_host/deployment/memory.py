"""How much heap a node needs on a 32-bit board. The sizes are measured by benchmarks/heap.py."""

import struct
import tomllib
import tracemalloc
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from enose.arrays import multiplier
from enose.errors import EnoseError
from enose.model.file import PREFIX, Model
from enose.types import Table
from enose_host.deployment import drivers

NODE_BYTES = 68_600  # the code that every node loads, all names, and the room to catch up after an outage
CHANNEL_BYTES = 1_000
TLS_BYTES = 30_000  # mbedTLS's two record buffers take 20 kB; certificates and the handshake take the rest
BYTES_A_HEADER_BYTE = 2  # what a node keeps of a model's header, as objects
UPDATE_BYTES = 10_000  # a model that is sent later must find room in a fragmented heap
SIZES_FILE = Path(__file__).with_name("module_bytes.toml")
FOR_MODELS = ("enose.arrays", "enose.model", "enose.running_model")


def heap_bytes(models: Sequence[Model]) -> int:
    """What the models add to a node: their files, their working arrays, and their code, which they share."""
    modules: set[str] = set()
    held = working = 0
    for model in models:
        runner = model.runner()
        modules |= {type(part).__module__ for part in [runner, model.live_runner(), *runner.stages]}
        modules |= {"enose.running_model"}
        stage_bytes, decision_bytes = _working_bytes(model)
        held += (
            len(model.data) + BYTES_A_HEADER_BYTE * struct.unpack_from(PREFIX, model.data)[3] + stage_bytes
        )
        working = max(working, decision_bytes)  # one model decides at a time
    return held + working + _code_bytes(drivers.with_imports(modules))


def node_bytes(config: Table, models: Sequence[Model]) -> int:
    channels = sum(len(sensor["channels"]) for sensor in config["sensors"])
    secure = (config["mqtt"]["broker"] or "").startswith("mqtts:")
    sensor_bytes = CHANNEL_BYTES * channels + _code_bytes(drivers.used(config))
    return NODE_BYTES + sensor_bytes + (TLS_BYTES if secure else 0) + heap_bytes(models)


def is_optional(module: str) -> bool:
    """Whether only some nodes load a module, so that NODE_BYTES leaves it out."""
    return module.startswith(FOR_MODELS) or drivers.is_driver(module)


@cache
def module_bytes() -> dict[str, int]:
    return tomllib.loads(SIZES_FILE.read_text("utf-8"))


def check_fit(config: Table, models: Sequence[Model]) -> str:
    """Refuse a node that would run out of heap. Otherwise say how near it comes."""
    needed, heap = node_bytes(config, models), config["memory"]["heap_bytes"]
    summary = f"the node needs about {needed // 1000} kB of heap, and {config['name']} has {heap // 1000} kB"
    if needed > heap:
        smaller = f"Train with --board {config['name']}, or use" if len(models) == 1 else "Use"
        what = "the models" if len(models) > 1 else "the model" if models else "this"
        raise EnoseError(f"{what} will not fit: {summary}. {smaller} a board with more memory")
    if needed + UPDATE_BYTES > heap:
        summary += ". That may leave no room to send a model later: flash it instead"
    return f"note: {summary}"


def check_measured(config: Table, models: Sequence[Model], measured_bytes: int) -> str:
    """As `check_fit`, but for the heap that the board really has."""
    needed, summary = node_bytes(config, models), f"the board has {measured_bytes // 1000} kB of heap"
    if needed > measured_bytes:
        advice = "Use a smaller model, or a board with more memory. An ESP32-S3 needs quad PSRAM"
        raise EnoseError(f"{summary}, and this one needs about {needed // 1000} kB. {advice}")
    return f"note: {summary}"


def _code_bytes(modules: set[str]) -> int:
    """A module that is not measured yet, such as a new stage, counts as much as the largest."""
    sizes = module_bytes()
    return sum(sizes.get(module, max(sizes.values())) for module in modules if is_optional(module))


def _working_bytes(model: Model) -> tuple[int, int]:
    """Half of what the stages hold here, where numbers are twice as wide, and of what a decision adds."""
    model.runner().check(model.vectors)  # so that no import is counted
    tracemalloc.start()
    try:
        runner = model.runner()
        spared = sum(trace.size for trace in tracemalloc.take_snapshot().traces if _is_float_copy(trace))
        tracemalloc.reset_peak()
        held = tracemalloc.get_traced_memory()[0]
        runner.check(model.vectors)
        return (held - spared) // 2, (tracemalloc.get_traced_memory()[1] - held) // 2
    finally:
        tracemalloc.stop()


def _is_float_copy(trace: tracemalloc.Trace) -> bool:
    """Whether this is a float copy of a table of integers. ulab needs no such copy."""
    code, place = multiplier.__code__, trace.traceback[0]
    return place.filename == code.co_filename and place.lineno in {line for *_, line in code.co_lines()}
