"""Reading the model file, whose layout is in docs/formats.md."""

import io
import json
import struct
from binascii import hexlify
from hashlib import sha256

from enose.arrays import ULAB, Array, np
from enose.errors import EnoseError
from enose.model import MAX_FILE_BYTES
from enose.model.runner import Runner
from enose.model.stages import build
from enose.texts import interned
from enose.types import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

    from enose.model.clean_air import CleanAirTracker

MAGIC = b"ENOSEMDL"
VERSION = 2
PREFIX = "<8sIII"  # magic, version, file bytes, header bytes
PREFIX_BYTES = 20
DIGEST_BYTES = 32
CHUNK_BYTES = 1024
INTEGERS = {"i1": np.int8, "u1": np.uint8, "i2": np.int16, "u2": np.uint16}


class Model:
    """A checked model file. Given as bytes, it stays in `data`, and its arrays are views of that.

    From an open file, each array is read by itself. A board then keeps only those that the stages keep.
    """

    def __init__(self, source: "bytes | bytearray | BinaryIO", name: str = "the model") -> None:
        file: BinaryIO
        self.data: bytes | bytearray
        self.data, file = (
            (source, io.BytesIO(source)) if isinstance(source, (bytes, bytearray)) else (b"", source)
        )
        version, size, header_bytes = _check_prefix(file, name)
        self.id = hexlify(_checked_digest(file, size, name)[:6]).decode()
        file.seek(PREFIX_BYTES)
        try:
            header = json.loads(file.read(min(header_bytes, size)))
            _fill_arrays(header, file if ULAB else source, PREFIX_BYTES + header_bytes)
            if version == 1:
                from enose.model.upgrade import from_format_1

                from_format_1(header)
            self.kind: str = header["kind"]
            self.follows: str = header["follows"]
            self.outputs: list[Table] = header["outputs"]
            self.channels: list[str] = header["channels"]
            self.labels: list[str] = header["labels"]
            self.period_ms: int | None = header["period_ms"]
            self.needs_baseline: bool = header["needs_baseline"]
            self.exposure_rows: int = header.get("exposure_rows", 0)
            self.clean_air: Table | None = header.get("clean_air")
            self.stages: list[Table] = header["stages"]
            self.vectors: list[Table] = header["vectors"]
            self._about = header["about"]
        except (KeyError, TypeError, ValueError) as error:
            raise EnoseError(f"{name} is corrupt: its header is not valid ({error})")

    def about(self) -> Table:
        """Provenance. It stays unparsed text until asked for, which spares a board's heap."""
        return json.loads(self._about.tobytes())

    def runner(self) -> Runner:
        """A fresh chain of the model's stages."""
        stages = []
        for spec in self.stages:  # a comprehension, or a loop in the runner, takes more of a Pico's stack
            stages.append(build(spec))
        if self.follows == "log":
            from enose.model.log_runner import LogRunner

            return LogRunner(stages, self.labels)
        if self.follows != "exposures":
            raise EnoseError(f"the model follows '{self.follows}', which this enose cannot run: update it")
        from enose.model.exposure_runner import ExposureRunner

        return ExposureRunner(stages, self.labels, self.needs_baseline, self.channels)

    def live_runner(self) -> "Runner | CleanAirTracker":
        """The runner for rows that follow one another, as on a node."""
        runner = self.runner()
        if not self.clean_air:
            return runner
        from enose.model.clean_air import CleanAirTracker

        return CleanAirTracker(runner, self.clean_air)  # type: ignore[arg-type]


def load(path: str) -> Model:
    """Read and check a model file, holding it in memory once."""
    try:
        with open(path, "rb") as file:
            size = _check_prefix(file, path)[1]
            file.seek(0)
            return Model(file if ULAB else file.read(size), path)
    except OSError as error:
        raise EnoseError(f"cannot read the model {path}: {getattr(error, 'strerror', error)}")


def _check_prefix(file: "BinaryIO", name: str) -> tuple[int, int, int]:
    """Refuse a foreign, newer or cut file by its first bytes. Return (version, size, header bytes)."""
    prefix, size = file.read(PREFIX_BYTES), file.seek(0, 2)
    if prefix[:8] != MAGIC[: len(prefix)]:
        raise EnoseError(f"{name} is not an enose model file")
    if size < PREFIX_BYTES + DIGEST_BYTES:
        raise EnoseError(f"{name} is truncated: it has only {size} bytes")
    _, version, file_bytes, header_bytes = struct.unpack(PREFIX, prefix)
    if version > VERSION:
        raise EnoseError(f"{name} has the newer format {version}, and this enose reads {VERSION}: update it")
    if size < file_bytes:
        raise EnoseError(f"{name} is truncated: it has {size} of its {file_bytes} bytes")
    if size > file_bytes:
        raise EnoseError(f"{name} is corrupt: it has {size} bytes, not the {file_bytes} that it declares")
    if size > MAX_FILE_BYTES:
        raise EnoseError(f"{name} has {size} bytes, and the limit for a model is {MAX_FILE_BYTES}")
    return version, size, header_bytes


def _checked_digest(file: "BinaryIO", size: int, name: str) -> bytes:
    hasher = sha256()
    file.seek(0)
    for left in range(size - DIGEST_BYTES, 0, -CHUNK_BYTES):
        hasher.update(file.read(min(left, CHUNK_BYTES)))
    digest = hasher.digest()
    if digest != file.read(DIGEST_BYTES):
        raise EnoseError(f"{name} is corrupt: its checksum does not match. Copy or train it again")
    return digest


def _fill_arrays(header: Table, source: object, start: int) -> None:
    """Replace each {"@": [dtype, offset, shape...]} in the header by its array.

    It does not recurse, because a Pico has only 8 kB of stack.
    """
    waiting: list[Any] = [header]
    while waiting:
        parent = waiting.pop()
        is_table = isinstance(parent, dict)
        for key in list(parent) if is_table else range(len(parent)):
            value = parent.pop(key) if is_table else parent[key]
            if isinstance(value, dict) and "@" in value:
                where = value["@"]
                value = _array(source, where[0], start + where[1], where[2:])
            elif isinstance(value, (dict, list)):
                waiting.append(value)
            parent[interned(key) if is_table else key] = value  # type: ignore[arg-type]


def _array(source: "Any", dtype: str, offset: int, shape: list[int]) -> Array:
    """An array from part of a buffer, without a copy, or of an open file. `dtype` is i1, u1, i2, u2 or f4."""
    count = shape[0] * (shape[1] if len(shape) > 1 else 1)
    kind = INTEGERS.get(dtype) or (np.float if ULAB else "<f4")  # type: ignore[attr-defined]
    if hasattr(source, "seek"):
        source.seek(offset)
        flat = np.zeros(count, dtype=kind)
        if flat.itemsize == 8:  # a double-precision ulab has no float32, so there the values are widened
            flat = np.array(struct.unpack(f"<{count}f", source.read(4 * count)))
        elif source.readinto(flat) < count * flat.itemsize:
            raise ValueError("an array runs past the end")
    else:
        flat = np.frombuffer(source, dtype=kind, count=count, offset=offset)
    return flat.reshape(tuple(shape)) if len(shape) > 1 else flat
