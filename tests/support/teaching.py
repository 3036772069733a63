"""A running node that can be taught."""

from contextlib import contextmanager

import enose_host
from enose_host import boards
from enose_host.simulation.recordings import simulate
from support import wait_for
from support.nodes import KEY, running

CYCLE = 'warmup = "0s"\ncycle = { mode = "%s", baseline = "15s", sample = "30s", purge = "75s" }'


def board_file(folder, mode):
    (folder / "shed.toml").write_text('extends = "pico-w"\n' + CYCLE % mode)
    return folder / "shed.toml"


def train(folder):
    simulate(boards.load(str(board_file(folder, "cycle"))), folder / "day", ["coffee", "lemon"], 4, day=1)
    enose_host.train(folder / "day", board="pico-w").save(folder / "m.enose")
    return folder / "m.enose"


@contextmanager
def node(folder, broker, model, monkeypatch):
    """Its simulator presents coffee first, and then lemon."""
    monkeypatch.setenv("ENOSE_COMMAND_KEY", KEY)
    monkeypatch.setenv("ENOSE_BROKER", broker.url)
    heard = broker.listen()
    options = [
        "--simulate",
        "--speed",
        40,
        "--model",
        model,
        "--broker",
        broker.url,
        "--state",
        folder / "state",
    ]
    with running(folder, board_file(folder, "request"), *options):
        wait_for(lambda: heard.payloads("status"))
        yield heard
