"""Code that is rewritten for a board does what its source does."""

import ast
import json
import re
import runpy
import tomllib

import pytest

from enose.errors import EnoseError
from enose_host.deployment import bytecode, drivers, syntax, tree
from enose_host.deployment.bytecode import overlays
from support.micropython import last_json, ulab_command, unix_command

LIMITS = """
WAIT_MS, TRIES = 20, -3
LONG_WAIT_MS = 2 * WAIT_MS + 1
NAMES = ("a", "b")
SEEN = []
BY_ATTRIBUTE = "read as limits.BY_ATTRIBUTE"
"""
PROGRAM = """
import json
import limits
from limits import LONG_WAIT_MS, NAMES, SEEN, TRIES
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
class Base:
    def __init__(self, first: "Any") -> None:
        self.first: int = first
class Counter(Base):
    def __init__(self, first, step=TRIES**2):
        super().__init__(first * 2)
        self.step = step
    def values(self, count):
        for index in range(count):
            yield self._at(index)
    def _at(self, index):
        return self._at(index - 1) + self.step if index else self.first
def _text(value, width):
    return f"{{{value!r}}} {LONG_WAIT_MS * 2:{width}d} {NAMES[1]}'"
def _passed(value):
    SEEN.append(value)
def report():
    list(map(_passed, Counter(1, step=5).values(2)))
    return json.dumps([list(Counter(2).values(3)), limits.SEEN, _text("x", 4), limits.BY_ATTRIBUTE])
"""
RARE = {"program": "Counter.__init__ Counter.values Counter._at _text _passed report"}


def trees():
    loader = drivers.sources()[overlays.LOADER].read_text()
    sources = {"limits": LIMITS, "program": PROGRAM, overlays.LOADER: loader}
    return {module: syntax.simplified(source) for module, source in sources.items()}


def test_a_rewritten_program_gives_the_same_answer_from_its_overlays(tmp_path, monkeypatch):
    (tmp_path / "limits.py").write_text(LIMITS)
    (tmp_path / "program.py").write_text(PROGRAM)
    monkeypatch.syspath_prepend(tmp_path)
    expected = json.loads(runpy.run_module("program")["report"]())
    for module, data in bytecode.compiled(shrunk := trees(), RARE).items():
        path = tmp_path / "board/lib" / (module.replace(".", "/") + ".mpy")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    script = "import program\nprint(program.report())\nassert 'overlay' not in sys.modules"
    assert last_json(unix_command(script, tmp_path / "board", firmware=False)) == expected
    resident = ast.unparse(shrunk["limits"]) + ast.unparse(shrunk["program"])
    assert not re.findall("WAIT_MS|NAMES|TYPE_CHECKING|_at|_text|index", resident)


def test_a_rare_function_that_has_gone_is_named():
    with pytest.raises(EnoseError, match="program has no Counter.gone"):
        bytecode.compiled(trees(), {"program": "Counter.gone"})


def test_each_of_the_firmwares_overlays_loads_and_no_other_module_calls_a_private_one(tmp_path):
    """Most run only after a fault, so no other test reaches them in a flashed tree."""
    rare = {module: text.split() for module, text in tomllib.loads(bytecode.RARE_FILE.read_text()).items()}
    sources = [path.read_text() for path in drivers.sources().values()]
    for name in {name.rpartition(".")[2] for names in rare.values() for name in names}:
        if name.startswith("_") and not name.endswith("__"):
            assert all(f"def {name}(" in text for text in sources if f".{name}(" in text), name
    tree.write(files := bytecode.build(), tmp_path)
    modules = [module for module in drivers.sources() if not module.startswith(bytecode.NOT_FOR_BOARDS)]
    first = 2 + len(modules) - len(files)  # after the archived modules and their list
    count = sum(map(len, rare.values()))
    script = f"""
class Part:
    reset = None
sys.modules.update(machine=Part, network=Part, socket=Part, select=Part)
from enose.ports.micropython.overlays import load_overlay
print(sum(callable(load_overlay(number)) for number in range({first}, {first + count})))
"""
    assert last_json(ulab_command(script, tmp_path, firmware=False)) == count
