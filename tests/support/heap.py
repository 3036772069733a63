"""A flashed tree's heap on 32-bit MicroPython with ulab.

That interpreter collects garbage only between turns, and has no cap. So a peak is estimated as the most
that is retained, plus the most that one step allocates: as if no garbage were collected during a step.
A `turn` is all the steps of one `Node.step`, so it is reported but is not itself a step.
"""

from support.flashed import on_ulab
from support.micropython import in_turns, last_json, ulab_command

METER = """
import binascii, gc, json, os, struct, time
steps = dict.fromkeys(["import", "load", "decision", "row", "message", "turn"], 0)
retained = foreign = zero = 0

def settle(counts=True):
    global retained
    for _ in range(3):
        gc.collect()
        yield
    now = gc.mem_alloc() - zero
    retained = max(retained, now * counts)
    return now

def begin():
    global zero
    zero = yield from settle(False)

def step(name, action, *arguments):
    before = gc.mem_alloc() - foreign
    result = action(*arguments)
    steps[name] = max(steps[name], gc.mem_alloc() - foreign - before)
    return result

def stepwise(name, action):
    return lambda *arguments: step(name, action, *arguments)

def report(**more):
    most = max(size for name, size in steps.items() if name != "turn")
    print(json.dumps(dict(retained=retained, steps=steps, peak=retained + most, **more)))
"""
SELF_TEST = """
yield from begin()
for name in ("selftest", "model.file"):
    step("import", __import__, "enose." + name)
model = step("load", sys.modules["enose.model.file"].load, "model.enose")
runner = step("import", model.runner)
for vector in model.vectors:
    runner.check([vector])
    for phase, key in (("baseline", "baseline"), ("sample", "rows")):
        for row in vector[key].tolist() if vector.get(key) is not None and model.follows != "log" else ():
            step("decision", runner.push, row, phase, 0)
    step("decision", runner.end)
    yield from settle()
report()
"""
# What the simulated chips and the stand-in for sockets allocate is not the node's.
APART = """
import select, socket

def apart(owner, name):
    method = getattr(owner, name)
    def measured(self, *arguments):
        global foreign
        before = gc.mem_alloc()
        try:
            return method(self, *arguments)
        finally:
            foreign += gc.mem_alloc() - before + 32
    setattr(owner, name, measured)

for name in ("writeto", "readfrom", "readfrom_mem"):
    apart(machine.I2C, name)
for name in ("write", "readinto", "recv"):
    apart(socket.socket, name)
for name in [name for name in sys.modules if name.split(".")[0] == "enose"]:
    del sys.modules[name]
"""
NODE = """
yield from begin()
from enose import boot
from enose.ports.micropython.hardware import Hardware
config = boot.read_config()
node = boot.assemble(config, Hardware(config), lambda: None)
laps = [0] * LAPS
node.source.poll = stepwise("row", node.source.poll)
node.inference.push = stepwise("decision", node.inference.push)
node.link._send_record = stepwise("message", node.link._send_record)
for lap in range(LAPS):
    while node.port.clock.uptime_ms() < (lap + 1) * LAP_MS or node.link.busy():
        step("turn", node.step)
        yield
        rest(node, 1000)
        if not node.link.busy() and node.journal.seq % 7 == 0:
            yield from settle()
    laps[lap] = yield from settle()
import enose.control
node.control = enose.control.Control(node)
commands = (yield from settle(False)) - laps[-1]
report(laps=laps, commands=commands, health=node.health())
"""


def of_self_test(tree):
    """Bytes: `retained`, the most for each kind of step in `steps`, and `peak`."""
    return last_json(ulab_command(METER + in_turns(SELF_TEST), tree, firmware=False))


def of_node(tree, laps, lap_ms):
    """The same for a running node that reports to its broker; `laps` is what it retains after each."""
    return last_json(on_ulab(tree, NODE, f"LAPS, LAP_MS = {laps}, {lap_ms}\n{METER}{APART}"), timeout=3600)
