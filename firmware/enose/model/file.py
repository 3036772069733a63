"""Reading the model file, whose layout is in docs/formats.md."""

import json
import os
import struct
from binascii import hexlify
from hashlib import sha256

from enose.arrays import Array, view
from enose.errors import EnoseError
from enose.model.runner import Runner
from enose.types import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.model.clean_air import CleanAirTracker

MAGIC = b"ENOSEMDL"
VERSION = 2
PREFIX = "<8sIII"  # magic, version, file bytes, header bytes
PREFIX_BYTES = 20
DIGEST_BYTES = 32
MAX_FILE_BYTES = 256 * 1024 * 1024


class Model:
    """A checked model file. Its arrays are views of the one buffer that holds the file."""

    def __init__(self, data: "bytes | bytearray", name: str = "the model") -> None:
        version, header_bytes = _check_prefix(data, len(data), name)
        body = memoryview(data)[:-DIGEST_BYTES]
        digest = sha256(body).digest()
        if digest != data[-DIGEST_BYTES:]:
            raise EnoseError(f"{name} is corrupt: its checksum does not match. Copy or train it again")
        self.data = data
        self.id = hexlify(digest[:6]).decode()
        start = PREFIX_BYTES + header_bytes
        try:
            header = _with_arrays(json.loads(bytes(body[PREFIX_BYTES:start])), data, start)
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
        if self.follows == "log":
            from enose.model.log_runner import LogRunner

            return LogRunner(self.stages, self.labels)
        if self.follows != "exposures":
            raise EnoseError(f"the model follows '{self.follows}', which this enose cannot run: update it")
        from enose.model.exposure_runner import ExposureRunner

        return ExposureRunner(self.stages, self.labels, self.needs_baseline, self.channels)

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
            size = os.stat(path)[6]
            _check_prefix(file.read(PREFIX_BYTES), size, path)
            data = bytearray(size)
            file.seek(0)
            file.readinto(data)
    except OSError as error:
        raise EnoseError(f"cannot read the model {path}: {getattr(error, 'strerror', error)}")
    return Model(data, path)


def _check_prefix(data: "bytes | bytearray", size: int, name: str) -> tuple[int, int]:
    """Refuse a foreign, newer or cut file by its first bytes. Return (version, header bytes)."""
    if bytes(data[:8]) != MAGIC[: len(data)]:
        raise EnoseError(f"{name} is not an enose model file")
    if size < PREFIX_BYTES + DIGEST_BYTES:
        raise EnoseError(f"{name} is truncated: it has only {size} bytes")
    _, version, file_bytes, header_bytes = struct.unpack_from(PREFIX, data)
    if version > VERSION:
        raise EnoseError(f"{name} has the newer format {version}, and this enose reads {VERSION}: update it")
    if size < file_bytes:
        raise EnoseError(f"{name} is truncated: it has {size} of its {file_bytes} bytes")
    if size > file_bytes:
        raise EnoseError(f"{name} is corrupt: it has {size} bytes, not the {file_bytes} that it declares")
    if size > MAX_FILE_BYTES:
        raise EnoseError(f"{name} has {size} bytes, and the limit for a model is {MAX_FILE_BYTES}")
    return version, header_bytes


def _with_arrays(value: Array, data: "bytes | bytearray", start: int) -> Array:
    """Replace each {"@": [dtype, offset, shape...]} in the header by its array, in place."""
    if isinstance(value, dict):
        if "@" in value:
            where = value["@"]
            return view(data, where[0], start + where[1], where[2:])
        for key in value:
            value[key] = _with_arrays(value[key], data, start)
    elif isinstance(value, list):
        for index in range(len(value)):
            value[index] = _with_arrays(value[index], data, start)
    return value
