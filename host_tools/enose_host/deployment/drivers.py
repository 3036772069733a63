"""Which of the firmware's drivers a board uses. The others take neither its flash nor its heap."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import enose
from enose.types import Table
from enose_host.deployment import syntax

FIRMWARE = Path(enose.__file__).parents[1]
BUS_TYPES = ("i2c", "spi", "serial", "onewire", "adc")
BUS_MODULES = {kind: f"enose.ports.micropython.{kind}" for kind in BUS_TYPES}
PACER, SCANNER = "enose.sources.pacer", "enose.sources.scanner"


def used(config: Table) -> set[str]:
    """Return the modules that the board's buses and sensors load."""
    devices = [*config["adcs"].values(), *config["sensors"]]
    names = {"watch"} | {spec[key] for spec in devices for key in ("module", "adapter") if key in spec}
    found = set(filter(is_driver, with_imports({f"enose.sensors.{name}" for name in names})))
    found |= {BUS_MODULES[bus["type"]] for bus in config["buses"].values()}
    return found | {PACER for spec in config["sensors"] if "scan_ms" in spec}


def unused(config: Table) -> frozenset[str]:
    return frozenset(filter(is_driver, sources())) - used(config)


def is_driver(module: str) -> bool:
    return module.startswith("enose.sensors.") or module in (*BUS_MODULES.values(), PACER, SCANNER)


def with_imports(modules: set[str]) -> set[str]:
    """Return the modules, and all those of the firmware that they import, even if only at times."""
    waiting, found = list(modules), set()
    while waiting:
        if (module := waiting.pop()) not in found:
            found.add(module)
            waiting += _imported(module)
    return found


def _imported(module: str) -> Iterator[str]:
    for node in ast.walk(syntax.simplified(sources()[module].read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            names = [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
            yield from (name for name in names if name in sources())


@cache
def sources() -> dict[str, Path]:
    """Return each firmware module's file, by the module's name. Some can be imported only on a board."""
    paths = sorted(FIRMWARE.glob("enose/**/*.py"))
    names = [".".join(path.relative_to(FIRMWARE).with_suffix("").parts) for path in paths]
    return {name.removesuffix(".__init__"): path for name, path in zip(names, paths, strict=True)}
