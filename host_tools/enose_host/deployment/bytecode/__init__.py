"""Compiling the firmware for a board. It is first rewritten to do the same in less heap."""

import ast
import subprocess
import tempfile
import tomllib
from functools import cache
from pathlib import Path

import mpy_cross

from enose.errors import EnoseError
from enose_host.deployment import drivers, syntax
from enose_host.deployment.bytecode import constants, names, overlays

NOT_FOR_BOARDS = ("enose.ports.linux", "enose.interfaces")
# On littlefs, even a small file takes about a block of 4 kB. So these packages' modules share one file.
ARCHIVED = ("enose.link", "enose.model", "enose.model.stages", "enose.ports.micropython", "enose.sources")
RARE_FILE = Path(__file__).with_name("rare.toml")


@cache
def build(unused: frozenset[str] = frozenset()) -> dict[str, bytes]:
    """Return the .mpy file of each module that is not `unused`, by its path on the board."""
    trees = {
        module: syntax.simplified(path.read_text("utf-8"))
        for module, path in drivers.sources().items()
        if not module.startswith(NOT_FOR_BOARDS) and module not in unused
    }
    rare = tomllib.loads(RARE_FILE.read_text("utf-8"))
    return {_path(module): data for module, data in compiled(trees, rare).items()}


def compiled(trees: dict[str, ast.Module], rare: dict[str, str]) -> dict[str, bytes]:
    """Return each module's bytecode. That of the overlays' loader holds `rare` and ARCHIVED code too."""
    archived = [one for one in trees if one.rpartition(".")[0] in ARCHIVED and one != overlays.LOADER]
    parts = _shrink(trees, rare, len(archived) + 2)
    for package in trees.keys() & ARCHIVED:
        trees[package].body += overlays.redirection(package)
    with tempfile.TemporaryDirectory() as scratch:
        files = {module: _compile(module, tree, Path(scratch)) for module, tree in trees.items()}
        added = [_compile(module, part, Path(scratch)) for module, part in parts]
    modules = {module: files.pop(module) for module in archived}
    return files | {overlays.LOADER: overlays.archive(files[overlays.LOADER], modules, added)}


def _shrink(trees: dict[str, ast.Module], rare: dict[str, str], first: int) -> list[tuple[str, ast.Module]]:
    """Rewrite the modules. Return the overlays of their `rare` functions, each with its module's name.

    They are numbered from `first`.
    """
    nodes = [node for tree in trees.values() for node in ast.walk(tree)]
    constants.inline(trees, {node.attr for node in nodes if isinstance(node, ast.Attribute)})
    keywords = {node.arg for node in nodes if isinstance(node, ast.keyword)}
    parts: list[tuple[str, ast.Module]] = []
    for module, tree in trees.items():
        names.shorten_parameters(tree, keywords)
        if module in rare:
            parts += [
                (module, one)
                for one in overlays.split(module, tree, rare[module].split(), len(parts) + first)
            ]
    imported = names.imported(nodes + [part.body[0] for _, part in parts])
    for module, tree in trees.items():
        names.drop_unused_imports(tree, imported[module])
    return parts


def _path(module: str) -> str:
    return "lib/" + drivers.sources()[module].relative_to(drivers.FIRMWARE).with_suffix(".mpy").as_posix()


def _compile(module: str, tree: ast.Module, folder: Path) -> bytes:
    """-O3 drops the line numbers, which would take 2 kB of heap. Tracebacks still name functions."""
    text, output = folder / "module.py", folder / "module.mpy"
    text.write_text(ast.unparse(tree), "utf-8")
    compiler = mpy_cross.run("-O3", "-s", module, "-o", str(output), str(text), stderr=subprocess.PIPE)
    complaint = compiler.communicate()[1]
    if compiler.returncode:
        raise EnoseError(f"MicroPython cannot compile {module}: {complaint.decode().strip()}")
    return output.read_bytes()
