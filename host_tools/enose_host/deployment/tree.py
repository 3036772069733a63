"""The files of a MicroPython node: the firmware as portable bytecode, the board, and the models."""

import json
import time
from collections.abc import Iterable
from pathlib import Path

from enose.boot import CONFIG, FORMAT, SECRETS
from enose.errors import EnoseError
from enose.link.segment import BLOCK_BYTES
from enose_host.deployment import bytecode, drivers, resolution
from enose_host.deployment.target import MODEL_NAMES, Target

MAIN, CA, CODE = "main.py", "ca.pem", "lib/enose"
OWNED = (MAIN, CONFIG, SECRETS, CA, *MODEL_NAMES, CODE)
PROGRAM = b"from enose.boot import run\n\nrun()\n"
SPARE_BYTES = 24 * BLOCK_BYTES  # littlefs's folders, its copies on write, and the node's small state files
LEAST_OUTBOX_BYTES = 8 * BLOCK_BYTES


def build(target: Target) -> dict[str, bytes]:
    """Every file but the secrets, by its path on the board."""
    files = bytecode.build(drivers.unused(target.config)) | {MAIN: PROGRAM} | target.model_files()
    if target.ca:
        files[CA] = target.ca
    broker = target.config["wifi"]["ssid"] and target.config["mqtt"]["broker"]
    outbox_bytes = _outbox_bytes(target, files)
    config = target.config | {
        "format": FORMAT,
        "models": list(target.model_files()),
        "sensors": [{key: spec[key] for key in spec if key != "roles"} for spec in target.config["sensors"]],
        "flashed_unix_s": int(time.time()),
        "mqtt": target.config["mqtt"] | {"broker": broker, "ca_file": CA if target.ca else None},
        # What is never sent only wears the flash.
        "outbox": {"max_bytes": outbox_bytes if broker else 0, "bits": resolution.bits(target.config)},
    }
    return files | {CONFIG: json.dumps(config, separators=(",", ":"), ensure_ascii=False).encode()}


def write(files: dict[str, bytes], folder: Path) -> None:
    """Replaces an earlier tree, and nothing else."""
    taken = [name for name in OWNED if (folder / name).exists()]
    if taken and not (folder / CODE).is_dir():
        raise EnoseError(f"{folder} has a {taken[0]} of its own, so it was left alone: choose another folder")
    for name in set(taken) - {CODE, SECRETS}:
        (folder / name).unlink()
    for stale in (folder / CODE).rglob("*.mpy"):
        stale.unlink()
    for name in sorted(files, key=lambda name: (name == MAIN, not name.startswith(CODE))):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files[name])


def flash_bytes(sizes: Iterable[int]) -> int:
    """What files of these sizes take in littlefs, at most."""
    return sum(-(-size // (BLOCK_BYTES - 8)) * BLOCK_BYTES for size in sizes)


def update_sizes(target: Target) -> list[int]:
    """The sizes of the models that updates may add: one for each that runs, an earlier one and a new one."""
    largest = max([target.config["memory"]["model_bytes"], *(len(model.data) for model in target.models)])
    return [largest] * (max(len(target.models), 1) + 2)


def _outbox_bytes(target: Target, files: dict[str, bytes]) -> int:
    """The flash that the tree and model updates leave."""
    memory, wanted = target.config["memory"], target.config["outbox"]["max_bytes"]
    left = (
        memory["flash_bytes"] - flash_bytes([*map(len, files.values()), *update_sizes(target)]) - SPARE_BYTES
    )
    if left < (wanted or LEAST_OUTBOX_BYTES):
        raise EnoseError(
            f"this does not fit the flash of {target.config['name']}: the firmware and the model leave "
            f"{max(left, 0):,} bytes, and the outbox needs {wanted or LEAST_OUTBOX_BYTES:,}"
        )
    return wanted or left
