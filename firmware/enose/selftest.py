"""`enose.selftest.run()`: whether the flashed models give the right answers here, and at what cost."""

import gc
import json
import os
import time

from enose.errors import EnoseError
from enose.types import Table


def run(*paths: str) -> None:
    """Replay the models' test vectors, and print one JSON line. It needs no sensors, network or secrets.

    With several models, the time and the heap are their sums.
    """
    threshold = gc.threshold()  # type: ignore[attr-defined]
    gc.threshold(-1)  # type: ignore[attr-defined]  # a stopped node's early collections would be timed too
    try:
        flashed = sorted(
            name for name in os.listdir() if name.startswith("model") and name.endswith(".enose")
        )
        report = _measure(list(paths) or flashed[-1:] + flashed[:-1] or ["model.enose"])
    except (EnoseError, ImportError, MemoryError) as error:
        why = "this MicroPython has no ulab" if isinstance(error, ImportError) else str(error)
        report = {"ok": False, "us_per_decision": None, "heap_bytes": None, "error": why}
    gc.threshold(threshold)  # type: ignore[attr-defined]
    print(json.dumps(report))


def _measure(paths: list[str]) -> Table:
    """`heap_bytes` is what the models hold when ready to run: their code, tables and working arrays."""
    before_bytes = _heap_bytes()
    from enose.model.file import load

    models = [load(path) for path in paths]
    runners = [model.runner() for model in models]
    heap_bytes, total_us = _heap_bytes() - before_bytes, 0
    for model in models:
        if not model.vectors:
            raise EnoseError(f"the model {model.id} has no test vectors")
        runner, took_us, count = runners.pop(0), 0, 0
        while not took_us:  # a coarse clock may not move during one round
            started = time.ticks_us()  # type: ignore[attr-defined]
            runner.check(model.vectors)
            took_us = time.ticks_diff(time.ticks_us(), started)  # type: ignore[attr-defined]
            count += len(model.vectors)
            runner = model.runner() if model.follows == "log" else runner
        total_us += -(-took_us // count)
    return {"ok": True, "us_per_decision": total_us, "heap_bytes": heap_bytes, "model": models[0].id}


def _heap_bytes() -> int:
    gc.collect()
    return gc.mem_alloc()  # type: ignore[attr-defined]
