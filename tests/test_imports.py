"""The firmware imports only what a board has, and imports point one way."""

import ast
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from os.path import commonprefix

import pytest

from support import ROOT
from support.micropython import last_json, ulab_command, unix_command

FIRMWARE = ROOT / "firmware"
BUILT_IN = {
    "array",
    "binascii",
    "errno",
    "gc",
    "hashlib",
    "io",
    "json",
    "math",
    "os",
    "struct",
    "sys",
    "time",
}
ONLY_IN = {
    "enose.arrays": {"numpy", "ulab"},
    "enose.ports.micropython": {"machine", "network", "onewire", "select", "socket", "tls", "vfs"},
}
FOLDERS = {"link", "model", "ports", "sensors"}
SHARED = {"__version__", "arrays", "backoff", "errors", "texts", "types"}
SOURCES = {".".join(p.relative_to(FIRMWARE).with_suffix("").parts): p for p in sorted(FIRMWARE.rglob("*.py"))}
del SOURCES["enose.interfaces"]  # only type checkers and the laptop import it
HOST = ROOT / "host_tools"
LAYERS = ["cli", "api", "methods", "tasks", "training", "data"]


def running_nodes(node):
    """Every node of a syntax tree but those under `if TYPE_CHECKING`, which never run."""
    yield node
    is_for_types = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if is_for_types else ast.iter_child_nodes(node):
        yield from running_nodes(child)


def imports(module, source):
    for node in running_nodes(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            yield from (f"{origin}.{alias.name}" for alias in node.names)


def is_allowed(module, imported):
    here, there = module.split("."), imported.split(".")
    if there[0].startswith("enose_"):
        return False
    if there[0] != "enose":
        special = any(module.startswith(place) and there[0] in names for place, names in ONLY_IN.items())
        return there[0] in BUILT_IN or special or module.startswith("enose.ports.linux.")
    if there[1] == "ports":
        own = {"ports": here[2:3], "boot": ["micropython"]}.get(here[1])
        return own is not None and there[2] in [*own, "store"]
    return here[1] not in FOLDERS or there[1] == here[1] or there[1] in SHARED


def broken_rules(module, source):
    return [f"{module} imports {name}" for name in imports(module, source) if not is_allowed(module, name)]


def names_used(owners):
    """Each `owner.name` in the firmware that a board runs, with a module that uses it."""
    found = {}
    for module, path in SOURCES.items():
        if not module.startswith("enose.ports.linux.") and module != "enose.arrays":
            source = path.read_text()
            used = list(imports(module, source))
            known = {name.rpartition(".")[2] for name in used if name in BUILT_IN or name.endswith(".np")}
            for node in running_nodes(ast.parse(source)):
                if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in known:
                    used.append(ast.unparse(node))
            found |= {name: module for name in used if "." in name and name.split(".")[0] in owners}
    return found


def lacking_script(used):
    return f"""
import json
def lacks(name):
    owner, _, inside = name.partition(".")
    return not hasattr(__import__("ulab").numpy if owner == "np" else __import__(owner), inside)
print(json.dumps([name + " in " + module for name, module in {used!r}.items() if lacks(name)]))
"""


def import_graph(root):
    """The modules of the same tree that each one imports, at any time."""
    paths = {".".join(p.relative_to(root).with_suffix("").parts): p for p in root.rglob("*.py")}
    names = {module.removesuffix(".__init__") for module in paths}

    def owner(name):
        return name if name in names or not name else owner(name.rpartition(".")[0])

    return {
        module.removesuffix(".__init__"): set(filter(None, map(owner, imports(module, path.read_text()))))
        for module, path in paths.items()
    }


def circle(graph):
    """A ring of files, or of folders that lie side by side, that import each other."""
    edges = defaultdict(set)
    for module, others in graph.items():
        for other in others - {module}:
            edges[module].add(other)
            here, there = module.split("."), other.split(".")
            depth = len(commonprefix([here, there]))
            if depth < min(len(here), len(there)):
                edges["/".join(here[: depth + 1])].add("/".join(there[: depth + 1]))
    try:
        TopologicalSorter(edges).prepare()
    except CycleError as error:
        return error.args[1]


@pytest.mark.parametrize("root", [FIRMWARE, HOST], ids=["firmware", "host"])
def test_no_files_or_folders_import_each_other(root):
    assert circle(import_graph(root)) is None


def test_a_ring_of_files_or_of_folders_is_found():
    assert circle({"p.a": {"p.b"}, "p.b": {"p.a"}})
    assert circle({"p.a.x": {"p.b.x"}, "p.b.y": {"p.a.y"}})


def test_the_hosts_imports_point_down_its_layers():
    def layer(module):
        name = f"{module}.".split(".")[1]
        return LAYERS.index(name) if name in LAYERS else None

    pairs = [(module, other) for module, others in import_graph(HOST).items() for other in others]
    layered = [pair for pair in pairs if None not in map(layer, pair)]
    assert layered and [pair for pair in layered if layer(pair[0]) > layer(pair[1])] == []


def test_the_firmware_keeps_to_the_import_rules():
    assert [rule for module, path in SOURCES.items() for rule in broken_rules(module, path.read_text())] == []


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("enose.node", "import logging"),
        ("enose.node", "import machine"),
        ("enose.node", "from enose.ports.linux import hardware"),
        ("enose.link.outbox", "def late():\n    from enose.model.file import load"),
        ("enose.link.outbox", "from ..sensors import sht"),
        ("enose.sensors.sht", "from enose import rig"),
        ("enose.ports.linux.port", "from enose.link import outbox"),
        ("enose.model.file", "import numpy"),
        ("enose.ports.linux.hardware", "import enose_host"),
        ("enose.ports.linux.hardware", "from enose.ports.micropython import clock"),
    ],
)
def test_each_rule_can_be_broken(module, source):
    assert broken_rules(module, source)


def test_the_firmware_avoids_what_the_oldest_images_lack():
    """MicroPython 1.24 has no default for `next`, and ulab 6.6 has no `keepdims`."""
    trees = {name: ast.parse(path.read_text()) for name, path in SOURCES.items() if ".linux." not in name}
    calls = [
        (name, node) for name, tree in trees.items() for node in ast.walk(tree) if isinstance(node, ast.Call)
    ]
    assert [name for name, call in calls if ast.unparse(call.func) == "next" and len(call.args) > 1] == []
    assert [name for name, call in calls if any(key.arg == "keepdims" for key in call.keywords)] == []


def test_micropython_has_every_built_in_name_that_the_firmware_uses(tmp_path):
    used = names_used(BUILT_IN) | {"os.replace": "a control"}
    assert last_json(unix_command(lacking_script(used), tmp_path)) == ["os.replace in a control"]


def test_ulab_has_every_numpy_name_that_the_firmware_uses(tmp_path):
    used = names_used({"np"}) | {"np.argpartition": "a control"}
    assert len(used) > 1
    assert last_json(ulab_command(lacking_script(used), tmp_path)) == ["np.argpartition in a control"]
