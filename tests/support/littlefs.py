"""A flashed tree's outbox on real littlefs, with the rp2 port's settings and a flash that counts erases."""

import json

from support.micropython import last_json, unix_command

PRELUDE = """
import json, vfs
from enose.link.journal import Journal
from enose.link.outbox import Outbox
from enose.link.uplink import Uplink
from enose.ports.store import Store

ERASED = b"\\xff" * 4096

class Flash:
    def __init__(self, size):
        self.data, self.erases = memoryview(bytearray(size)), [0] * (size // 4096)
    def readblocks(self, block, buffer, offset):
        buffer[:] = self.data[block * 4096 + offset : block * 4096 + offset + len(buffer)]
    def writeblocks(self, block, buffer, offset):
        self.data[block * 4096 + offset : block * 4096 + offset + len(buffer)] = buffer
    def ioctl(self, operation, block):
        if operation == 6:
            self.erases[block] += 1
            self.writeblocks(block, ERASED, 0)
        return {4: len(self.erases), 5: 4096}.get(operation, 0)

class Wire:
    "A broker that answers at the next poll, while it is `online`."
    online = connected = False
    count, events = 0, []
    def poll(self):
        if self.online != self.connected:
            self.connected, self.events = self.online, [("up",) if self.online else ("down", "")]
        events, self.events = self.events, []
        return events
    def publish(self, topic, payload, retain):
        self.count += 1
        self.events.append(("ack", self.count))
        if topic.endswith("/echo"):
            self.events.append(("message", topic, payload, False))
        return self.count

class Board:
    "One boot. A new one is a power cut, because it mounts the flash afresh."
    def __init__(self):
        vfs.umount("/flash")
        vfs.mount(vfs.VfsLfs2(flash, progsize=256), "/flash")
        self.store, self.wire, self.now_ms = Store("/flash/state"), Wire(), 0
        self.outbox = Outbox(self.store, config["outbox"]["max_bytes"], config["outbox"]["bits"])
        self.journal = Journal([n for spec in config["sensors"] for n in spec["channels"]], None, self.outbox)
        self.link = Uplink("node", self.journal.boot, self.wire, self.outbox)
    def row(self, values, phase, results=()):
        self.journal.reading(values, phase, self.now_ms)
        for result in results:
            self.journal.result(result, "0123456789ab", self.now_ms)
        for _ in range(2):
            self.outbox.poll(self.now_ms)
            self.link.poll(self.now_ms)
            self.link.send(self.now_ms)
            self.now_ms += config["period_ms"] // 2

def copy(folder, to):
    for name in sorted(os.listdir(folder)):
        if os.stat(folder + "/" + name)[0] & 0x4000:
            disk.mkdir(to + name)
            copy(folder + "/" + name, to + name + "/")
        else:
            with open(folder + "/" + name, "rb") as source, disk.open(to + name, "wb") as file:
                file.write(source.read())

with open("tree/config.json") as file:
    config = json.load(file)
flash = Flash(config["memory"]["flash_bytes"])
vfs.VfsLfs2.mkfs(flash, progsize=256)
disk = vfs.VfsLfs2(flash, progsize=256)
copy("tree", "/")
disk.mkdir("state")
vfs.mount(disk, "/flash")
"""


def run(folder, script, **names):
    """Run `script` with the tree `folder/tree` on the flash, and return the JSON that it prints last."""
    config = json.loads((folder / "tree/config.json").read_text())
    heap = config["memory"]["flash_bytes"] + 700_000  # a larger heap is slower
    start = (
        "".join(f"{name} = {value!r}\n" for name, value in names.items()) + "sys.path.insert(0, 'tree/lib')"
    )
    return last_json(unix_command(start + PRELUDE + script, folder, heap, firmware=False), timeout=None)
