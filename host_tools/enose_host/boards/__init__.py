"""Reading a rig's TOML board file, checking it, and turning it into the dict that the firmware takes."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from enose.errors import EnoseError
from enose.sources import cycle
from enose.types import Table
from enose_host import shipped
from enose_host.boards import conflicts, devices, heater, pins, settings
from enose_host.boards.parts import PIN
from enose_host.boards.settings import REQUIRED, Fields, duration, flag, matching, one_of, section, size, text

if TYPE_CHECKING:
    from enose.model.file import Model

FORMAT = 1
MAX_EXTENDS = 8


def _broker(value: object, key: str) -> str:
    if "@" in str(value):  # the error must not show the value, which may hold a password
        raise EnoseError(f"{key} must not hold a login. Set mqtt.user, and ENOSE_MQTT_PASSWORD")
    url = re.fullmatch(r"mqtts?://(?:[\w.-]+|\[[\da-fA-F:.]+\])(?::(\d{1,5}))?/?", str(value))
    is_valid = url and 0 < int(url[1] or 1) < 2**16
    return settings.kind("mqtt://HOST:PORT or mqtts://HOST:PORT", lambda _: is_valid)(value, key)


OUTPUT = (section({"pin": PIN, "active_low": (flag, False)}), None)
CYCLE: Fields = {
    "mode": (one_of(*cycle.MODES), "cycle"),
    "baseline_ms": (duration(), "1min"),
    "sample_ms": (duration(), "2min"),
    "purge_ms": (duration(), "2min"),
    "rest_ms": (duration(), "0s"),
}
MQTT: Fields = {
    "broker": (_broker, None),
    "user": (text, None),
    "ca_file": (text, None),
    "discovery": (flag, True),
}
WIFI: Fields = {
    "ssid": (text, None),
    "country": (matching("[A-Z]{2}", 'two capitals, such as "GB"'), None),
    "ntp_host": (text, "pool.ntp.org"),
}
BOARD: Fields = {
    "format": (one_of(FORMAT), FORMAT),
    "node": (matching(r"(?a)\w[\w-]{0,47}", "a name of letters, digits, _ and -"), None),
    "platform": (one_of("linux", "micropython"), "linux"),
    "chip": (one_of(*pins.CHIPS, "other"), settings.OPTIONAL),
    "period_ms": (duration("10ms"), None),
    "warmup_ms": (duration(), "0s"),
    "memory": (section(dict.fromkeys(("heap_bytes", "flash_bytes", "model_bytes"), (size, REQUIRED))), None),
    "cycle": (section(CYCLE), {}),
    "outputs": (section({"valve": OUTPUT, "pump": OUTPUT}), {}),
    "buses": (settings.table, {}),
    "adcs": (settings.table, {}),
    "sensors": (settings.table, {}),
    "mqtt": (section(MQTT), {}),
    "outbox": (section({"max_bytes": (size, None)}), {}),
    "log": (section({"folder": (text, None), "keep_ms": (duration("1d"), "365d")}), {}),
    "wifi": (section(WIFI), {}),
}


def load(name_or_path: str | Path, changes: Table | None = None) -> Table:
    """Read and check a shipped board or a file. Defaults are filled in, and durations become ms."""
    found = read(name_or_path, changes)
    try:
        return check(found, shipped.find("board", name_or_path).stem)
    except EnoseError as error:
        is_option = (changes or {}).get(str(error).partition(" ")[0]) is not None  # the file is not at fault
        raise EnoseError(str(error) if is_option else f"{name_or_path}: {error}") from None


def read(name_or_path: str | Path, changes: Table | None = None) -> Table:
    """Read a board and merge it with those that it extends, without checking it.

    `changes` are a command's options: a key such as `mqtt.broker`, and its new text or None to leave it.
    """
    found = _read(shipped.find("board", name_or_path), MAX_EXTENDS)
    for key, value in (changes or {}).items():
        group, _, name = key.rpartition(".")
        if value is not None:
            (settings.table(found.setdefault(group, {}), group) if group else found)[name] = str(value)
    return found


def channels(config: Table) -> list[str]:
    return [name for spec in config["sensors"] for name in spec["channels"]]


def roles(config: Table) -> dict[str, str]:
    """Return the role of each channel that has a declared one. A sensor's supply is never a smell."""
    declared = {
        n: r for spec in config["sensors"] for n, r in zip(spec["channels"], spec["roles"], strict=True)
    }
    declared |= {name: "other" for spec in config["sensors"] for name in spec["needs"] if not declared[name]}
    return {name: role for name, role in declared.items() if role}


def check_fit(config: Table, model: "Model") -> None:
    """Refuse a model that cannot run on this board's sensors."""
    from enose.model import compatibility

    owner = f"the board {config['name']}"
    heater.check_profile(model.channels, channels(config), owner)
    compatibility.columns(model.channels, channels(config), owner)
    compatibility.check_period(model, config["period_ms"], owner)
    compatibility.check_cycle(model, config["cycle"], owner)


def check(found: Table, name: str) -> Table:
    """Check a board as TOML gives it, and return the firmware's config."""
    config = {"name": name, **settings.read(found, BOARD, "")}
    config["node"] = config["node"] or re.sub(r"(?a)[^\w-]+", "-", name).strip("-")[:48] or "enose"
    if config["platform"] == "micropython" and not config["memory"]:
        raise EnoseError("memory is missing: a MicroPython board needs its heap, flash and model sizes")
    config["outputs"] = {key: output for key, output in config["outputs"].items() if output}
    for group in ("buses", "adcs", "sensors"):
        for key in config[group]:
            settings.identifier(key, f"each key of {group}")
    config["buses"] = {k: devices.bus(entry, f"buses.{k}", config) for k, entry in config["buses"].items()}
    config["adcs"] = {k: devices.adc(entry, f"adcs.{k}", config) for k, entry in config["adcs"].items()}
    config["sensors"] = devices.sensors(config["sensors"], config)
    cycle.check(config["cycle"], config["period_ms"])
    conflicts.check(config)
    if config["platform"] == "micropython" and config.get("chip") in pins.CHIPS:
        pins.check(config, config["chip"])
    return config


def _read(path: Path, extends_left: int) -> Table:
    found = shipped.read_toml(path)
    _anchor_paths(found, path)
    if "extends" not in found:
        return found
    parent = text(found.pop("extends"), f"{path}: extends")
    if not extends_left:
        raise EnoseError(f"{path}: extends goes round in a circle, or more than {MAX_EXTENDS} files deep")
    beside = path.parent / parent
    base = _read(beside if beside.is_file() else shipped.find("board", parent), extends_left - 1)
    base.pop("node", None)  # two nodes with one name would disconnect each other from the broker
    return _merged(base, found)


def _anchor_paths(found: Table, path: Path) -> None:
    """Make a board file's paths relative to that file, and not to the working folder."""
    for group, key in (("mqtt", "ca_file"), ("log", "folder")):
        table = found.get(group)
        if isinstance(table, dict) and isinstance(table.get(key), str) and table[key]:
            table[key] = str(path.absolute().parent / os.path.expanduser(table[key]))


def _merged(base: Table, changes: Table) -> Table:
    """Tables merge key by key. `false` removes a table, and another driver or type replaces it."""
    merged = dict(base)
    for key, value in changes.items():
        old = base.get(key)
        if isinstance(old, dict) and value is False:
            del merged[key]
        elif isinstance(old, dict) and isinstance(value, dict) and not _other_part(old, value):
            merged[key] = _merged(old, value)
        else:
            merged[key] = value
    return merged


def _other_part(old: Table, new: Table) -> bool:
    return any(key in new and new[key] != old.get(key) for key in ("driver", "type"))
