"""What `deploy` and `flash` put on a device: a board, changed by the command's options, and models."""

import re
import ssl
from dataclasses import dataclass
from pathlib import Path

from enose.errors import EnoseError
from enose.inference import MOST_MODELS
from enose.model.file import Model
from enose.types import Table
from enose_host import boards, model_files

CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")
MODEL_NAMES = ("model.enose", *(f"model-{number}.enose" for number in range(2, MOST_MODELS + 1)))


@dataclass
class Target:
    table: Table  # the board as TOML has it
    config: Table  # and as the firmware takes it
    models: list[Model]
    ca: bytes | None

    def misfit(self) -> str | None:
        """Why a model cannot run on this board's sensors, if one cannot."""
        try:
            for model in self.models:
                boards.check_fit(self.config, model)
        except EnoseError as error:
            return str(error)
        return None

    def model_files(self) -> dict[str, bytes]:
        """Each model's bytes, by its file's name on the device."""
        return {name: bytes(model.data) for name, model in zip(MODEL_NAMES, self.models, strict=False)}


def prepare(board: str, platform: str, models: list[str], changes: Table, offline: bool = False) -> Target:
    """`changes` maps a key such as `mqtt.broker` to its new value, or to None to leave it.

    `offline` removes the broker and its login.
    """
    table, config = boards.read(board, changes), boards.load(board, changes)
    if config["platform"] != platform:
        kind, other = ("MicroPython", "flash") if platform == "linux" else ("Linux", "deploy")
        raise EnoseError(f"{board} is a board for {kind}: use `enose {other}`")
    if offline:
        table.pop("mqtt", None)
        config["mqtt"] |= {"broker": None, "user": None, "ca_file": None}
    loaded = model_files.for_node(models)
    ca_file = config["mqtt"]["ca_file"]
    return Target(table, config, loaded, certificates(Path(ca_file)) if ca_file else None)


def certificates(path: Path) -> bytes:
    """Only the certificates, since a PEM file may also hold a private key."""
    found = b"".join(block + b"\n" for block in CERTIFICATE.findall(path.read_bytes()))
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=found.decode())
    except (ValueError, ssl.SSLError):
        raise EnoseError(f"{path} is not a certificate in PEM form") from None
    return found
