"""What a flashed tree holds of a 32-bit heap."""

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
        yield
        rest(node, 1000)
    laps[lap] = (yield from settle()) - zero
print(json.dumps(dict(laps=laps, loads=loads, health=node.health())))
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


def of_modules(folder):
    """The bytes of code in each module that only some nodes load."""
    tree.write(bytecode.build(), folder)
    names = [name for name in drivers.sources() if memory.is_optional(name)]
    return last_json(ulab_command(f"NAMES = {names!r}\n{SETTLE}{in_turns(MODULES)}", folder, firmware=False))
