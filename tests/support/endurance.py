"""The long runs of a flashed tree on unix MicroPython, under a heap cap: faults, and weeks of uptime."""

import json
import time
from contextlib import closing

from support import wait_for
from support.board import TimeServer
from support.faults import FaultRun
from support.flashed import board_file, flash_to, on_unix
from support.micropython import last_json
from support.mosquitto import Mosquitto

TICKS_PERIOD_MS = 1 << 30
TELL_STORED = """
from enose.link import outbox, records
from enose.ports.micropython import wifi
write = outbox.Outbox._write

def told_write(self, count, flush):
    last = self.held[count - 1]
    write(self, count, flush)
    if not self.failing:
        sys.stdout.write("stored %s %d\\n" % (last[0].boot, records.position(last)[1]))

outbox.Outbox._write = told_write
poll = wifi.Wifi.poll

def poll_with_frequent_time(self):
    self.time_at_ms = min(self.time_at_ms, self.clock.uptime_ms() + 10_000)
    poll(self)

wifi.Wifi.poll = poll_with_frequent_time
time.speed = 100
import main
"""
# Each lap has a spell without an ADC and one without Wi-Fi, which is far longer in every seventh lap.
# The heap is read at the end of each lap, when all is well.
SOAK = """
import select
from array import array
from enose import boot
assemble, sleep_ms, heap, node = boot.assemble, time.sleep_ms, [0] * LAPS, None

def looped(measure, kind, width):
    "The simulator costs more than the node. So its values of one cycle are kept, and then played again."
    values, count = array(kind, bytes(4 * width * 360)), [0]
    def play():
        at, count[0] = count[0] % 360 * width, count[0] + 1
        if count[0] <= 360:
            values[at : at + width] = array(kind, measure() if width > 1 else [measure()])
        return values[at : at + width] if width > 1 else values[at]
    return play

for twin in machine.simulated.sensors.values():
    if "adc" in twin.spec:
        twin.volts = looped(twin.volts, "f", 1)
    else:
        twin.measure = looped(twin.measure, "i", 3)

def kept(*arguments):
    global node
    node = assemble(*arguments)
    node.port.prepare_radio_reset = lambda: False  # so that one boot lasts through every outage
    return node

def patient_sleep_ms(ms):
    "Time flies, but not while the broker or the time server is about to answer."
    link = node and node.link.transport
    if link and ms >= 20 and link.connected and (link.awaited):
        poller = select.poll()
        poller.register(link.sock, select.POLLIN)
        poller.poll(1000)
    time.speed = 100 if link and (link.wifi.time_job or link.sock and not link.connected) else 10**9
    sleep_ms(ms)

def each_second():
    lap, part = divmod((time.total_ms() - START_MS) * 20 // LAP_MS, 20)
    machine.simulated.fail("adc1", "missing" if part == 1 else None)
    if part == 3 and network.WLAN.in_range:
        network.WLAN.state = 0
        if node.link.transport.sock:
            node.link.transport.stream = open("main.py", "rb")  # the connection turns to noise
    network.WLAN.in_range = not 3 <= part < (19 if lap % 7 == 3 else 8)
    if GARBAGE_BYTES:
        gc.threshold(GARBAGE_BYTES)
    if lap and not heap[lap - 1] and not node.link.busy() and not node.outbox.held:
        gc.collect()
        heap[lap - 1] = gc.mem_alloc()
        if lap == LAPS:
            node.stop()

gc.collect()
bench_bytes = gc.mem_alloc()
boot.assemble, time.sleep_ms = kept, patient_sleep_ms
time.move_only_in_sleep()
time.skip(START_MS)
time.each_second.append(each_second)
try:
    import main
except SystemExit:
    print(json.dumps({"heap": heap, "bench": bench_bytes, "health": node.health(), "made": node.journal.seq}))
"""


def fault_run(folder, count, seed, debian=False, long_absence_s=0):
    """A `FaultRun`, with clock jumps that arrive as they do on a board: from the time server.

    For a long absence of the monitor, the board gets as much flash as a Pico 2 W has.
    """
    with TimeServer() as clock:

        def command(port, _state, jump_file):
            if not (folder / "main.py").exists():
                clock.unix_s = lambda: time.time() + int(jump_file.read_text()) / 1000
                board = board_file(folder, clock.port, 'memory.flash = "2.5MB"' if long_absence_s else "")
                flash_to(folder, board, "--broker", f"mqtt://127.0.0.1:{port}")
            return on_unix(folder, TELL_STORED)

        return FaultRun(folder, command, seed, debian).run(count, long_absence_s)


def soak(folder, laps, lap_ms, heap="256k", garbage_bytes=0, micropython=None):
    """Returns the heap after each lap, the last health, and how many records were `made` and `heard`.

    The ticks wrap nine tenths of the way through. With `garbage_bytes`, garbage is collected that seldom.
    """
    start_ms = (TICKS_PERIOD_MS - laps * lap_ms * 9 // 10) % TICKS_PERIOD_MS
    settings = "allow_anonymous true\nset_tcp_nodelay true"
    with TimeServer() as clock, closing(Mosquitto(folder, settings).start()) as broker:
        tree = flash_to(folder / "tree", board_file(folder, clock.port), "--broker", broker.url)
        listener, heard = broker.listen("enose/+/reading"), {}
        listener.client.on_message = lambda _client, _data, message: _note(heard, message)
        script = f"LAPS, LAP_MS, START_MS, GARBAGE_BYTES = {laps, lap_ms, start_ms, garbage_bytes}\n{SOAK}"
        packaged, *words = on_unix(tree, script, heap)
        found = last_json([micropython or packaged, *words], timeout=None)
        health = found["health"]
        wait_for(
            lambda: len(heard) >= found["made"] - health["dropped"] - health["backlog"], what="the readings"
        )
    return found | {"heard": heard}


def _note(heard, message):
    reading = json.loads(message.payload)
    heard[reading["seq"]] = reading["uptime_ms"]
