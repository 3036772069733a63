"""The IonVision's HTTP API, served on loopback."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np

from enose.ports.linux.http import DEADLINE_S, Bus
from enose.types import Table
from enose_host.simulation.chips import Twin
from enose_host.simulation.dispersion import USV, Instrument
from enose_host.simulation.rig import SimulatedHardware

SCAN_MS = 70_000
LAG_MS = 3000


class Chip(Twin):
    FAULTS = ("missing", "busy", "full", "invalid", "stopped", "stuck", "garbage", "regridded")

    def __init__(self, spec: Table, rig: SimulatedHardware) -> None:
        super().__init__(spec, rig)
        self.instrument = Instrument(rig.day)
        self.ends_ms: int | None = None
        self.coming: list[tuple[int, bytes]] = []  # results, with the time at which each can be fetched
        self.latest: bytes | None = None

    def open(self) -> "LoopbackBus":
        return LoopbackBus(self)

    def answer(self, method: str, path: str) -> tuple[int, bytes]:
        now_ms = self.rig.clock.uptime_ms()
        while self.coming and self.coming[0][0] <= now_ms:
            self.latest = self.coming.pop(0)[1]
        scanning = self.ends_ms is not None and (now_ms < self.ends_ms or self.fault == "stuck")
        if (method, path) == ("GET", "/api/results/latest") and self.latest:
            return 200, b"<html>" if self.fault == "garbage" else self.latest
        if (method, path) == ("GET", "/api/currentScan") and scanning:
            return 200, b"{}"
        if (method, path) != ("POST", "/api/currentScan"):
            return 404, b"{}"
        if scanning or self.fault in ("busy", "full"):
            return 507 if self.fault == "full" else 409, b"{}"
        self.ends_ms = now_ms + SCAN_MS
        if self.fault != "stopped":
            self.coming.append((self.ends_ms + LAG_MS, self.result()))
        return 201, b"{}"

    def result(self) -> bytes:
        first, last = self.spec["ucv_volts"]
        ucv = np.linspace(first, last, self.spec["ucv_steps"] + (1 if self.fault == "regridded" else 0))
        result = self.instrument.result(self.rig.air, (self.rig.clock.unix_ms() or 0) + SCAN_MS, USV, ucv)
        result["MeasurementData"]["DataValid"] = self.fault != "invalid"
        return json.dumps(result).encode()


class LoopbackBus(Bus):
    """The real bus, and the server at its other end."""

    patience_s = DEADLINE_S  # simulated time waits for a reply, so every run is the same

    def __init__(self, chip: Chip) -> None:
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                if chip.fault == "missing":
                    return
                status, body = chip.answer(self.command, self.path)
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_GET

            def log_message(self, *_: object) -> None:
                pass

        self.server = HTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        super().__init__({"url": self.url}, chip.spec)

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()
