"""Writing the model file that `enose.model.file` reads."""

import json
import struct
from collections.abc import Sequence
from hashlib import sha256

import numpy as np

from enose.errors import EnoseError
from enose.model.file import DIGEST_BYTES, MAGIC, PREFIX, PREFIX_BYTES, VERSION, Model
from enose.types import Table
from enose_host.data.recording import Array
from enose_host.training.job import Draft

ALIGN = 4  # a Cortex-M0+ faults on an unaligned float
DTYPES = ("i1", "u1", "i2", "u2", "f4")


def pack(draft: Draft, channels: Sequence[str], period_ms: int | None = None) -> Model:
    """The model as a node would load it; its `data` is the file."""
    arrays = bytearray()
    header = {
        "kind": draft.kind.name,
        "follows": draft.kind.follows,
        "outputs": draft.kind.outputs,
        "channels": list(channels),
        "labels": draft.labels,
        "period_ms": None if draft.any_period else period_ms,
        "needs_baseline": draft.needs_baseline,
        "exposure_rows": draft.exposure_rows,
        "clean_air": draft.clean_air,
        "stages": draft.stages,
        "vectors": draft.vectors,
        "about": np.frombuffer(_json(draft.about, None), np.uint8),
    }
    text = _json(header, arrays)
    text += b" " * (-len(text) % ALIGN)
    size = PREFIX_BYTES + len(text) + len(arrays) + DIGEST_BYTES
    body = b"".join([struct.pack(PREFIX, MAGIC, VERSION, size, len(text)), text, arrays])
    return Model(body + sha256(body).digest())


def stage_bytes(stages: list[Table]) -> int:
    """What these stages take in a model file. A method keeps this within its job's `budget_bytes`."""
    arrays = bytearray()
    return len(_json(stages, arrays)) + len(arrays)


def _json(value: object, arrays: bytearray | None) -> bytes:
    def encode(item: Array) -> object:
        return item.tolist() if arrays is None or item.ndim == 0 or not item.size else _store(item, arrays)

    return json.dumps(
        value, default=encode, separators=(",", ":"), allow_nan=False, ensure_ascii=False
    ).encode()


def _store(array: Array, arrays: bytearray) -> Table:
    if array.dtype.kind == "f":
        with np.errstate(over="ignore"):
            array = array.astype("<f4")
        if not np.isfinite(array).all():
            raise EnoseError("the fit gave values that float32 cannot hold: look for wild values in the data")
    dtype = array.dtype.str[1:]
    if dtype not in DTYPES or array.ndim > 2:
        raise TypeError(f"a model cannot hold an array of {array.dtype} and shape {array.shape}")
    place = [dtype, len(arrays), *array.shape]
    arrays += array.astype("<" + dtype).tobytes()
    arrays += bytes(-len(arrays) % ALIGN)
    return {"@": place}
