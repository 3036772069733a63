"""The files that a Pi needs to run a node."""

import json
import re
from pathlib import Path

from enose.errors import EnoseError
from enose.types import Table
from enose_host.deployment import wheel
from enose_host.deployment.target import Target

HERE = Path(__file__).parent
GROUPS = ("dialout", "gpio", "i2c", "spi")
TRIAL_S = 10  # how long a new node must run before the earlier one is given up


def checked_root(given: str) -> str:
    """Return the folder that stands in for /, or "". It goes into shell commands, so it must be plain."""
    root = given.rstrip("/")
    if root and not re.fullmatch(r"(?a)(/[\w.+-]+)+", root):
        raise EnoseError(f"--root must be a full path of letters, digits and _.+-, not '{root}'")
    return root


def plan(target: Target, root: str, simulate: bool) -> dict[str, bytes]:
    """Everything but the wheel and the secrets. `root` is from `checked_root`."""
    board = re.sub(r"(?a)[^\w-]", "-", target.config["name"]) + ".toml"
    files = {f"etc/{board}": _board_file(target, root).encode()}
    files |= {f"etc/{name}": data for name, data in target.model_files().items()}
    if target.ca:
        files["etc/ca.pem"] = target.ca
    texts = {
        "enose.service": _service(target, root, board, simulate),
        "enose.conf": 'u enose - "enose node" /var/lib/enose\n' + "".join(f"m enose {g}\n" for g in GROUPS),
        "install.sh": _script(target.config, root, board, simulate),
    }
    return files | {name: text.encode() for name, text in texts.items()}


def _service(target: Target, root: str, board: str, simulate: bool) -> str:
    arguments = [f"{root}/etc/enose/{board}", "--state", f"{root}/var/lib/enose"]
    for name in target.model_files():
        arguments += ["--model", f"{root}/etc/enose/{name}"]
    if simulate:
        arguments.append("--simulate")
    template = (HERE / "enose.service").read_text()
    return template.format(
        node=target.config["node"],
        root=root,
        arguments=" ".join(arguments),
        stopped=arguments[0] if target.config["outputs"] and not simulate else "",
    )


def _script(config: Table, root: str, board: str, simulate: bool) -> str:
    buses = set() if simulate else {bus["type"] for bus in config["buses"].values()}
    settings = {
        "root": root,
        "start": "" if root else "yes",
        "trial_s": TRIAL_S,
        "wheel": wheel.NAME,
        "extra": "[pi]" if (config["outputs"] and not simulate) or "spi" in buses else "",
        "interfaces": " ".join(sorted(buses & {"i2c", "spi", "onewire"})),
        "pins": f"{root}/etc/enose/{board}"
        if config["outputs"] and not simulate
        else "",  # the board to prove
    }
    variables = "".join(f"{key}='{value}'\n" for key, value in settings.items())
    return variables + (HERE / "install.sh").read_text()


def _board_file(target: Target, root: str) -> str:
    """The board with what it extends merged in, and with paths that exist on the Pi."""
    table = target.table | {"node": target.config["node"]}
    if target.ca:
        table["mqtt"] = table["mqtt"] | {"ca_file": "ca.pem"}
    if target.config["log"]["folder"]:
        table["log"] = table["log"] | {"folder": f"{root}/var/lib/enose/log"}
    plain = [f"{key} = {_toml(value)}\n" for key, value in table.items() if not isinstance(value, dict)]
    sections = [
        f"\n[{name}]\n" + "".join(f"{_pair(key, value)}\n" for key, value in section.items())
        for name, section in table.items()
        if isinstance(section, dict)
    ]
    return "".join(plain + sections)


def _pair(key: str, value: object) -> str:
    return f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _toml(key)} = {_toml(value)}"


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_pair(key, item) for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
