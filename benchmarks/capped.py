"""A flashed tree's main.py on a board-like MicroPython whose heap has a cap.

The simulated chips stay in this process and are reached through a socket, so they take none of that heap.
The stand-ins that lead to them allocate only the bytes that a read returns, as a real bus does.
"""

import json
import shutil
import socket
import statistics
import struct
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import mpy_cross

from enose.errors import EnoseError
from enose_host.remote.client import Remote
from enose_host.simulation.rig import SimulatedHardware

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.board import PARTS  # noqa: E402
from support.faults import Relay  # noqa: E402
from support.flashed import KEY  # noqa: E402

REQUEST = "<BBHI"  # what is asked, two numbers, and the board's time
WRITE, READ, SWITCH, SLEEP, FREE, ALLOCATED = range(6)
NO_REGISTER = 256
OUTAGE_MS = 600_000
BENCH = f"""
import gc, machine, network, struct, sys, time
line = open(int(sys.argv[1]), "r+b")
request, byte = bytearray(struct.calcsize({REQUEST!r})), bytearray(1)
def ask(what, first, second, data=b"", count=0):
    struct.pack_into({REQUEST!r}, request, 0, what, first, second, time.total_ms())
    line.write(request)
    line.write(data)
    return line.read(count) if count else line.readinto(byte)
def read(_, address, register, count):
    byte[0] = count
    return ask({READ}, address, register, byte, count)
def sleep_ms(ms):
    ask({SLEEP}, 0, min(ms, 1000))
    sleep(ms)
machine.I2C.writeto = lambda _, address, data: ask({WRITE}, address, len(data), data)
machine.I2C.readfrom = lambda _, address, count: read(_, address, {NO_REGISTER}, count)
machine.I2C.readfrom_mem = read
machine.Pin.value = lambda pin, level: ask({SWITCH}, pin.number, int(level))
sleep, time.sleep_ms, time.speed = time.sleep_ms, sleep_ms, 10**9
time.move_only_in_sleep()
time.ticks_ms, time.ticks_diff = time.total_ms, lambda later, earlier: later - earlier
def counting_sleep_ms(ms):
    global kept
    ask({ALLOCATED}, 0, max(gc.mem_alloc() - kept, 0) // 16)
    sleep_ms(ms)
    gc.collect()
    kept = gc.mem_alloc()
def start(is_counting):
    global kept
    if is_counting:
        time.sleep_ms, kept = counting_sleep_ms, 0
        gc.disable()
    gc.collect()
    ask({FREE}, 0, gc.mem_free() // 16)
    import main
"""


class Failed(Exception):
    """The node did not do all that it was asked."""


class Bench:
    """The board's chips and its time. Time flies, except while the board may be waiting for the network."""

    def __init__(self, config: dict) -> None:
        self.now_ms = self.free_bytes = 0
        self.allocated: Counter[int] = Counter()  # bytes, by the second of the board's time
        self.in_real_time = True
        self.hardware = SimulatedHardware(config, self)
        self.bus = self.hardware.open({"bus": "i2c"})
        self.outputs = {output["pin"]: name for name, output in config["outputs"].items()}

    def uptime_ms(self) -> int:
        return self.now_ms

    def serve(self, line: socket.socket) -> None:
        with line, line.makefile("rb") as requests, suppress(OSError):
            while request := requests.read(struct.calcsize(REQUEST)):
                what, first, second, self.now_ms = struct.unpack(REQUEST, request)
                line.sendall(self.answer(what, first, second, requests.read) or b"\0")

    def answer(self, what: int, first: int, second: int, more: Callable[[int], bytes]) -> bytes | None:
        if what == READ:
            return self.bus.read(first, more(1)[0], None if second == NO_REGISTER else second)
        if what == WRITE:
            self.bus.write(first, more(second))
        elif what == SWITCH:
            self.hardware.switch(self.outputs[first], bool(second))
        elif what == FREE:
            self.free_bytes = 16 * second
        elif what == ALLOCATED:
            self.allocated[self.now_ms // 1000] += 16 * second
        elif second >= 20:
            time.sleep(0.02 if self.in_real_time else 0.0005)
        return None


@dataclass
class Trial:
    """A node that judges `cycles` exposures with each of its models, and obeys `command` after the first.

    `mqtt` holds the settings by which this computer reaches the node's broker. If the node reaches it through
    a `relay`, it must also come back from an outage after each exposure, and then answer a refill.
    """

    micropython: Path
    tree: Path
    mqtt: dict
    cycles: int = 2
    command: Callable[[Remote], object] = lambda remote: remote.ask("status")
    relay: Relay | None = None

    def least_heap(self, low_kb: int = 72, high_kb: int = 200) -> int:
        """Return the least free heap at the prompt, in bytes, that works. So must 1 and 2 kB more."""
        found = {high_kb: self.run(high_kb).free_bytes}

        def works(size_kb: int) -> bool:
            with suppress(Failed, EnoseError):
                found[size_kb] = found.get(size_kb) or self.run(size_kb).free_bytes
            return size_kb in found

        while high_kb - low_kb > 1:
            middle = (low_kb + high_kb) // 2
            low_kb, high_kb = (low_kb, middle) if works(middle) else (middle, high_kb)
        while not all(works(high_kb + more) for more in range(3)):  # fragmentation makes the edge uneven
            high_kb += 1
        return found[high_kb]

    def row_bytes(self) -> int:
        """Return the median of the bytes that the firmware allocates in a second, which has one row."""
        return statistics.median_low(self.run(1000, is_counting=True).allocated.values())

    def run(self, size_kb: int, is_counting: bool = False) -> Bench:
        """Raise Failed or EnoseError on a failure."""
        config = json.loads((self.tree / "config.json").read_text())
        config["node"] = f"n{time.monotonic_ns() % 10**8:08}"  # the broker retains an earlier run's messages
        (self.tree / "config.json").write_text(json.dumps(config, separators=(",", ":"), ensure_ascii=False))
        shutil.rmtree(self.tree / "state", ignore_errors=True)
        self._add_bench()
        bench, (ours, theirs) = Bench(config), socket.socketpair()
        threading.Thread(target=bench.serve, args=[ours], daemon=True).start()
        script = f"import bench; bench.start({is_counting})"
        words = [self.micropython, "-X", f"heapsize={size_kb}k", "-c", script]
        with closing(Watcher({"node": config["node"], "mqtt": self.mqtt})) as remote:
            options = {"cwd": self.tree, "env": {"MICROPYPATH": ":parts:lib"}, "pass_fds": [theirs.fileno()]}
            with theirs:
                remote.board = subprocess.Popen(
                    [*words, str(theirs.fileno())], stdout=-1, stderr=-2, **options
                )
            try:
                self._watch(remote, bench, config)
            finally:
                remote.board.kill()
                remote.board.wait()
        return bench

    def _watch(self, remote: "Watcher", bench: Bench, config: dict) -> None:
        remote.expect(lambda: remote.health, "its health", 10)
        remote.expect(lambda: remote.is_announced, "Home Assistant's discovery", 3)
        for cycle in range(1, self.cycles + 1):
            bench.in_real_time = False
            wanted = cycle * len(config["models"])
            remote.expect(lambda n=wanted: remote.verdicts >= n and len(remote.readings) > 60, "a verdict")
            bench.in_real_time = True
            if cycle == 1:
                self.command(remote)
            if self.relay:
                self._cut_off(self.relay, remote, bench)

    def _cut_off(self, relay: Relay, remote: "Watcher", bench: Bench) -> None:
        port, until_ms, remote.outages = relay.broker_port, bench.now_ms + OUTAGE_MS, remote.outages + 1
        relay.broker_port, bench.in_real_time = 0, False
        relay.silence()
        try:
            remote.expect(lambda: bench.now_ms > until_ms, "rows in the outage")
        finally:
            relay.broker_port, bench.in_real_time = port, True
        remote.expect(lambda: remote.health["reconnects"] == remote.outages, "its health again", 15)
        remote.expect(lambda: remote.readings[-1]["uptime_ms"] > until_ms, "its backlog")
        remote.stored_readings(0, 20)

    def _add_bench(self) -> None:
        folder = self.tree / "parts"
        if not folder.exists():
            folder.mkdir()
            (folder / "source").write_text(BENCH)
            for name, path in {"bench": folder / "source", **{p.stem: p for p in PARTS.glob("*.py")}}.items():
                subprocess.run([mpy_cross.mpy_cross, "-O3", "-s", name, "-o", folder / f"{name}.mpy", path])


class Watcher(Remote):
    """Follows the node, and raises Failed at its first problem."""

    board: subprocess.Popen | None = None
    verdicts, outages, is_announced = 0, 0, False

    def __init__(self, config: dict) -> None:
        super().__init__(config, KEY, kinds=("reply", "status", "health", "reading", "result", "refill"))
        self.transport.client.subscribe(f"homeassistant/device/enose/{self.node}/config")

    def expect(self, condition: Callable[[], object], what: str, most_s: float = 60) -> None:
        if not self.wait(condition, most_s):
            raise Failed(f"the node did not send {what}")

    def poll(self) -> None:
        super().poll()
        if self.board and self.board.poll() is not None:
            raise Failed(self.board.stdout.read().decode())
        has_dropped = self.health.get("reconnects", 0) > self.outages
        if has_dropped or self.health.get("problems") or self.health.get("faults"):
            raise Failed(self.health)

    def _receive(self, kind: str, data: bytes) -> None:
        if kind == "config":
            self.is_announced = True
        elif kind == "result":
            self.verdicts += json.loads(data).get("final", True)
        else:
            super()._receive(kind, data)
