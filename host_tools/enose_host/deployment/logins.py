"""A node's secrets. They come from the environment, a prompt or a private file, and never from arguments."""

import getpass
import os
import secrets
import sys
from pathlib import Path
from typing import Any

from enose.errors import EnoseError
from enose.link.commands import LEAST_KEY_LENGTH
from enose_host.files import write_atomic

NAMES = ("mqtt_password", "wifi_password", "command_key")


def from_environment() -> dict[str, str]:
    found = {
        name: os.environ[f"ENOSE_{name.upper()}"] for name in NAMES if f"ENOSE_{name.upper()}" in os.environ
    }
    if 0 < len(found.get("command_key", "")) < LEAST_KEY_LENGTH:
        raise EnoseError(
            f"ENOSE_COMMAND_KEY is too easy to guess: it needs {LEAST_KEY_LENGTH} characters or more"
        )
    return found


def wanted(config: dict[str, Any]) -> dict[str, str]:
    """The passwords that a board needs, each with its description."""
    user, network = config["mqtt"]["user"], config["platform"] == "micropython" and config["wifi"]["ssid"]
    needs = {
        "mqtt_password": user and f"the broker's password for {user}",
        "wifi_password": network and f"the Wi-Fi password of {network}",
    }
    return {name: what for name, what in needs.items() if what}


def gather(config: dict[str, Any], kept: tuple[str, ...] = ()) -> dict[str, str]:
    """Return the secrets that an install needs. One that the device has `kept` is not asked for.

    The command key is made once for a node, and stored for `send`.
    """
    given = from_environment()
    found = {
        name: given[name] if name in given else _ask(name, what)
        for name, what in wanted(config).items()
        if name in given or name not in kept
    }
    key = command_key(config["node"]) or secrets.token_hex(16)
    write_atomic(key_file(config["node"]), key.encode() + b"\n", 0o600)
    return found | {"command_key": key}


def key_file(node: str) -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "enose", "keys", node)


def command_key(node: str) -> str | None:
    stored = key_file(node)
    return from_environment().get("command_key") or (stored.read_text().strip() if stored.is_file() else None)


def required_key(node: str) -> str:
    if not (key := command_key(node)):
        raise EnoseError(
            f"there is no command key for {node}. Set ENOSE_COMMAND_KEY, or copy "
            f"{key_file(node)} from the computer that deployed or flashed it"
        )
    return key


def secret(name: str, what: str, is_needed: bool = True) -> str | None:
    """Return a secret from the environment. If it is not there and `is_needed`, ask for it."""
    found = os.environ.get(f"ENOSE_{name.upper()}")
    return _ask(name, what) if found is None and is_needed else found


def _ask(name: str, what: str) -> str:
    if not sys.stdin.isatty():
        raise EnoseError(f"{what} is needed: set ENOSE_{name.upper()}")
    return getpass.getpass(f"Type {what}: ")
