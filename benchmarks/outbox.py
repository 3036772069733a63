"""How long a board's outbox lasts, and how fast it wears the flash. It runs on MicroPython and littlefs.

The rows and results come from a simulated node on CPython, because the packaged MicroPython has no ulab.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import pandas as pd

import enose_host
from enose.inference import SAVE_MS
from enose.model.file import load
from enose.running_model import RunningModel
from enose_host import boards, shipped
from enose_host.deployment import tree
from enose_host.deployment.target import prepare
from enose_host.simulation.recordings import rows

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import littlefs  # noqa: E402
from support.rigs import simulated  # noqa: E402

ERASES_PER_BLOCK = 100_000  # what the makers of these flash chips promise
TRACE_ROWS = 7200  # they are played again and again
CONTINUOUS = {"cycle.mode": "continuous"}
REPLAY = """
from enose.link import records
records.message = lambda *_: ("reading", "")  # nobody reads it
trace = open("trace.jsonl")
for name, size in SENT:  # the models that updates can leave on the flash
    with open("/flash/state/" + name, "wb") as file:
        file.write(bytes(size))
board, rows = Board(), 0

def step():
    global rows
    if MEMORY and board.now_ms % SAVE_MS < config["period_ms"]:
        board.store.save("memory-0123456789ab", MEMORY)
    if rows % TRACE_ROWS == 0:
        trace.seek(0)
    board.row(*json.loads(trace.readline()))
    rows += 1
    assert not board.store.fault, board.store.fault
"""
FILL = """
while not board.outbox.dropped:
    step()
print(json.dumps([rows, board.now_ms, sum(one.size for one in board.outbox.segments)]))
"""
WEAR = """
for day in range(DAYS + 1):
    if day == 1:  # by now the outbox is full
        flash.erases = [0] * len(flash.erases)
    while board.now_ms < (day + 1) * 86_400_000:
        board.wire.online = board.now_ms % 86_400_000 >= OFFLINE_HOURS * 3_600_000
        step()
print(json.dumps(flash.erases))
"""


def quantity_model(folder: Path) -> Path:
    """A model that follows a log. Each of its results has three numbers, which change at each row."""
    rig, table = simulated("pico-w", day=1), []
    for values, _, uptime_ms in rows(rig):
        table.append([uptime_ms / 1000, *values, rig.hardware.gases()[0]])
        if len(table) == 3600:
            break
    pd.DataFrame(table, columns=["time", *rig.channels, "ethanol"]).to_csv(folder / "log.csv", index=False)
    enose_host.train(folder / "log.csv", target="ethanol", board="pico-w").save(folder / "quantity.enose")
    return folder / "quantity.enose"


def set_up(folder: Path, board: str, model: Path | None, settings: dict[str, str]) -> dict[str, object]:
    """Write the board's tree and its trace. Return the names that REPLAY needs."""
    settings = settings | {"wifi.ssid": "barn", "mqtt.broker": "mqtt://127.0.0.1"}
    target = prepare(board, "micropython", [model] if model else [], settings)
    tree.write(tree.build(target), folder / "tree")
    rig, trace = simulated(boards.load(board, settings)), []
    running = model and RunningModel(load(str(model)), rig, board, {}, False)
    for row in rows(rig):
        trace.append([row[0], row[1], running.push(*row, rig.exposure_ended) if running else []])
        if len(trace) == TRACE_ROWS:
            break
    (folder / "trace.jsonl").write_text("\n".join(map(json.dumps, trace)))
    memory = running and running.runner.state()
    sent = [(f"sent{number}", size) for number, size in enumerate(tree.update_sizes(target))]
    return {"SAVE_MS": SAVE_MS, "TRACE_ROWS": TRACE_ROWS, "MEMORY": memory, "SENT": sent}


def hours(folder: Path) -> None:
    """How long each board keeps every record with no broker, even after model updates."""
    classifier, quantity = shipped.find("model", "demo-pico"), quantity_model(folder)
    cases = [("pico-w", None, {}), ("pico-w", classifier, {}), ("pico-w", quantity, {})]
    cases += [("pico-w", quantity, CONTINUOUS)]
    cases += [(board, None, {}) for board in ("bme688-pico", "pico2-w", "esp32-s3")]
    for board, model, settings in cases:
        count, now_ms, size = littlefs.run(folder, REPLAY + FILL, **set_up(folder, board, model, settings))
        print(
            f"{board}, {model.stem if model else 'no model'} {' '.join(settings.values())}: {count:,} rows, "
            f"{size:,} bytes, {size / count:.1f} a row; {now_ms / 3_600_000:.1f} hours",
            flush=True,
        )


def wear(folder: Path) -> None:
    """The erases of a Pico W's flash, and the years until its most used block is worn out.

    littlefs erases a folder's block 100 times before it moves it. So a short run gives too short a life.
    """
    classifier = set_up(folder, "pico-w", shipped.find("model", "demo-pico"), {})
    for offline_hours, days in [(1, 56), (24, 2)]:
        names = classifier | {"SENT": [], "OFFLINE_HOURS": offline_hours}
        erases = littlefs.run(folder, REPLAY + WEAR, DAYS=days, **names)
        mean = sum(erases) / sum(count > 0 for count in erases)
        years = [ERASES_PER_BLOCK * days / 365 / count for count in (max(erases), mean)]
        print(
            f"Offline {offline_hours} hours a day: {sum(erases) / days:,.0f} erases a day. "
            f"Over {days} days, the worst block lasts {years[0]:.1f} years, and the mean one {years[1]:.1f}",
            flush=True,
        )


if __name__ == "__main__":
    runs = {run.__name__: run for run in (hours, wear)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=runs)
    with tempfile.TemporaryDirectory() as scratch:
        runs[parser.parse_args().run](Path(scratch))
