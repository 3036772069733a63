"""Which of the firmware's drivers a board uses. The others take neither its flash nor its heap."""

import ast
from collections.abc import Iterator
from pathlib import Path

import enose
from enose.types import Table

FIRMWARE = Path(enose.__file__).parents[1]
BUS_TYPES = ("i2c", "spi", "serial", "onewire", "adc")
BUS_MODULES = {kind: f"enose.ports.micropython.{kind}" for kind in BUS_TYPES}
PACER, SCANNER = "enose.sources.pacer", "enose.sources.scanner"


def used(config: Table) -> set[str]:
    """Return the modules that the board's buses and sensors load."""
    devices = [*config["adcs"].values(), *config["sensors"]]
    names = {"watch"} | {spec[key] for spec in devices for key in ("module", "adapter") if key in spec}
    waiting, found = [f"enose.sensors.{name}" for name in names], set()
    while waiting:
        if (module := waiting.pop()) not in found:
            found.add(module)
            waiting += _imported_drivers(module)
    found |= {BUS_MODULES[bus["type"]] for bus in config["buses"].values()}
    return found | {PACER for spec in config["sensors"] if "scan_ms" in spec}


def unused(config: Table) -> set[str]:
    drivers = {f"enose.sensors.{path.stem}" for path in FIRMWARE.glob("enose/sensors/[a-z]*.py")}
    return {*drivers, *BUS_MODULES.values(), PACER, SCANNER} - used(config)


def _imported_drivers(module: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source(module).read_bytes())):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("enose.sensors"):
            names = [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
            yield from (name for name in names if name.count(".") == 2 and source(name).is_file())


def source(module: str) -> Path:
    """Return a firmware module's file, without importing it. Some can be imported only on a board."""
    path = FIRMWARE.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
