"""The monitor under a simulated fleet, and its charts over a large store. It needs Mosquitto.

python benchmarks/monitor.py fleet [--nodes 1000] [--seconds 300] [--kills 0]
python benchmarks/monitor.py burst [--messages 100000]
python benchmarks/monitor.py stall --messages 50000
python benchmarks/monitor.py routes [--nodes 1000]
python benchmarks/monitor.py chart [--readings 10000000]
"""

import argparse
import json
import random
import signal
import statistics
import sys
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import Request, urlopen

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from enose_host.monitor import database
from enose_host.monitor.intake import Intake
from support import wait_for
from support.monitors import DAY, HOUR, T0, Publisher, monitoring
from support.mosquitto import Mosquitto

CHANNELS = [f"IMS_abs{n}" for n in range(14)]
VALUES = [json.dumps({name: round(random.gauss(50, 20), 5) for name in CHANNELS}) for _ in range(97)]
MOSQUITTOS_DEFAULT_QUEUE = 1000


def reading(seq: int, time_ms: int) -> bytes:
    head = f'"boot":"a1b2c3d4","seq":{seq},"time":{time_ms},"uptime_ms":{seq * 1000},"phase":"sample"'
    return f'{{{head},"values":{VALUES[seq % len(VALUES)]}}}'.encode()


def get(monitor, path: str, method: str = "GET", body: bytes | None = None) -> tuple[float, bytes]:
    request = Request(f"{monitor.url}/api/{path}", body, {"Content-Type": "application/json"}, method=method)
    start = time.perf_counter()
    with urlopen(request, timeout=600) as answer:
        body = answer.read()
    return 1000 * (time.perf_counter() - start), body


def stored(path: Path) -> int:
    with database.session(path) as db:
        return database.one(db, "SELECT coalesce(sum(readings), 0) FROM nodes")


class Rig:
    """Mosquitto, a publisher and `enose monitor`."""

    def __init__(self, stack: ExitStack, folder: Path, queue: int) -> None:
        settings = f"allow_anonymous true\nmax_queued_messages {queue}"
        self.stack, self.path = stack, folder / "monitor.db"
        self.broker = stack.enter_context(closing(Mosquitto(folder, settings).start()))
        self.publisher = stack.enter_context(closing(Publisher(self.broker.port)))
        self.start()

    def start(self) -> None:
        self.monitor = self.stack.enter_context(monitoring(self.broker.url, self.path))
        wait_for(lambda: json.loads(get(self.monitor, "monitor")[1])["connected"])

    def send(self, count: int) -> None:
        for first in range(0, count, 5000):
            seqs = range(first, min(first + 5000, count))
            self.publisher.send("reading", *(reading(seq, T0 + seq * 1000) for seq in seqs))

    def kill(self, times: int, seconds: float) -> None:
        for _ in range(times):
            time.sleep(random.uniform(0, seconds / times))
            self.monitor.kill()
            self.start()

    def report(self, sent: int) -> None:
        """Waits until nothing more is stored."""
        before = -1
        while before < (before := stored(self.path)) < sent:
            time.sleep(10)
        with database.session(self.path) as db:
            rows, distinct = db.execute(
                "SELECT count(*), count(DISTINCT node || ' ' || seq) FROM records"
            ).fetchone()
            repeats = database.one(db, "SELECT sum(repeats) FROM nodes")
        print(f"sent {sent:,}, lost {sent - distinct}, doubled {rows - distinct}, repeats removed {repeats}")

    def usage(self) -> tuple[float, float]:
        process = psutil.Process(self.monitor.pid)
        return sum(process.cpu_times()[:2]), process.memory_info().rss / 1e6


def fleet(stack: ExitStack, folder: Path, args: argparse.Namespace) -> None:
    """Each node sends once a second, and a page asks for the fleet. Only a kill needs a longer queue."""
    rig = Rig(stack, folder, 1_000_000 if args.kills else MOSQUITTOS_DEFAULT_QUEUE)
    pages: list[float] = []
    done = threading.Event()

    def watch() -> None:
        while not done.wait(2):
            pages.append(get(rig.monitor, "nodes")[0])

    helper = threading.Thread(
        target=(lambda: rig.kill(args.kills, args.seconds * 0.8)) if args.kills else watch
    )
    helper.start()
    start, idle_cpu_s, total = time.monotonic(), rig.usage()[0], args.nodes * args.seconds
    for sent in range(total):
        if (early_s := start + sent / args.nodes - time.monotonic()) > 0.002:
            time.sleep(early_s)
        seq, node = divmod(sent, args.nodes)
        last = rig.publisher.client.publish(f"enose/node{node}/reading", reading(seq, database.now_ms()), 1)
    last.wait_for_publish()
    took_s, behind = time.monotonic() - start, total - stored(rig.path)
    done.set()
    helper.join()
    print(f"{args.nodes} nodes for {took_s:.0f} s, killed {args.kills} times, {behind} behind at the end")
    rig.report(total)
    if not args.kills:
        cpu_s, megabytes = rig.usage()
        print(f"{(cpu_s - idle_cpu_s) / took_s:.0%} of a core, {megabytes:.0f} MB")
        print(f"/api/nodes: median {statistics.median(pages):.0f} ms, worst {max(pages):.0f} ms")


def burst(stack: ExitStack, folder: Path, args: argparse.Namespace) -> None:
    """One node's backlog, which waits in the broker until the monitor starts."""
    rig = Rig(stack, folder, 1_000_000)
    rig.monitor.kill()
    rig.send(args.messages)
    start = time.monotonic()
    rig.start()
    wait_for(lambda: stored(rig.path) == args.messages, 3600)
    took_s = time.monotonic() - start
    print(f"{args.messages / took_s:,.0f} messages a second, start-up included; {rig.usage()[0]:.1f} CPU s")
    rig.report(args.messages)


def stall(stack: ExitStack, folder: Path, args: argparse.Namespace) -> None:
    """The same backlog reaches a default Mosquitto while the monitor is connected and frozen."""
    rig = Rig(stack, folder, MOSQUITTOS_DEFAULT_QUEUE)
    rig.monitor.send_signal(signal.SIGSTOP)
    rig.send(args.messages)
    rig.monitor.send_signal(signal.SIGCONT)
    rig.report(args.messages)


def fill(path: Path, readings: int, nodes: int) -> int:
    """Through the monitor's own store, an hour of each node in turn. Returns the last time."""
    database.prepare(path)
    with closing(database.connect(path)) as db:
        intake, each = Intake(db, []), readings // nodes
        for first in range(0, each, 3600):
            now_ms = T0 + first * 1000 + HOUR
            rows = [reading(seq, T0 + seq * 1000) for seq in range(first, min(first + 3600, each))]
            for node in range(nodes):
                intake.take((f"enose/node{node}/reading", row, now_ms, False) for row in rows)
                intake.tick(now_ms)
            print(f"\rStoring: {first / each:.0%}", end="", file=sys.stderr)
    print(file=sys.stderr)
    return T0 + each * 1000


def chart(stack: ExitStack, folder: Path, args: argparse.Namespace) -> None:
    """Two nodes at 1 Hz, so that a week of one is 604,800 readings of 14 channels."""
    end_ms = fill(folder / "monitor.db", args.readings, 2)
    rig = Rig(stack, folder, MOSQUITTOS_DEFAULT_QUEUE)
    print(f"{stored(rig.path):,} readings, {rig.path.stat().st_size / args.readings:.0f} bytes each")
    for name, span_ms in {
        "week": 7 * DAY,
        "hour": HOUR,
        "6 h": 6 * HOUR,
        "day": DAY,
        "all": end_ms - T0,
    }.items():
        ends = [end_ms, *(random.randint(min(T0 + span_ms, end_ms), end_ms) for _ in range(10))]
        runs = [
            get(rig.monitor, f"series?node=node0&from={to - span_ms}&to={to}&points=800")[0] for to in ends
        ]
        print(f"{name}: median {statistics.median(runs):.0f} ms, worst {max(runs):.0f} ms")
    took_ms, body = get(rig.monitor, f"export/readings.csv?node=node0&from={end_ms - 7 * DAY}")
    print(
        f"a week's CSV: {len(body) / 1e6:.0f} MB in {took_ms / 1000:.1f} s; monitor {rig.usage()[1]:.0f} MB"
    )


def routes(stack: ExitStack, folder: Path, args: argparse.Namespace) -> None:
    """Each node has ten cures and 100 past alerts. The first has 1,000 readings for each node."""
    end_ms = fill(folder / "monitor.db", 1000 * args.nodes, 1)
    with closing(database.connect(folder / "monitor.db")) as db:
        Intake(db, []).take((f"enose/node{n}/reading", reading(0, T0), T0, False) for n in range(args.nodes))
        ids = [(node, T0 + n * DAY) for node in range(1, args.nodes + 1) for n in range(10)]
        with database.transaction(db):
            db.executemany("INSERT INTO marks VALUES (NULL, ?1, 'cure', ?2, ?2, 'Cure', NULL)", ids)
            db.executemany(
                "INSERT INTO alerts (node, kind, subject, text, raised_ms, cleared_ms) "
                "VALUES (?1, 'silent', '', 'Silent', ?2, ?2)",
                ids * 10,
            )
    rig = Rig(stack, folder, MOSQUITTOS_DEFAULT_QUEUE)
    for first in range(T0, end_ms, HOUR):
        label = {"kind": "label", "from_ms": first, "to_ms": first + 60_000, "text": "mint"}
        get(rig.monitor, "marks?node=node0", "POST", json.dumps(label).encode())
    asked = [
        *([path] for path in ("nodes", "node", "alerts", "cures", "monitor")),
        [f"series?from={T0}&to={end_ms}"],
        *([f"export/{name}.csv"] for name in ("readings", "results", "notes", "recordings")),
        ["marks", "POST", b'{"kind": "note", "from_ms": 0, "text": "a"}'],
        ["marks?id=0", "DELETE"],
        ["rules", "PATCH", b"{}"],
        ["node", "DELETE"],
        ["node", "PUT"],
    ]
    for path, *how in asked:
        runs = [get(rig.monitor, f"{path}{'&' if '?' in path else '?'}node=node0", *how) for _ in range(5)]
        took_ms = statistics.median(took_ms for took_ms, _ in runs)
        print(f"{(how or ['GET'])[0]} {path.partition('?')[0]}: {took_ms:.0f} ms, {len(runs[0][1]):,} bytes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["fleet", "burst", "stall", "routes", "chart"])
    defaults = {"nodes": 1000, "seconds": 300, "kills": 0, "messages": 100_000, "readings": 10**7}
    for option, default in defaults.items():
        parser.add_argument(f"--{option}", type=int, default=default)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch, ExitStack() as running:
        globals()[arguments.what](running, Path(scratch), arguments)
