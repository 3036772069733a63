"""Monitors for tests: one on made-up time without a broker, and the real command with a publisher."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import paho.mqtt.client as mqtt
from starlette.testclient import TestClient

from enose_host.monitor import database
from enose_host.monitor.api import Api
from enose_host.monitor.fleet import Watch
from enose_host.monitor.intake import Intake
from enose_host.monitor.session import Broker
from enose_host.monitor.steering import Steering
from support import ENOSE

T0 = 1_780_002_000_000  # a whole hour
MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000


def record(seq, at_ms=None, boot="a", start_ms=T0, **fields):
    """A reading or result. It is `seq` seconds into its boot, unless `at_ms` says otherwise."""
    uptime_ms = seq * 1000 if at_ms is None else at_ms
    time_ms = None if start_ms is None else start_ms + uptime_ms
    return {"boot": boot, "seq": seq, "time": time_ms, "uptime_ms": uptime_ms, **fields}


def encoded(body):
    return body if isinstance(body, bytes) else json.dumps(body).encode()


class Desk:
    """The monitor's store, alerts and API. It hears what `send` is given, at the time `now`."""

    def __init__(self, path, login=None):
        database.prepare(path)
        self.path, self.now, self.db = path, T0, database.connect(path)
        self.db.execute("PRAGMA synchronous = OFF")
        self.steering, self.describe = Steering(Broker("mqtt://127.0.0.1:1"), path), dict
        self.restart()
        self.web = TestClient(Api(path, login, self).app(), "http://localhost")

    def restart(self):
        self.intake = Intake(self.db, ["mqtt"])
        self.intake.tick(self.now)

    def watch(self):
        return Watch(self.now, True)

    def send(self, kind, *bodies, node="n", retained=False):
        self.intake.take((f"enose/{node}/{kind}", encoded(body), self.now, retained) for body in bodies)

    def wait(self, ms, step_ms=10_000):
        for _ in range(ms // step_ms):
            self.now += step_ms
            self.intake.tick(self.now)

    def get(self, path, **query):
        answer = self.web.get(f"/api/{path}", params={"node": "n"} | query)
        assert answer.status_code == 200, answer.text
        return answer.text if path.endswith(".csv") else answer.json()

    def change_rules(self, node="n", **changes):
        answer = self.web.patch("/api/rules", params={"node": node}, json=changes)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def notices(self):
        return [json.loads(body) for body in self.column("SELECT body FROM notices ORDER BY id")]

    def mark(self, kind, from_ms, to_ms, text, node="n", **more):
        body = {"kind": kind, "from_ms": from_ms, "to_ms": to_ms, "text": text, **more}
        return self.web.post("/api/marks", params={"node": node}, json=body)

    def column(self, query):
        return [row[0] for row in self.db.execute(query)]


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.calls.append((self.path, json.loads(body or "null")))
        self.send_response(self.server.status)
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def hooked():
    """A stand-in for a webhook, a heartbeat service or ntfy. It keeps its `calls`, and answers `status`."""
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.calls, server.status, address = [], 200, f"127.0.0.1:{server.server_port}"
        server.url, server.ntfy = f"http://{address}/hook?key=secret", f"ntfy://{address}/secret"
        server.said = lambda words: [body for _, body in server.calls if words in body["message"]]
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


class Publisher:
    def __init__(self, port):
        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        self.client.max_inflight_messages = 0
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()

    def send(self, kind, *bodies, node="n", retain=False):
        """Returns once the broker has them all."""
        sent = [self.client.publish(f"enose/{node}/{kind}", encoded(body), 1, retain) for body in bodies]
        sent[-1].wait_for_publish(60)

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


@contextmanager
def monitoring(broker_url, db, *args, env=None):
    """`enose monitor` on a free port, with its address in `process.url`. It is killed at the end."""
    command = [*ENOSE, "monitor", "--broker", broker_url, "--port", "0", "--db", str(db), *map(str, args)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | (env or {})
    ) as process:
        try:
            process.url = process.stdout.readline().strip()
            assert process.url.startswith("http")
            yield process
        finally:
            process.kill()
