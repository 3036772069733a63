"""What a flashed tree takes of a 32-bit heap and stack."""

from enose_host.deployment import bytecode, drivers, memory, tree
from support.flashed import ASSEMBLE, on_ulab
from support.micropython import in_turns, last_json, ulab_command

# On WebAssembly, garbage is collected only between turns.
SETTLE = """
import gc, json

def settle():
    for _ in range(3):
        gc.collect()
        yield
    return gc.mem_alloc()
"""
NODE = f"""
import binascii, os, select, socket  # stand-ins, which are not counted
for name in [name for name in sys.modules if name.split(".")[0] == "enose"]:
    del sys.modules[name]  # the simulator's copies
for number in range(30):  # the stand-ins nearly fill a pool of names, so the next one always counts as theirs
    hasattr(sys, "name %d" % number)
zero = yield from settle()
from enose.ports.micropython.overlays import archive
loads, laps = [0] * LAPS, [0] * LAPS
lap = 0
def counted(path, mode, open=archive.open):
    loads[lap] += 1
    return open(path, mode)
archive.open = counted
{ASSEMBLE}
for lap in range(LAPS):
    while node.port.clock.uptime_ms() < (lap + 1) * LAP_MS or node.link.busy():
        node.step()
        gc.threshold(-1)  # early collections would make the layout, and so the false pointers, vary
        yield
        rest(node, 1000)
    laps[lap] = (yield from settle()) - zero
print(json.dumps(dict(laps=laps, loads=loads, health=node.health())))
"""
# The stack is deepest where code is read from the flash. A model that fails to load makes its longest path.
STACK = f"""
import micropython
from enose.ports.micropython.overlays import archive
base, depths = micropython.stack_use(), [0]
def measured(path, mode, open=archive.open):
    depths[-1] = max(depths[-1], micropython.stack_use() - base)
    return open(path, mode)
archive.open = measured
{ASSEMBLE}
[installed] = node.inference.ids()
for changes in ([[]], [[installed], ["damaged"], []]):
    node.inference.choose(changes)
    node.inference.keep_only([])
    for name in [name for name in sys.modules if name.startswith("enose.model.")]:
        del sys.modules[name]
    depths.append(0)
    assert node._act(dict(do="rollback"))["models"] == [installed]
yield
print(json.dumps(depths))
"""
# Further copies of a module are measured, because the pool of names grows in large steps.
MODULES = """
sys.modules.update(machine=sys, onewire=sys)  # only a board has these
sizes, copies = {}, []
for name in NAMES:
    __import__(name)
for name in NAMES:
    steps, after = [], (yield from settle())
    for _ in range(3):
        copies.append(sys.modules.pop(name))
        __import__(name)
        before, after = after, (yield from settle())
        steps.append(after - before)
    sizes[name] = sorted(steps)[1]
print(json.dumps(sizes))
"""


def of_node(tree, laps, lap_ms):
    """For each lap of a node with a broker: the bytes that it retains, and how many overlays it `loads`."""
    return last_json(on_ulab(tree, NODE, f"LAPS, LAP_MS = {laps}, {lap_ms}\n{SETTLE}"))


def stack_depths(tree):
    """The most stack that a start takes, a rollback, and a rollback to a model that is damaged."""
    return last_json(on_ulab(tree, STACK))


def of_modules(folder):
    """The bytes of code in each module that only some nodes load."""
    tree.write(bytecode.build(), folder)
    names = [name for name in drivers.sources() if memory.is_optional(name)]
    return last_json(ulab_command(f"NAMES = {names!r}\n{SETTLE}{in_turns(MODULES)}", folder, firmware=False))
