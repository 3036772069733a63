"""How much heap a node needs on a 32-bit board. benchmarks/heap.py measures what these figures estimate."""

import ast
import struct
import tracemalloc
from collections.abc import Sequence

from enose.arrays import multiplier
from enose.errors import EnoseError
from enose.model.file import PREFIX, Model
from enose.types import Table
from enose_host.deployment import drivers

NODE_BYTES = 84_000  # the firmware with its commands, garbage between collections, and its largest message
CHANNEL_BYTES = 1_000
USUAL_DRIVER_NODES = 3300  # NODE_BYTES includes this much code of drivers
USABLE_SHARE = 0.85  # of a measured heap. The rest is for fragmentation
TLS_BYTES = 32_000  # mbedTLS's two record buffers take 20 kB; certificates and the handshake take the rest
BYTES_A_SYNTAX_NODE = 3  # loaded bytecode, with its functions and names
BYTES_A_HEADER_BYTE = 3.3  # the header as objects
SHARED_MODULES = {"enose.arrays", "enose.model.compatibility", "enose.model.file", "enose.running_model"}


def heap_bytes(models: Sequence[Model]) -> int:
    """What the models add to a node: their files, their working arrays, and their code, which they share."""
    modules: set[str] = set()
    total = 0.0
    for model in models:
        runner = model.runner()
        parts = [type(runner), type(model.live_runner()), *map(type, runner.stages)]
        modules |= {base.__module__ for part in parts for base in part.__mro__[:-1]} | SHARED_MODULES
        if model.clean_air:
            modules.add("enose.model.responses")
        total += len(model.data) + BYTES_A_HEADER_BYTE * struct.unpack_from(PREFIX, model.data)[3]
        total += _working_bytes(model)
    return round(total + BYTES_A_SYNTAX_NODE * sum(map(_syntax_nodes, modules)))


def node_bytes(config: Table, models: Sequence[Model]) -> int:
    channels = sum(len(sensor["channels"]) for sensor in config["sensors"])
    secure = (config["mqtt"]["broker"] or "").startswith("mqtts:")
    more_nodes = max(sum(map(_syntax_nodes, drivers.used(config))) - USUAL_DRIVER_NODES, 0)
    sensor_bytes = CHANNEL_BYTES * channels + BYTES_A_SYNTAX_NODE * more_nodes
    return NODE_BYTES + sensor_bytes + (TLS_BYTES if secure else 0) + heap_bytes(models)


def check_fit(config: Table, models: Sequence[Model]) -> str:
    """Refuse a node that would run out of heap. Otherwise say how near it comes."""
    needed, heap = node_bytes(config, models), config["memory"]["heap_bytes"]
    summary = f"the node needs about {needed // 1000} kB of heap, and {config['name']} has {heap // 1000} kB"
    if needed > heap:
        smaller = f"Train with --board {config['name']}, or use" if len(models) == 1 else "Use"
        what = "the models" if len(models) > 1 else "the model" if models else "this"
        raise EnoseError(f"{what} will not fit: {summary}. {smaller} a board with more memory")
    return f"note: {summary}"


def check_measured(config: Table, models: Sequence[Model], measured_bytes: int) -> str:
    """As `check_fit`, but for the heap that the board really has."""
    needed, usable = node_bytes(config, models), round(USABLE_SHARE * measured_bytes)
    summary = (
        f"the board has {measured_bytes // 1000} kB of heap, of which a node can use {usable // 1000} kB"
    )
    if needed > usable:
        advice = "Use a smaller model, or a board with more memory. An ESP32-S3 needs quad PSRAM"
        raise EnoseError(f"{summary}, and this one needs about {needed // 1000} kB. {advice}")
    return f"note: {summary}"


def _syntax_nodes(module: str) -> int:
    return sum(1 for _ in ast.walk(ast.parse(drivers.source(module).read_bytes())))


def _working_bytes(model: Model) -> int:
    """Half of what the stages hold and replaying a test vector adds here, where numbers are twice as wide."""
    model.runner().check(model.vectors)  # so that no import is counted
    tracemalloc.start()
    try:
        runner = model.runner()
        spared = sum(trace.size for trace in tracemalloc.take_snapshot().traces if _is_float_copy(trace))
        tracemalloc.reset_peak()
        runner.check(model.vectors)
        return (tracemalloc.get_traced_memory()[1] - spared) // 2
    finally:
        tracemalloc.stop()


def _is_float_copy(trace: tracemalloc.Trace) -> bool:
    """Whether this is a float copy of a table of integers. ulab needs no such copy."""
    code, place = multiplier.__code__, trace.traceback[0]
    return place.filename == code.co_filename and place.lineno in {line for *_, line in code.co_lines()}
