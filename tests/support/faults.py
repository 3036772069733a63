"""A seeded run of faults against a node, a real Mosquitto and the monitor."""

import random
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from enose_host.monitor import database
from support import ENOSE, wait_for
from support.mosquitto import Mosquitto

FAULTS = ("kill", "tear", "stop", "freeze", "restart", "silence", "jump", "forget", "deny", "crash", "away")
DEFAULTS = "allow_anonymous true\nmax_queued_messages 1000"
DEBIAN = DEFAULTS + "\npersistence true\npersistence_location {}/"
BY_BOOT = "FROM records JOIN boots ON id = boot GROUP BY boot"


class Relay:
    """A link to the broker that can go silent: its connections stay open, and carry nothing more."""

    def __init__(self, broker_port):
        self.broker_port = broker_port
        self.server = socket.create_server(("127.0.0.1", 0))
        self.port = self.server.getsockname()[1]
        self.peers, self.silenced, self.closed = {}, [], False
        self.thread = threading.Thread(target=self._serve, daemon=True)
        self.thread.start()

    def silence(self):
        peers, self.peers = self.peers, {}
        self.silenced += peers

    def _serve(self):
        while not self.closed:
            peers = self.peers
            for sock in select.select([self.server, *peers], [], [], 0.05)[0]:
                if sock is self.server:
                    self._accept()
                elif peers is self.peers and sock in peers:
                    self._forward(sock, peers)

    def _accept(self):
        near = self.server.accept()[0]
        try:
            far = socket.create_connection(("127.0.0.1", self.broker_port), timeout=1)
        except OSError:
            near.close()
        else:
            self.peers.update({near: far, far: near})

    def _forward(self, sock, peers):
        with suppress(OSError):
            if data := sock.recv(65536):
                return peers[sock].sendall(data)
        for end in (peers.pop(peers[sock]), peers.pop(sock)):
            end.close()

    def close(self):
        self.closed = True
        self.thread.join()
        for sock in (self.server, *self.peers, *self.silenced):
            sock.close()


def linux_node(port, state, jump_file):
    script = Path(__file__).with_name("hasty_node.py")
    arguments = ["barn-pi", "--simulate", "--speed", "3000", "--state", state]
    return [sys.executable, script, jump_file, "run", *arguments, "--broker", f"mqtt://127.0.0.1:{port}"]


class FaultRun:
    """`command(port, state, jump_file)` starts a node that prints `stored BOOT SEQ` after each write to its
    outbox, and adds the milliseconds in `jump_file` to its Unix time."""

    def __init__(self, folder, command, seed, debian=False):
        """The broker has no configuration, or with `debian` the settings of Debian's package."""
        self.folder, self.command, self.random = folder, command, random.Random(seed)
        self.state, self.jump_file, self.output = folder / "state", folder / "jump", folder / "stored"
        self.settings, self.db = DEBIAN.format(folder) if debian else None, folder / "monitor.db"
        self.jump_file.write_text("0")
        self.done, self.node, self.monitor, self.back_at_s = Counter(), None, None, 0

    def run(self, count, long_absence_s=0):
        """Return figures. It fails unless every stored record is in the monitor's database exactly once.

        Halfway, the monitor stays away for `long_absence_s`, while the other faults go on.
        """
        database.prepare(self.db)
        self.broker = Mosquitto(self.folder, self.settings).start()
        self.relay = Relay(self.broker.port)
        try:
            self._start()
            for at, fault in enumerate(self.random.sample((FAULTS * count)[:count], count)):
                if at == count // 2 and long_absence_s:
                    self.away(long_absence_s)
                if time.monotonic() >= self.back_at_s:
                    self._start_monitor()
                time.sleep(self.random.uniform(0, 0.4))
                assert self.node.poll() is None, "the node has ended by itself"
                getattr(self, fault)()
                self.done[fault] += 1
            self._start_monitor()
            return self._judge()
        finally:
            self._end()
            self.crash()
            self.relay.close()
            self.broker.close()

    def crash(self):
        """Kill the monitor. It starts again before the next fault."""
        if self.monitor:
            self.monitor.kill()
            self.monitor.wait()
        self.monitor = None

    def away(self, seconds=None):
        self.crash()
        self.back_at_s = max(self.back_at_s, time.monotonic() + (seconds or self.random.uniform(1, 4)))

    def forget(self):
        """The broker loses power, and with it every session, queue and retained message."""
        self.broker.process.kill()
        self.broker.process.wait()
        (self.folder / "mosquitto.db").unlink(missing_ok=True)
        self.broker.start()

    def deny(self):
        """For a while, the broker acknowledges every message and discards it."""
        (self.folder / "rules").write_text("topic read #\n")
        self.broker.configure(f"{self.settings or DEFAULTS}\nacl_file {self.folder}/rules")
        self.restart()
        time.sleep(self.random.uniform(0.5, 2))
        self.broker.configure(self.settings)
        self.restart()

    def kill(self):
        self._end()
        self._start()

    def tear(self):
        """A power cut in mid-write: part of a record, or a block of zeros, after the last whole one."""
        self._end()
        for path in self.state.glob("outbox-*"):
            if path.name.count("-") == 1 and (data := path.read_bytes()):
                torn = data[max(data.rfind(b"\xe5"), 0) : -1][: self.random.randint(1, 60)]
                path.write_bytes(data + self.random.choice([torn, bytes(self.random.randint(1, 4096))]))
        self._start()

    def stop(self):
        self.broker.stop()
        time.sleep(self.random.uniform(0.2, 1))
        self.broker.start()

    def restart(self):
        self.broker.stop()
        self.broker.start()

    def freeze(self):
        self.broker.process.send_signal(signal.SIGSTOP)
        time.sleep(self.random.uniform(0.2, 1.5))
        self.broker.process.send_signal(signal.SIGCONT)

    def silence(self):
        self.relay.silence()

    def jump(self):
        draft = self.jump_file.with_suffix(".new")
        draft.write_text(str(self.random.randint(-(10**9), 10**9)))
        draft.replace(self.jump_file)

    def _start(self):
        known = set(self._stored())
        with self.output.open("ab") as output, (self.folder / "errors").open("ab") as errors:
            command = self.command(self.relay.port, self.state, self.jump_file)
            self.node = subprocess.Popen(command, stdout=output, stderr=errors, cwd=self.folder)
        wait_for(lambda: set(self._stored()) - known, what="the node's first record")

    def _end(self):
        if self.node:
            self.node.kill()
            self.node.wait()

    def _stored(self):
        lines = self.output.read_text().split("\n")[:-1] if self.output.exists() else []
        words = (line.split() for line in lines if line.startswith("stored "))
        return {boot: int(seq) for _, boot, seq in (three for three in words if len(three) == 3)}

    def _start_monitor(self):
        if not self.monitor:
            command = [*ENOSE, "monitor", "--broker", self.broker.url, "--port", "0", "--db", self.db]
            with (self.folder / "monitor-output").open("ab") as output:
                self.monitor = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=output)
            with self.monitor.stdout:
                assert self.monitor.stdout.readline().startswith(b"http")

    def _judge(self):
        stored = self._stored()

        def count(query, *values):
            with database.session(self.db) as db:
                return db.execute(query, values).fetchall()

        def lacking():
            """How many stored records are not yet there. A board also sends some before it stores them."""
            time.sleep(0.3)
            query = (
                "SELECT count(DISTINCT seq) FROM records JOIN boots ON id = boot WHERE name = ? AND seq <= ?"
            )
            return sum(last + 1 - count(query, boot, last)[0][0] for boot, last in stored.items())

        while before := lacking():
            wait_for(lambda: lacking() < before, 90, f"the last {before} records")  # noqa: B023
        assert not count(f"SELECT name {BY_BOOT} HAVING count(*) != count(DISTINCT seq)")
        ((records, repeats),) = count("SELECT readings + results, repeats FROM nodes")
        gone = count("SELECT name, first_seq, last_seq FROM gaps JOIN boots ON id = boot WHERE gone")
        assert all(first > stored.get(boot, -1) for boot, first, _ in gone)
        assert "failed" not in (self.folder / "monitor-output").read_text()
        figures = {"faults": dict(self.done), "boots": len(stored), "records": records, "repeats": repeats}
        return figures | {"never stored": sum(last + 1 - first for _, first, last in gone)}
