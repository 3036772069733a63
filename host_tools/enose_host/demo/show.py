"""The demo from start to end. It prints the results that reached the monitor through the broker."""

import json
import threading
import time
import webbrowser
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path

import numpy as np

from enose.errors import EnoseError
from enose.types import Table
from enose_host.demo import broker, farm, models
from enose_host.durations import DAY_MS, HOUR_MS
from enose_host.monitor import database
from enose_host.monitor.service import Monitor
from enose_host.monitor.session import Broker
from enose_host.simulation.cure import Cure

Progress = Callable[[], AbstractContextManager[Callable[[str, int, int], None]]]
PATIENCE_S = 300
CYCLE_MS = HOUR_MS  # of a barn


def run(folder: Path, port: int, serve: bool, note: Callable[[str], None], progress: Progress) -> None:
    """`note` prints a remark, and `progress` opens a progress bar."""
    note("Recording four simulated smells on three days, and training on them...")
    model = models.smells("ims-serial", folder / "recordings")
    with ExitStack() as stack:
        url = stack.enter_context(broker.embedded())
        monitor = stack.enter_context(Monitor(Broker(url, mqtt5=False), folder / "monitor.db", port))
        note("Training three simulated barns, each on its earlier cures...")
        bench = farm.bench(model, url, folder)
        barns = dict(farm.barn(plan, url, folder) for plan in farm.BARNS)
        if not monitor.wait_subscribed(PATIENCE_S):
            raise EnoseError("the monitor could not reach the demo's broker")
        for member in barns:
            monitor.add_mark(member.name, "cure", member.clock.start_unix_ms, f"Cure in the {member.name}")
            monitor.set_rules(member.name, limits={"temperature": {"high": 45}})
        for member in (bench, *barns):
            stack.enter_context(member)
        _catch_up(monitor, bench, list(barns), progress)
        _print_smells(_results(monitor, bench), len(model.data))
        _print_cures(monitor, barns)
        if serve:
            _serve(monitor.url)
            note("Stopping...")
        else:
            print("\nTo watch these nodes on a page, run it in a terminal, or add --serve.")


def _results(monitor: Monitor, node: farm.DemoNode, most: int = -1) -> list[Table]:
    """Return a node's newest results, oldest first."""
    query = (
        "SELECT uptime_ms, rest FROM records CROSS JOIN layouts ON id = layout WHERE kind = 'result' "
        "AND node = (SELECT id FROM nodes WHERE name = ?) ORDER BY time_ms DESC, seq DESC LIMIT ?"
    )
    with database.session(monitor.path) as db:
        rows = db.execute(query, (node.name, most)).fetchall()
    return [json.loads(rest) | {"uptime_ms": uptime_ms} for uptime_ms, rest in reversed(rows)]


def _catch_up(monitor: Monitor, bench: farm.DemoNode, barns: list[farm.DemoNode], progress: Progress) -> None:
    """Wait until the bench has judged each smell, and each barn's curve has reached the present."""
    until_s = time.monotonic() + PATIENCE_S
    with progress() as report:
        while time.monotonic() < until_s:
            time.sleep(0.1)
            shares = [sum(result["final"] for result in _results(monitor, bench)) / len(farm.BENCH_SMELLS)]
            for barn in barns:
                heard_ms = max((result["uptime_ms"] for result in _results(monitor, barn, 1)), default=0)
                shares.append((heard_ms + CYCLE_MS) / barn.clock.ahead_ms)
            done = sum(min(int(100 * share), 100) for share in shares)
            report("Fast-forwarding the nodes, over MQTT", done, 100 * len(shares))
            if min(shares) >= 1:
                return
    raise EnoseError("the demo's nodes could not deliver their results")


def _print_smells(results: list[Table], model_bytes: int) -> None:
    print(f"\nThe simulated IMS node, on a new day, with a model of {model_bytes:,} bytes:")
    verdicts = [result for result in results if result["final"]]
    for smell, verdict in zip(farm.BENCH_SMELLS, verdicts, strict=False):
        said = f"{verdict['label']} ({verdict['confidence']:.0%})" if verdict["label"] else verdict["status"]
        remark = ", and was never trained on it" if smell == "garlic" else ""
        print(f"  given {smell:8} it said {said}{remark}")


def _print_cures(monitor: Monitor, barns: dict[farm.DemoNode, Cure]) -> None:
    print("\nThe simulated barns, in a new cure:")
    for member, cure in barns.items():
        results = _results(monitor, member)
        points = [result for result in results if result.get("odour") is not None]
        r = np.corrcoef([point["odour"] for point in points], cure.odour[list(map(_row, points))])[0, 1]
        last, day = points[-1], points[-1]["uptime_ms"] / DAY_MS
        failed = f"; {', '.join(last['failed'])} has failed" if last["failed"] else ""
        odour = f"odour {last['odour']:.2f}, r = {r:.2f} with the truth"
        print(f"  {member.name:10} after {day:.1f} days: {odour}{failed}")
        if staged := [result for result in results if result.get("stage")]:
            print(f"{'':13}{_stage_words(staged, cure)}")
        if cure.fault_s is not None:
            print(f"{'':13}{_fault_words([result for result in results if result.get('unusual')], cure)}")


def _row(result: Table) -> int:
    return result["uptime_ms"] // (farm.BARN["period_s"] * 1000)


def _stage_words(results: list[Table], cure: Cure) -> str:
    right = np.mean([result["stage"] == cure.stage[_row(result)] for result in results])
    last = results[-1]
    left = f", {last['hours_left']:.0f} hours until the last stage" if last["hours_left"] else ""
    return f"stage {last['stage']}{left}; right in {right:.0%} of the rows so far"


def _fault_words(alarms: list[Table], cure: Cure) -> str:
    assert cure.fault_s is not None and cure.log.time_s is not None
    began_h = (cure.fault_s - cure.log.time_s[0]) / 3600
    if not alarms:
        return f"rot began at hour {began_h:.0f}, and has not been caught"
    caught_h, channels = alarms[0]["uptime_ms"] / HOUR_MS, ", ".join(alarms[0]["channels"])
    return (
        f"rot began at hour {began_h:.0f}; the air was called unusual at hour {caught_h:.0f}, in {channels}"
    )


def _serve(url: str) -> None:
    print(f"\nThe nodes are live at {url}  (Ctrl-C stops them)", flush=True)
    threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(1)
