"""A simulated node on CPython, with real Mosquitto: 300 faults, a week's outage, and a week's refill."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import psutil

import measure
from enose_host import shipped
from enose_host.monitor import database
from enose_host.monitor.intake import Intake

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import wait_for
from support.faults import FaultRun, linux_node
from support.monitors import monitoring
from support.mosquitto import Mosquitto
from support.nodes import Bench

WEEK_S = 7 * 86_400
NODES = 20


def faults(folder: Path) -> None:
    """It fails unless the monitor has each stored record once."""
    for debian in (False, True):
        (place := folder / ("debian" if debian else "unconfigured")).mkdir()
        print(
            place.name,
            FaultRun(place, linux_node, int(debian), debian).run(300, long_absence_s=30),
            flush=True,
        )


def refill(folder: Path) -> None:
    """The monitor hears the first minutes of 20 nodes. They then deliver a week while it is away."""
    database.prepare(folder / "monitor.db")
    made = _deliver_a_week(folder)
    with ExitStack() as stack:
        broker = stack.enter_context(closing(Mosquitto(folder, None).start()))
        listener = broker.listen("enose/+/health")
        for number in range(NODES):
            node = _node("barn-pi", broker, "--state", folder / f"barn{number}", "--node", f"barn{number}")
            stack.callback(node.wait)
            stack.callback(node.terminate)
        wait_for(
            lambda: (
                len({health["boot"] for health in listener.payloads("health") if health["sent"]}) == NODES
            ),
            300,
        )
        before, started = _stored(folder), time.perf_counter()
        monitor = stack.enter_context(monitoring(broker.url, folder / "monitor.db"))
        wait_for(lambda: _stored(folder) > before + 10 * NODES)
        first_s = time.perf_counter() - started
        wait_for(lambda: time.sleep(0.5) or _stored(folder) >= made and not _stored(folder, "missing"), 3600)
        seconds, cpu_s = time.perf_counter() - started, sum(psutil.Process(monitor.pid).cpu_times()[:2])
    rate = f"{(made - before) / seconds:,.0f} a second, with {cpu_s:.0f} CPU s in the monitor"
    print(
        f"{made - before:,} records refilled, none missing. It began after {first_s:.1f} s, and ran at {rate}"
    )


def _deliver_a_week(folder: Path) -> int:
    """One node runs, and the others get a copy of its state folder. Return the number of records in all."""
    bench = Bench(folder / "barn0", "barn-pi", origin="simulated").run(300)
    bench.port.store.lasting, heard = False, [json.dumps(body).encode() for body in bench.heard("reading")]
    bench.run(WEEK_S).node.close()
    with closing(database.connect(folder / "monitor.db")) as db:
        Intake(db, []).take(
            (f"enose/barn{n}/reading", body, 0, False) for n in range(NODES) for body in heard
        )
    for number in range(1, NODES):
        shutil.copytree(folder / "barn0", folder / f"barn{number}")
    return bench.node.journal.seq * NODES


def _stored(folder: Path, count: str = "readings") -> int:
    with database.session(folder / "monitor.db") as db:
        return database.one(db, f"SELECT sum({count}) FROM nodes")


def outage(folder: Path) -> None:
    """The broker has its default limits, and the subscriber is mosquitto_sub."""
    for board in ("barn-pi", "ims-serial"):
        state = folder / board
        offline = Bench(state, board, shipped.find("model", "demo-ims") if board == "ims-serial" else None)
        offline.wire.online = False
        journal = offline.run(WEEK_S).node.journal
        megabytes = sum(path.stat().st_size for path in state.iterdir()) / 1e6
        broker = Mosquitto(folder, "allow_anonymous true\nmax_queued_messages 1000").start()
        with (folder / "heard").open("w+") as heard:
            topics = ["-t", "enose/+/reading", "-t", "enose/+/result", "-C", str(journal.seq)]
            subscriber = subprocess.Popen(
                ["mosquitto_sub", "-p", str(broker.port), "-q", "1", *topics], stdout=heard
            )
            time.sleep(0.5)
            started = time.perf_counter()
            node = _node(board, broker, "--state", state)
            subscriber.wait(900)
            seconds = time.perf_counter() - started
            node.terminate()
            heard.seek(0)
            found = [(r["boot"], r["seq"], r["time"] - r["uptime_ms"]) for r in map(json.loads, heard)]
        broker.close()
        assert found == [(journal.boot, seq, offline.clock.start_unix_ms) for seq in range(journal.seq)]
        stored = f"{journal.seq:,} records in {megabytes:.1f} MB"
        print(f"{board}, 7 days: {stored}, whole and dated, at {journal.seq / seconds:,.0f} a second")


def _node(board: str, broker: Mosquitto, *options: object) -> subprocess.Popen:
    words = [*measure.ENOSE, "run", board, "--simulate", "--broker", broker.url, *map(str, options)]
    return subprocess.Popen(words, stderr=subprocess.DEVNULL)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (faults, outage, refill)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    for name in [only] if only else parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
